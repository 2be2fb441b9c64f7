#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cellwise::io {

/// The Python dictionary at the start of a .npy file.
struct NpyHeader {
  /// Byte order, kind and size, such as "<f4".
  std::string dtype;
  bool fortran_order = false;
  std::vector<std::int64_t> shape;
};

NpyHeader parse_npy_header(std::string_view text);
std::string print_npy_header(const NpyHeader& header);

}  // namespace cellwise::io
