#include "cellwise/algorithms.hpp"

#include "kernels.hpp"
#include "module.hpp"

namespace cellwise::python {
namespace {

using Self = const Handle&;
using Axes = const std::vector<int>&;

Order order_of(bool descending) { return descending ? Order::Descending : Order::Ascending; }

void define_reductions(nb::module_& module) {
  const auto define = [&](const char* name, const auto& function) {
    module.def(name, function, nb::arg(), nb::arg().none(), nb::arg(), kWithoutGil);
  };
  define("min", [](Self self, Axis axis, const Options& options) {
    return Handle(min(self.array, axis, options), self.meaning);
  });
  define("max", [](Self self, Axis axis, const Options& options) {
    return Handle(max(self.array, axis, options), self.meaning);
  });
  define("argmin", [](Self self, Axis axis, const Options& options) {
    return Handle(argmin(self.array, axis, options));
  });
  define("argmax", [](Self self, Axis axis, const Options& options) {
    return Handle(argmax(self.array, axis, options));
  });
  module.def(
      "sum",
      [](Self self, Axis axis, const Options& options, std::string_view dtype) {
        const DataType type = DataType::named(dtype);
        return Handle(sum(self.array, axis, type.storage, options), type.meaning);
      },
      nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), kWithoutGil);
  module.def(
      "reduce",
      [](Self self, Axis axis, const Options& options, const Compiled& combine) {
        return Handle(reduce(self.array, combine.kernel, axis, options), self.meaning);
      },
      nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), kWithoutGil);
}

}  // namespace

void define_algorithms(nb::module_& module) {
  define_reductions(module);
  const auto define = [&](const char* name, const auto& function) {
    module.def(name, function, kWithoutGil);
  };
  module.def(
      "scan",
      [](Self self, int axis, bool backward, const Compiled* combine) {
        const Direction direction = backward ? Direction::Backward : Direction::Forward;
        return Handle(combine != nullptr
                          ? inclusive_scan(self.array, combine->kernel, axis, direction)
                          : inclusive_scan(self.array, axis, direction),
                      self.meaning);
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), kWithoutGil);
  define("flat_scan", [](Self self, bool inclusive) {
    return Handle(inclusive ? inclusive_scan(self.array) : exclusive_scan(self.array),
                  self.meaning);
  });
  define("compact", [](Self self, Self keep) {
    const auto [values, count] = compact(self.array, keep.array);
    return std::pair(Handle(values, self.meaning), Handle(count));
  });
  define("histogram", [](Self self, std::int64_t bins, double low, double high) {
    return Handle(histogram(self.array, bins, low, high));
  });
  define("bincount",
         [](Self self, std::int64_t bins) { return Handle(bincount(self.array, bins)); });
  define("scatter_add", [](Self indices, Self values, std::int64_t size) {
    // Booleans add up to counts.
    const Meaning meaning = values.meaning == Meaning::Booleans ? Meaning::Numbers : values.meaning;
    return Handle(scatter_add(indices.array, values.array, size), meaning);
  });
  define("sort", [](Self keys, bool descending) {
    return Handle(sort(keys.array, order_of(descending)), keys.meaning);
  });
  define("sort_by", [](Self keys, Self values, bool descending) {
    const Sorted<> sorted = sort(keys.array, values.array, order_of(descending));
    return std::pair(Handle(sorted.keys, keys.meaning), Handle(sorted.values, values.meaning));
  });
  define("argsort", [](Self keys, bool descending) {
    return Handle(argsort(keys.array, order_of(descending)));
  });
  define("fft",
         [](Self self, Axes axes) { return Handle(fft(self.array, axes), Meaning::Complex); });
  define("ifft",
         [](Self self, Axes axes) { return Handle(ifft(self.array, axes), Meaning::Complex); });
  define("rfft",
         [](Self self, Axes axes) { return Handle(rfft(self.array, axes), Meaning::Complex); });
  define("irfft", [](Self self, std::int64_t length, Axes axes) {
    return Handle(irfft(self.array, length, axes));
  });
}

}  // namespace cellwise::python
