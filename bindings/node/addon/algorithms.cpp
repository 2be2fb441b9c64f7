#include "algorithms.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "cellwise/algorithms.hpp"
#include "cellwise/gradient.hpp"
#include "cellwise/js_kernel.hpp"
#include "values.hpp"

namespace cellwise::node {
namespace {

/// Each integer shifted right, as 32 bits. Those of uint32 stay unsigned, as their sums need.
AnyArray shifted(const AnyArray& integers, int by) {
  const auto kernel = [](const std::string& operation, Storage result) {
    return js_kernel(
        {.text = "function shift(a, by) { return a[this.thread.x] " + operation + " by; }",
         .result = result});
  };
  static const JsKernel kSigned = kernel(">>", Storage::Int32);
  static const JsKernel kUnsigned = kernel(">>>", Storage::Uint32);
  const auto [storage, components] = integers.element();
  const JsKernel& shift = storage == Storage::Uint32 ? kUnsigned : kSigned;
  return shift(integers.reshaped(integers.shape().count() * components), by)
      .reshaped(integers.shape(), components);
}

struct Operation {
  std::string name;
  std::vector<AnyArray> arrays;
  std::optional<AnyKernel> kernel{};
  Axis axis{};
  std::int64_t size = 0;
  double low = 0;
  double high = 0;
  Order order = Order::Ascending;
  Direction direction = Direction::Forward;
  /// Axes, or else a view's arguments as C++ orders them.
  std::vector<int> numbers{};
  /// The operation is done again for each, on the last array shifted right by so much.
  std::vector<int> shifts{};

  std::vector<AnyArray> operator()() const {
    std::vector<AnyArray> results = once();
    for (const int by : shifts) {
      Operation again = *this;
      again.arrays.back() = shifted(arrays.back(), by);
      results.push_back(again.once()[0]);
    }
    return results;
  }

  std::vector<AnyArray> once() const {
    const AnyArray& first = arrays.at(0);
    if (name == "sum") return {sum(first, axis)};
    if (name == "min") return {min(first, axis)};
    if (name == "max") return {max(first, axis)};
    if (name == "argmin") return {argmin(first, axis)};
    if (name == "argmax") return {argmax(first, axis)};
    if (name == "reduce") return {reduce(first, kernel.value(), axis)};
    if (name == "inclusiveScan") return {inclusive_scan(first)};
    if (name == "exclusiveScan") return {exclusive_scan(first)};
    if (name == "scanAlong") {
      return {kernel ? inclusive_scan(first, *kernel, numbers.at(0), direction)
                     : inclusive_scan(first, numbers.at(0), direction)};
    }
    if (name == "fft") return {fft(first, numbers)};
    if (name == "ifft") return {ifft(first, numbers)};
    if (name == "rfft") return {rfft(first, numbers)};
    if (name == "irfft") return {irfft(first, size, numbers)};
    if (name == "histogram") return {histogram(first, size, low, high)};
    if (name == "bincount") return {bincount(first, size)};
    if (name == "scatterAdd") return {scatter_add(first, arrays.at(1), size)};
    if (name == "sort") return {sort(first, order)};
    if (name == "argsort") return {argsort(first, order)};
    if (name == "sortBy") {
      const Sorted<> sorted = sort(first, arrays.at(1), order);
      return {sorted.keys, sorted.values};
    }
    if (name == "compact") {
      const Compacted<> kept = kernel ? compact(first, *kernel) : compact(first, arrays.at(1));
      return {kept.values, kept.count};
    }
    return {view_of(first)};
  }

  AnyArray view_of(const AnyArray& array) const {
    if (name == "sliced")
      return array.sliced(numbers.at(0), numbers.at(1), numbers.at(2), numbers.at(3));
    if (name == "indexed") return array.indexed(numbers.at(0), numbers.at(1));
    if (name == "transposed")
      return numbers.empty() ? array.transposed() : array.transposed(numbers);
    if (name == "broadcastTo") return array.broadcast_to(numbers);
    if (name == "materialized") return array.materialized();
    if (name == "stopGradient") return stop_gradient(array);
    throw ArgumentError("there is no operation '" + name + "'");
  }
};

}  // namespace

std::function<std::vector<AnyArray>()> to_operation(Napi::Value operation) {
  const auto number = [&](const char* name) { return field(operation, name).As<Napi::Number>(); };
  const auto has = [&](const char* name) { return !field(operation, name).IsUndefined(); };
  Operation parsed{field(operation, "name").As<Napi::String>(),
                   map_list(field(operation, "arrays"), to_array)};
  if (has("program")) parsed.kernel = get<AnyKernel>(field(field(operation, "program"), "handle"));
  if (has("axis")) parsed.axis = number("axis").Int32Value();
  if (has("size")) parsed.size = number("size").Int64Value();
  if (has("low")) parsed.low = number("low");
  if (has("high")) parsed.high = number("high");
  if (has("numbers")) parsed.numbers = to_integers(field(operation, "numbers"));
  if (has("shifts")) parsed.shifts = to_integers(field(operation, "shifts"));
  if (field(operation, "backward").ToBoolean()) parsed.direction = Direction::Backward;
  if (field(operation, "descending").ToBoolean()) parsed.order = Order::Descending;
  return parsed;
}

}  // namespace cellwise::node
