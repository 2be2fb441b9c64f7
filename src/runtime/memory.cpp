#include "runtime/memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "runtime/access.hpp"

namespace cellwise::runtime {
namespace {

/// What the buffer of an empty array holds: one element of any type, for idle lanes to read.
constexpr std::array<std::byte, 32> kStandIn{};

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

Memory::Memory(const std::shared_ptr<DeviceState>& device, std::size_t bytes, Storage storage)
    : PooledBuffer(device, bytes == 0 ? kStandIn.size() : within_limit(*device, bytes)),
      bytes_(bytes) {
  // An empty array is bound like any other, and a texture exists only once it has been written.
  // WebGL draws nothing if the texture's format does not suit its sampler.
  if (bytes > 0 || !device->target().draws()) return;
  backend().upload_numbers(buffer(), kStandIn, storage);
}

const std::shared_ptr<Memory>& root_of(const std::shared_ptr<Memory>& memory) {
  return memory->base() ? root_of(memory->base()) : memory;
}

AnyArray with_faults(const AnyArray& array, const Faults& faults) {
  if (faults.empty()) return array;
  // An array that goes round a loop must not gain a link each time.
  const std::shared_ptr<Memory>& memory = Access::memory(array);
  const bool is_only_for_faults = memory->base() && memory->mark()->derivation.expired();
  auto alias = std::make_shared<Memory>(is_only_for_faults ? memory->base() : memory, Mark());
  alias->faults.inherit(memory->faults);
  alias->faults.inherit(faults);
  return Access::with_memory(array, std::move(alias));
}

backends::Buffer& Memory::buffer() const {
  if (base_) return base_->buffer();
  if (is_placeholder()) {
    throw ArgumentError(
        "an array inside a pipeline's function has no contents: return it and read the pipeline's "
        "result, or test it with cw::repeat_until");
  }
  return PooledBuffer::buffer();
}

FaultCheck Memory::check_faults() const {
  Distributor* const group = device()->distributor();
  return group != nullptr ? FaultCheck(group->join_faults(faults)) : FaultCheck(faults);
}

bool lies_within(const Region& region, const Shape& shape) {
  if (region.offset.rank() != shape.rank() || region.shape.rank() != shape.rank()) return false;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const std::int64_t offset = region.offset[axis];
    const std::int64_t extent = region.shape[axis];
    if (offset < 0 || extent < 0 || extent > shape[axis] - offset) return false;
  }
  return true;
}

std::size_t checked_bytes(const Shape& shape, Element element, std::string_view what) {
  const auto refuse = [&](std::string_view reason) {
    throw ArgumentError(
        fmt::format("{} cannot have the shape {}: {}", what, to_string(shape), reason));
  };
  if (element.components < 1 || element.components > 4) {
    throw ArgumentError(
        fmt::format("an element has 1 to 4 components, not {}", element.components));
  }
  std::int64_t numbers = element.components;
  bool is_empty = false;
  for (const std::int64_t extent : shape) {
    if (extent < 0) refuse("a size is negative");
    if (extent > Shape::kMaxNumbers / numbers)
      refuse("it is too large, as an array holds at most 2^40 numbers");
    numbers *= std::max<std::int64_t>(extent, 1);
    is_empty = is_empty || extent == 0;
  }
  if (is_empty) return 0;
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
