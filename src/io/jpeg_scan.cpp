// The codes are those of ITU-T T.81, annexes C and F.

#include "io/jpeg_scan.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>

namespace cellwise::io {

/// The data between two markers, high bit first.
class HuffmanScan::Bits {
 public:
  /// Takes it, and the marker that ends it, off the front of `rest`.
  explicit Bits(std::span<const std::byte>& rest) {
    bool is_escaped = false;
    while (!rest.empty()) {
      const auto byte = static_cast<std::uint8_t>(rest.front());
      rest = rest.subspan(1);
      if (byte != 0xff) {
        if (is_escaped && byte != 0) break;
        bytes_.push_back(is_escaped ? 0xff : byte);
      }
      is_escaped = byte == 0xff;
    }
  }

  std::size_t left() const { return bytes_.size() * 8 - position_; }

  /// Whether the rest of the present byte is all ones, as the standard fills it up, or all zeros.
  bool is_at_filling() const {
    const unsigned ones = (1U << left() % 8) - 1;
    const unsigned rest = ones == 0 ? 0 : bytes_[position_ / 8] & ones;
    return rest == ones || rest == 0;
  }

  bool is_at_end() const { return left() < 8 && is_at_filling(); }

  /// Whether the latest codes came out of a run of zeros, which decode as blocks without end.
  bool is_amid_zeros() const {
    constexpr std::size_t kRun = 4;
    const std::size_t end = (position_ + 7) / 8;
    return end >= kRun &&
           std::ranges::count(std::span(bytes_).subspan(end - kRun, kRun), 0) == kRun;
  }

  /// Gives a code's symbol, and skips the number that follows, whose length is the symbol's low
  /// half.
  std::optional<int> next_symbol(const JHUFF_TBL& table) {
    // Of the codes of one length, `code` counts from the first, whose symbol is at `first`.
    int code = 0;
    int first = 0;
    for (int length = 1; length <= 16 && left() > 0; ++length) {
      code = code * 2 + (bytes_[position_ / 8] >> (7 - position_ % 8) & 1);
      ++position_;
      if (code < table.bits[length]) {
        const unsigned symbol = table.huffval[first + code];
        if (symbol % 16 > left()) break;
        position_ += symbol % 16;
        return symbol;
      }
      code -= table.bits[length];
      first += table.bits[length];
    }
    return std::nullopt;
  }

 private:
  std::vector<std::uint8_t> bytes_;
  std::size_t position_ = 0;
};

HuffmanScan::HuffmanScan(const jpeg_decompress_struct& jpeg, std::size_t start)
    : start_(start),
      mcus_(std::size_t{jpeg.MCUs_per_row} * jpeg.MCU_rows_in_scan),
      mcus_between_restarts_(jpeg.restart_interval > 0 ? jpeg.restart_interval : mcus_) {
  for (const int member : std::span(jpeg.MCU_membership, jpeg.blocks_in_MCU)) {
    const jpeg_component_info& component = *jpeg.cur_comp_info[member];
    blocks_of_mcu_.push_back(
        {*jpeg.dc_huff_tbl_ptrs[component.dc_tbl_no], *jpeg.ac_huff_tbl_ptrs[component.ac_tbl_no]});
  }
}

bool HuffmanScan::is_intact(std::span<const std::byte> file) const {
  std::span<const std::byte> rest = file.subspan(std::min(start_, file.size()));
  for (std::size_t done = 0; done < mcus_; done += mcus_between_restarts_) {
    if (!holds_exactly(Bits(rest), std::min(mcus_between_restarts_, mcus_ - done))) return false;
  }
  return true;
}

bool HuffmanScan::skip_mcu(Bits& bits) const {
  constexpr int kSixteenZeros = 0xf0;
  for (const auto& [dc, ac] : blocks_of_mcu_) {
    if (!bits.next_symbol(dc)) return false;
    for (int coefficients = 1; coefficients < DCTSIZE2;) {
      const std::optional<int> symbol = bits.next_symbol(ac);
      if (!symbol) return false;
      const bool ends_block = *symbol % 16 == 0 && *symbol != kSixteenZeros;
      if (ends_block) break;
      coefficients += *symbol / 16 + 1;
      if (coefficients > DCTSIZE2) return false;
    }
  }
  return true;
}

bool HuffmanScan::holds_exactly(Bits bits, std::size_t mcus) const {
  for (std::size_t i = 0; i < mcus; ++i) {
    if (!skip_mcu(bits)) return false;
  }
  if (bits.left() < 8) return true;
  if (!bits.is_at_filling() || bits.is_amid_zeros()) return false;
  while (skip_mcu(bits)) {
    // Padding of zeros may happen to end with a block, too.
    if (bits.is_at_end()) return bits.is_amid_zeros();
  }
  return true;
}

}  // namespace cellwise::io
