#include "codegen/ptx/writer.hpp"

#include <algorithm>

namespace cellwise::codegen::ptx {
namespace {

constexpr std::array kWidths{1, 16, 32, 64};
constexpr std::array kPrefixes{"%p", "%h", "%r", "%d"};

}  // namespace

Register Writer::fresh(int width) {
  const auto kind = std::ranges::find(kWidths, width) - kWidths.begin();
  return fmt::format("{}{}", kPrefixes.at(kind), counts_.at(kind)++);
}

Registers Writer::fresh(int width, int count) {
  Registers registers(count);
  for (Register& each : registers) each = fresh(width);
  return registers;
}

std::string Writer::text() const {
  std::string declarations;
  for (std::size_t kind = 0; kind < kWidths.size(); ++kind) {
    if (counts_[kind] == 0) continue;
    declarations +=
        fmt::format("  .reg .{} {}<{}>;\n", bits(kWidths[kind]), kPrefixes[kind], counts_[kind]);
  }
  return declarations + text_;
}

std::string braced(std::span<const Register> registers) {
  return fmt::format("{{{}}}", fmt::join(registers, ", "));
}

}  // namespace cellwise::codegen::ptx
