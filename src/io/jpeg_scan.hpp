#pragma once

#include <cstddef>
#include <cstdio>
#include <span>
#include <vector>

// This needs <cstdio> before it.
#include <jpeglib.h>

namespace cellwise::io {

/// Tells a camera's junk after a sequential scan from damage within it, which libjpeg reports
/// alike.
///
/// Huffman codes fall back into step soon after damage, but by then blocks have been miscounted. So
/// the picture is full too early, and what is left over is more blocks. Junk is not.
class HuffmanScan {
 public:
  /// The scan that `jpeg` is about to decode, whose data is at `start` in the file.
  HuffmanScan(const jpeg_decompress_struct& jpeg, std::size_t start);

  bool is_intact(std::span<const std::byte> file) const;

 private:
  class Bits;

  struct BlockCodes {
    JHUFF_TBL dc;
    JHUFF_TBL ac;
  };

  bool skip_mcu(Bits& bits) const;
  bool holds_exactly(Bits bits, std::size_t mcus) const;

  std::size_t start_;
  /// Minimum coded units: the blocks of all components for one patch of the picture.
  std::size_t mcus_;
  std::size_t mcus_between_restarts_;
  std::vector<BlockCodes> blocks_of_mcu_;
};

}  // namespace cellwise::io
