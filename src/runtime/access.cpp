#include "runtime/access.hpp"

#include <utility>

#include "runtime/gradient/derivation.hpp"
#include "runtime/memory.hpp"

namespace cellwise::runtime {

Device Access::adopt(std::string name, std::unique_ptr<backends::Backend> backend) {
  return device(std::make_shared<DeviceState>(std::move(name), std::move(backend)));
}

backends::Backend& Access::backend(const Device& device) { return state(device)->backend(); }

AnyArray Access::allocate(const Device& device, const Shape& shape, Element element) {
  const std::size_t bytes = checked_bytes(shape, element, "an array");
  return array(std::make_shared<Memory>(state(device), bytes, element.storage), shape, element);
}

backends::Buffer& Access::buffer(const AnyArray& array) {
  if (array.is_view() || (array && array.shape_.count() == 0)) {
    throw ArgumentError(array.is_view()
                            ? "a view has no buffer of its own: pass array.materialized()"
                            : "an array with no elements has no buffer");
  }
  require_untracked(array);
  return memory(array)->buffer();
}

bool Access::is_shared(const AnyArray& array, std::ptrdiff_t holders) {
  // Copying the pointer is an atomic update of the count. That orders our writes after the reads of
  // threads that have dropped their references.
  return std::shared_ptr(memory(array)).use_count() > holders + 1 || array.memory_->is_borrowed() ||
         array.is_view();
}

backends::Buffer& Access::writable_buffer(AnyArray& array) {
  require_untracked(array);
  if (array.is_view()) array = array.materialized();
  if (is_shared(array)) {
    const Memory& shared = *array.memory_;
    auto own = std::make_shared<Memory>(shared.device(), shared.bytes());
    own->backend().copy(own->buffer(), shared.buffer(), shared.bytes());
    own->faults = shared.faults;
    array.memory_ = std::move(own);
  }
  return buffer(array);
}

void Access::inherit_faults(AnyArray& result, const AnyArray& source) {
  if (memory(result) == memory(source)) return;
  result.memory_->faults.inherit(source.memory_->faults);
  result.memory_->faults.limit();
}

void Access::check_faults(const AnyArray& array) { memory(array)->check_faults().check(); }

const std::shared_ptr<Memory>& Access::memory(const AnyArray& array) {
  if (!array) throw ArgumentError("the array is empty: it was never assigned, or was moved from");
  return array.memory_;
}

AnyArray Access::array(std::shared_ptr<Memory> memory, const Shape& shape, Element element) {
  AnyArray array;
  array.memory_ = std::move(memory);
  array.shape_ = in_use(shape);
  array.element_ = element;
  return array;
}

AnyArray Access::array(std::shared_ptr<Memory> memory, const Shape& shape, Element element,
                       const View& view) {
  AnyArray result = array(std::move(memory), shape, element);
  result.view_ = std::make_shared<const View>(view);
  const bool fills_memory =
      view.offset == 0 && bytes(result) == result.memory_->bytes() && is_contiguous(result);
  if (fills_memory || result.shape_.count() == 0) result.view_ = nullptr;
  return result;
}

View Access::view(const AnyArray& array) {
  return array.view_ ? *array.view_ : View::row_major(array.shape_, array.element_);
}

}  // namespace cellwise::runtime
