#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "cellwise/array.hpp"

#pragma GCC visibility push(default)
namespace cellwise {

struct DeviceInfo {
  /// What `Device::open` takes.
  std::string name;
  bool available = false;
  /// False for a driver that imitates a GPU on the CPU, and for the interpreter.
  bool hardware = false;
  /// For people, such as "NVIDIA H100 80GB HBM3".
  std::string model;
  /// Why the device is not available, and the remedy.
  std::string reason;
  /// Whether arrays may hold float64 and 64-bit integers.
  bool has_64_bits = false;
};

namespace detail {

template <typename Range>
using ItemOf = std::remove_cvref_t<decltype(*std::data(std::declval<const Range&>()))>;

template <typename Range>
concept Contiguous = requires { typename ItemOf<Range>; };

/// The element type under any depth of rows.
template <typename T>
struct Innermost {
  static_assert(Stored<T>,
                "an array holds floats, integers of 8 to 64 bits, or vectors of 2 to 4 of them; "
                "write std::uint8_t for bool, and double for long double");
  using Type = T;
};

template <Contiguous Range>
  requires(!Stored<Range>)
struct Innermost<Range> : Innermost<ItemOf<Range>> {};

template <typename Range>
using ElementIn = typename Innermost<ItemOf<Range>>::Type;

/// Notes the length of a row at `axis`, which must be that of the rows before it.
void measure_row(Shape& shape, int axis, std::size_t length);

template <typename Range, typename T>
void flatten(const Range& rows, int axis, Shape& shape, std::vector<T>& values) {
  measure_row(shape, axis, std::size(rows));
  if constexpr (std::same_as<ItemOf<Range>, T>) {
    values.insert(values.end(), std::begin(rows), std::end(rows));
  } else {
    for (const auto& row : rows) flatten(row, axis + 1, shape, values);
  }
}

}  // namespace detail

/// Something that runs kernels. Copies share it, and it stays open while any of its arrays lives.
class Device {
 public:
  /// A name from `list`, or "auto" for the best device or the one that CELLWISE_DEVICE names.
  /// "fastest" is the same, but prefers `cuda` to the devices that can also run your own shaders.
  /// Opening a device that is already open gives the same one.
  static Device open(std::string_view name = "auto");
  /// Every kind of device, in the order that "auto" prefers them on hardware.
  static std::vector<DeviceInfo> list();

  const DeviceInfo& info() const;
  const std::string& name() const { return info().name; }

  /// Copies a contiguous range, in row-major order.
  template <detail::Contiguous Range>
    requires Stored<detail::ItemOf<Range>>
  Array<detail::ItemOf<Range>> upload(const Range& values, const Shape& shape) const {
    return upload(std::as_bytes(std::span(std::data(values), std::size(values))), shape,
                  element_of<detail::ItemOf<Range>>);
  }

  /// Takes the shape from the range, which may be a range of equally long rows.
  template <detail::Contiguous Range>
  Array<detail::ElementIn<Range>> upload(const Range& values) const {
    if constexpr (Stored<detail::ItemOf<Range>>) {
      return upload(values, std::size(values));
    } else {
      Shape shape;
      std::vector<detail::ElementIn<Range>> flat;
      detail::flatten(values, 0, shape, flat);
      return upload(flat, shape);
    }
  }

  template <Stored T>
  Array<T> upload(std::initializer_list<T> values) const {
    return upload(std::span(values.begin(), values.size()));
  }

  template <Stored T>
  Array<T> upload(std::initializer_list<T> values, const Shape& shape) const {
    return upload(std::span(values.begin(), values.size()), shape);
  }

  AnyArray upload(std::span<const std::byte> bytes, const Shape& shape, Element element) const;
  /// Like `upload`, but a device that shares the host's memory may read the bytes where they lie.
  /// They must stay alive and unchanged for as long as the array, or a view of it, does.
  AnyArray borrow(std::span<const std::byte> bytes, const Shape& shape, Element element) const;
  /// The same, where `owner` keeps the bytes alive. It is held for as long as they are read.
  AnyArray borrow(std::span<const std::byte> bytes, const Shape& shape, Element element,
                  std::shared_ptr<const void> owner) const;

  template <Stored T = float>
  Array<T> zeros(const Shape& shape) const {
    return zeros(shape, element_of<T>);
  }

  AnyArray zeros(const Shape& shape, Element element) const;

  /// Waits for all queued work.
  void finish() const;
  /// Milliseconds that the device spends on the work which `enqueue` queues.
  double time(const std::function<void()>& enqueue) const;

  friend bool operator==(const Device&, const Device&) = default;

 private:
  friend struct runtime::Access;

  explicit Device(std::shared_ptr<runtime::DeviceState> state) : state_(std::move(state)) {}

  std::shared_ptr<runtime::DeviceState> state_;
};

}  // namespace cellwise
#pragma GCC visibility pop
