#include "embed.hpp"

#include <fmt/core.h>

#include "job.hpp"
#include "levels.hpp"

namespace cellwise::command {
namespace {

std::string base64(std::span<const std::byte> bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  unsigned pending = 0;
  int bits = 0;
  for (const std::byte byte : bytes) {
    pending = pending << 8 | static_cast<unsigned>(byte);
    for (bits += 8; bits >= 6; bits -= 6) text += kDigits[pending >> (bits - 6) & 63];
  }
  if (bits > 0) text += kDigits[pending << (6 - bits) & 63];
  return text;
}

std::string embedded_value(const Argument& value) {
  if (!is_array(value)) {
    return fmt::format(R"({{"bytes":"{}"}})", base64(std::as_bytes(value.numbers())));
  }
  const AnyArray& array = value.array();
  // An image's floats take a quarter of the room as the bytes that they came from.
  const auto levels = as_levels(array);
  return fmt::format(R"({{"shape":{},"levels":{},"bytes":"{}"}})", to_string(array.shape()),
                     levels.has_value(), base64(levels ? *levels : array.read<std::byte>()));
}

}  // namespace

std::string embedded(const std::vector<Argument>& values) {
  std::string list;
  for (const Argument& value : values) list += embedded_value(value) + ",";
  return "[" + list + "]";
}

}  // namespace cellwise::command
