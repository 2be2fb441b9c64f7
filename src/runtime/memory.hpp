#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <string>
#include <string_view>

#include "cellwise/array.hpp"
#include "runtime/device_state.hpp"
#include "runtime/faults.hpp"

namespace cellwise::runtime {

class Derivation;

/// What a derivation knows of an array that it tracks; see gradient/derivation.hpp.
struct Mark {
  std::weak_ptr<Derivation> derivation;
  /// An array that is not active has no derivative, and is tracked only to be computed again.
  bool is_active = true;
  /// In reverse mode its place on the tape, and in forward mode the tangents of all its numbers.
  int node = -1;
  AnyArray tangent{};
};

/// What the copies of an array share. It changes only while a single array holds it.
class Memory : public PooledBuffer {
 public:
  /// Throws a DeviceError for more than the device can hold in one array.
  Memory(const std::shared_ptr<DeviceState>& device, std::size_t bytes,
         Storage storage = Storage::Int32);
  /// Memory of the user's, which is only ever read.
  Memory(const std::shared_ptr<DeviceState>& device, std::unique_ptr<backends::Buffer> borrowed,
         std::size_t bytes, std::shared_ptr<const void> owner = {})
      : PooledBuffer(device, std::move(borrowed)), bytes_(bytes), owner_(std::move(owner)) {}

  /// Makes a Memory without a buffer, which stands for an array while a pipeline is recorded.
  struct Placeholder {};
  Memory(Placeholder, const std::shared_ptr<DeviceState>& device, std::size_t bytes)
      : PooledBuffer(device, nullptr), bytes_(bytes) {}

  /// Another name for the same contents.
  Memory(std::shared_ptr<Memory> base, Mark mark)
      : PooledBuffer(base->device(), nullptr),
        faults(base->faults),
        bytes_(base->bytes_),
        base_(std::move(base)),
        mark_(std::make_unique<const Mark>(std::move(mark))) {}

  /// Both are null but in such an alias.
  const std::shared_ptr<Memory>& base() const { return base_; }
  const Mark* mark() const { return mark_.get(); }

  bool is_placeholder() const {
    return base_ ? base_->is_placeholder() : PooledBuffer::is_placeholder();
  }
  /// Throws an ArgumentError for a placeholder.
  backends::Buffer& buffer() const;
  std::size_t bytes() const { return bytes_; }

  /// Starts to look at `faults`, and on a group at those that other processes know of.
  FaultCheck check_faults() const;

  Faults faults;

 private:
  std::size_t bytes_;
  std::shared_ptr<const void> owner_;
  std::shared_ptr<Memory> base_;
  std::unique_ptr<const Mark> mark_;
};

/// The memory that is no alias.
const std::shared_ptr<Memory>& root_of(const std::shared_ptr<Memory>& memory);

/// The same contents, which may also hold these faults. Other holders of the memory are unaffected.
AnyArray with_faults(const AnyArray& array, const Faults& faults);

/// An array but for its contents.
struct Layout {
  Shape shape;
  Element element;

  friend bool operator==(const Layout&, const Layout&) = default;
};

/// The most that an Int32 can address or count.
inline constexpr std::int64_t kMostIndexed = std::numeric_limits<std::int32_t>::max();

bool lies_within(const Region& region, const Shape& shape);

/// The size of an array. Throws an ArgumentError about `what` unless there can be such an array.
std::size_t checked_bytes(const Shape& shape, Element element, std::string_view what);

/// Such as "float32", or "vectors of 4 uint8".
std::string describe(Element element);

}  // namespace cellwise::runtime
