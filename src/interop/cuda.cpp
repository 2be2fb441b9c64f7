#include "cellwise/cuda.hpp"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "runtime/access.hpp"
#include "runtime/gradient/derivation.hpp"
#include "runtime/memory.hpp"

#ifdef CELLWISE_HAS_CUDA
#include "backends/cuda/cuda_backend.hpp"
#endif

namespace cellwise::cuda {
namespace {

using runtime::Access;

backends::Interchange& interchange_of(const Device& device) {
  if (is_cuda(device)) return *Access::backend(device).interchange();
  throw ArgumentError(fmt::format("this needs a 'cuda' device, and not '{}'", device.name()));
}

}  // namespace

Device adopt([[maybe_unused]] Stream stream) {
#ifdef CELLWISE_HAS_CUDA
  return Access::adopt("cuda", backends::adopt_cuda(stream));
#else
  throw DeviceError("this build of Cellwise leaves out 'cuda'; build with -DCELLWISE_CUDA=ON");
#endif
}

bool is_cuda(const Device& device) { return Access::backend(device).interchange() != nullptr; }

Stream stream_of(const Device& device) {
  return static_cast<Stream>(interchange_of(device).queue());
}

int ordinal_of(const Device& device) { return interchange_of(device).ordinal(); }

void wait_for(const Device& waiting, Stream earlier) {
  interchange_of(waiting).order(earlier, stream_of(waiting));
}

void wait_for(Stream waiting, const Device& earlier) {
  interchange_of(earlier).order(stream_of(earlier), waiting);
}

AnyArray borrow(const Device& device, const void* address, const Shape& shape, Element element,
                std::shared_ptr<const void> owner) {
  backends::Interchange& interchange = interchange_of(device);
  const std::size_t bytes = runtime::checked_bytes(shape, element, "an array");
  if (bytes == 0) return device.zeros(shape, element);
  const std::size_t unit = size_of(element.storage);
  const auto first = std::bit_cast<std::uintptr_t>(address);
  if (first % unit != 0) {
    throw ArgumentError(fmt::format("the address {:#x} of {} is no multiple of {}", first,
                                    name_of(element.storage), unit));
  }
  // Kernels load up to four numbers or 16 bytes at once, counted from the start of a buffer.
  const std::size_t skipped = first % std::max<std::size_t>(4 * unit, 16);
  auto memory = std::make_shared<runtime::Memory>(
      Access::state(device), interchange.wrap(first - skipped, std::move(owner)), skipped + bytes);
  if (skipped == 0) return Access::array(std::move(memory), shape, element);
  runtime::View view = runtime::View::row_major(shape, element);
  view.offset = static_cast<std::int64_t>(skipped / unit);
  return Access::array(std::move(memory), shape, element, view);
}

const void* address_of(const AnyArray& array) {
  backends::Interchange& interchange = interchange_of(array.device());
  runtime::require_untracked(array);
  if (!runtime::is_contiguous(array)) {
    throw ArgumentError(
        "this view is not in row-major order; take the address of its materialized()");
  }
  backends::Buffer& buffer = Access::memory(array)->buffer();
  Access::check_faults(array);
  const std::uintptr_t skipped = Access::view(array).offset * size_of(array.element().storage);
  return std::bit_cast<const void*>(interchange.address_of(buffer) + skipped);
}

void* writable_address_of(AnyArray& array) {
  interchange_of(array.device());
  Access::writable_buffer(array);
  return const_cast<void*>(address_of(array));
}

}  // namespace cellwise::cuda
