#pragma once

#include <memory>
#include <string>

#include "backends/backend.hpp"
#include "cellwise/kernel.hpp"
#include "runtime/view.hpp"

namespace cellwise::runtime {

/// Gives the runtime and the interop code access to the private state of the public handles.
struct Access {
  /// Makes a Device for a back end that was opened elsewhere, such as on an adopted context.
  static Device adopt(std::string name, std::unique_ptr<backends::Backend> backend);
  /// As Device::open, whatever CELLWISE_DEVICE says.
  static Device open(std::string_view name);
  static backends::Backend& backend(const Device& device);

  /// An uninitialised array from the device's pool.
  static AnyArray allocate(const Device& device, const Shape& shape, Element element);
  /// For reading. The buffer may be longer than the array. Throws an ArgumentError for a view.
  static backends::Buffer& buffer(const AnyArray& array);
  /// Whether more than `holders` arrays hold its memory, or that is not its own to overwrite.
  static bool is_shared(const AnyArray& array, std::ptrdiff_t holders = 1);
  /// For writing: a view, or an array that shares its memory, first gets a copy of its own.
  static backends::Buffer& writable_buffer(AnyArray& array);
  /// Marks `result` with the faults that `source` may hold, without waiting.
  static void inherit_faults(AnyArray& result, const AnyArray& source);
  /// Throws the array's KernelFault if it has one. Waits only if some kernel behind it can fault.
  static void check_faults(const AnyArray& array);

  static Program& program(const AnyKernel& kernel) { return *kernel.program_; }
  /// `kernel.with(options).on(device)`, with one copy where that makes two.
  static AnyKernel placed(AnyKernel kernel, Options options, const Device& device) {
    kernel.options_ = std::make_shared<const Options>(std::move(options));
    kernel.device_ = device;
    return kernel;
  }
  static Device device(std::shared_ptr<DeviceState> state) { return Device(std::move(state)); }
  static const std::shared_ptr<DeviceState>& state(const Device& device) { return device.state_; }
  /// Throws for an array that holds nothing.
  static const std::shared_ptr<Memory>& memory(const AnyArray& array);
  static AnyArray array(std::shared_ptr<Memory> memory, const Shape& shape, Element element);
  static AnyArray array(std::shared_ptr<Memory> memory, const Shape& shape, Element element,
                        const View& view);
  /// Also of an array that is no view.
  static View view(const AnyArray& array);
  /// Of its elements, which for a view may be more or fewer than its memory has.
  static std::size_t bytes(const AnyArray& array) {
    return array.shape_.count() * size_of(array.element_);
  }
  /// The same argument, reading other memory of the same size.
  static Argument with_memory(Argument argument, std::shared_ptr<Memory> memory) {
    argument.array_.memory_ = std::move(memory);
    return argument;
  }

  static AnyArray with_memory(AnyArray array, std::shared_ptr<Memory> memory) {
    array.memory_ = std::move(memory);
    return array;
  }

  /// With no axes, the result has one cell.
  static Shape in_use(Shape shape) {
    shape.is_in_use_ = true;
    return shape;
  }
  static void set_slice_axes(Argument& argument, unsigned axes) {
    argument.slice_axes_ = static_cast<std::uint8_t>(axes);
  }
};

}  // namespace cellwise::runtime
