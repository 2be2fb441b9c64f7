#include "cellwise/array.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "cellwise/argument.hpp"
#include "runtime/access.hpp"
#include "runtime/gradient/derivation.hpp"
#include "runtime/memory.hpp"
#include "runtime/pipeline/recording.hpp"

namespace cellwise {

using runtime::Access;
using runtime::describe;

/// An array's contents and fault records on their way to the host. Holding the memory makes it
/// shared, so nothing writes to it meanwhile.
class runtime::Transfer {
 public:
  /// The array is contiguous.
  explicit Transfer(const AnyArray& array)
      : memory_(Access::memory(array)),
        first_(Access::view(array).offset * size_of(array.element().storage)),
        bytes_(Access::bytes(array)),
        faults_(memory_->check_faults()),
        contents_(memory_->backend().download(
            memory_->buffer(), std::max(first_ + bytes_, size_of(array.element().storage)))) {}

  bool ready() {
    // This call must not block, and a thread that holds the lock may be waiting for the device.
    const std::unique_lock lock(mutex_, std::try_to_lock);
    return lock && faults_.ready() && contents_->ready();
  }

  std::span<const std::byte> wait() {
    const std::scoped_lock lock(mutex_);
    faults_.check();
    return contents_->wait().subspan(first_, bytes_);
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<Memory> memory_;
  std::size_t first_;
  std::size_t bytes_;
  FaultCheck faults_;
  std::unique_ptr<backends::Download> contents_;
};

bool detail::is_ready(runtime::Transfer& transfer) { return transfer.ready(); }

std::span<const std::byte> detail::wait_for(runtime::Transfer& transfer) { return transfer.wait(); }

std::string to_string(const Shape& shape) {
  std::string extents;
  for (const std::int64_t extent : shape) {
    extents += fmt::format("{}{}", extents.empty() ? "" : ", ", extent);
  }
  return fmt::format("[{}]", extents);
}

Device AnyArray::device() const { return Access::device(Access::memory(*this)->device()); }

void AnyArray::wait() const {
  // Work is done in order, so the array is complete when its first number has arrived.
  const runtime::Memory& memory = *Access::memory(*this);
  const auto first = memory.backend().download(memory.buffer(), size_of(element_.storage));
  Access::check_faults(*this);
  first->wait();
}

void AnyArray::require(Element element) const {
  if (*this && element != element_ && element != Element{element_.storage, 1}) {
    throw ArgumentError(
        fmt::format("the array holds {}, not {}", describe(element_), describe(element)));
  }
}

std::shared_ptr<runtime::Transfer> AnyArray::start_transfer() const {
  const runtime::Memory& memory = *Access::memory(*this);
  runtime::require_untracked(*this);
  // On the host, skipping the start of a buffer costs nothing.
  if (!is_view() || memory.is_placeholder() ||
      (runtime::is_contiguous(*this) &&
       (view_->offset == 0 || memory.device()->is_synchronous()))) {
    return std::make_shared<runtime::Transfer>(*this);
  }
  const runtime::Recorder::Pause not_recorded;
  return std::make_shared<runtime::Transfer>(materialized());
}

void AnyArray::copy_to(std::span<std::byte> destination) const {
  Access::memory(*this);
  const std::size_t bytes = Access::bytes(*this);
  if (destination.size() != bytes) {
    const std::size_t unit = size_of(element_.storage);
    throw ArgumentError(fmt::format("the array holds {} numbers, but the destination holds {}",
                                    bytes / unit, destination.size() / unit));
  }
  std::ranges::copy(start_transfer()->wait(), destination.begin());
}

Argument::Argument(std::span<const double> numbers) : kind_(Kind::Numbers) {
  if (numbers.empty() || numbers.size() > numbers_.size()) {
    throw ArgumentError(
        fmt::format("a vector has at most 4 components and at least one, not {}", numbers.size()));
  }
  for (const double number : numbers) numbers_[count_++] = number;
}

std::uint64_t Argument::wrap(double whole) {
  if (!std::isfinite(whole)) return 0;
  const auto magnitude = static_cast<std::uint64_t>(std::fmod(std::abs(whole), 0x1p64));
  return whole < 0 ? 0 - magnitude : magnitude;
}

bool Argument::fits(Storage integer, int component) const {
  const double number = numbers_.at(component);
  const double end = std::ldexp(1, 8 * static_cast<int>(size_of(integer)) - !is_unsigned(integer));
  // The largest 64-bit integers round up to the end.
  return number == std::trunc(number) && number >= (is_unsigned(integer) ? 0 : -end) &&
         (number < end || (number == end && errors_.at(component) < 0));
}

}  // namespace cellwise
