#include "runtime/memory.hpp"

#include <fmt/core.h>

#include <cstdint>
#include <limits>

namespace cellwise::runtime {
namespace {

std::size_t within_limit(const DeviceState& device, std::size_t bytes) {
  const std::size_t limit = device.backend().description().max_buffer_bytes;
  if (bytes > limit) {
    throw DeviceError(fmt::format(
        "an array of {} bytes is too large for device '{}', whose limit is {} bytes ({} MiB); "
        "split the array, or use the 'cpu' device",
        bytes, device.info().name, limit, limit >> 20));
  }
  return bytes;
}

}  // namespace

Memory::Memory(const std::shared_ptr<DeviceState>& device, std::size_t bytes)
    : PooledBuffer(device, within_limit(*device, bytes)), bytes_(bytes) {}

backends::Buffer& Memory::buffer() const {
  if (is_placeholder()) {
    throw ArgumentError(
        "an array inside a pipeline's function has no contents: return it and read the pipeline's "
        "result, or test it with cw::repeat_until");
  }
  return PooledBuffer::buffer();
}

std::size_t checked_bytes(const Shape& shape, Element element, std::string_view what) {
  constexpr std::int64_t kMaxNumbers = std::numeric_limits<std::int32_t>::max();
  const auto refuse = [&](std::string_view reason) {
    throw ArgumentError(
        fmt::format("{} cannot have the shape {}: {}", what, to_string(shape), reason));
  };
  if (element.components < 1 || element.components > 4) {
    throw ArgumentError(
        fmt::format("an element has 1 to 4 components, not {}", element.components));
  }
  if (shape.rank() == 0) refuse("it needs at least one axis");
  std::int64_t numbers = element.components;
  for (const std::int64_t extent : shape) {
    if (extent == 0) refuse("a size is zero, and each must be at least 1");
    if (extent < 0) refuse("a size is negative, and each must be at least 1");
    if (extent > kMaxNumbers || numbers * extent > kMaxNumbers) {
      refuse("it is too large, as an array holds at most 2147483647 numbers");
    }
    numbers *= extent;
  }
  const auto width = static_cast<std::int64_t>(size_of(element.storage));
  if (numbers > std::numeric_limits<std::ptrdiff_t>::max() / width) {
    refuse("it is too large, as a 32-bit build such as a page's holds arrays below 2 GiB");
  }
  return numbers * width;
}

std::string describe(Element element) {
  if (element.components == 1) return std::string(name_of(element.storage));
  return fmt::format("vectors of {} {}", element.components, name_of(element.storage));
}

}  // namespace cellwise::runtime
