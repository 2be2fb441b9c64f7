// Random element types, ranks, views and kinds of output, against the same work on the host.

#include <fmt/core.h>

#include <algorithm>
#include <cellwise/cellwise.hpp>
#include <functional>
#include <numeric>

#include "random/dice.hpp"
#include "random/settings.hpp"
#include "support/devices.hpp"

namespace cellwise::testing {
namespace {

/// Its numbers are whole and below 100, which every type holds.
struct HostArray {
  using Index = std::vector<int>;

  Index shape;
  std::vector<int> numbers;

  static HostArray of(const Index& shape, const std::function<int(const Index&)>& number_at) {
    HostArray made{shape,
                   std::vector<int>(std::reduce(shape.begin(), shape.end(), 1, std::multiplies()))};
    Index index(shape.size());
    for (int& number : made.numbers) {
      number = number_at(index);
      for (int axis = made.rank() - 1; axis >= 0 && ++index[axis] == shape[axis]; --axis)
        index[axis] = 0;
    }
    return made;
  }

  int rank() const { return static_cast<int>(shape.size()); }

  int at(const Index& index, Boundary rule = Boundary::Zero) const {
    if (numbers.empty()) return 0;
    int flat = 0;
    for (int axis = 0; axis < rank(); ++axis) {
      const int inside = rule == Boundary::Wrap ? (index[axis] + shape[axis]) % shape[axis]
                                                : std::clamp(index[axis], 0, shape[axis] - 1);
      if (inside != index[axis] && rule == Boundary::Zero) return 0;
      flat = flat * shape[axis] + inside;
    }
    return numbers[flat];
  }
};

class WideTrial {
 public:
  WideTrial(std::uint64_t seed, const std::string& name)
      : dice_(seed, {}), device_(shared_device(name)) {
    using enum Storage;
    scatters_ = std::ranges::count(devices_that_scatter(), name) > 0;
    const bool is_long = std::ranges::count(devices_with_64_bits(), name) > 0 && dice_.percent(35);
    storage_ = is_long ? dice_.pick({Float64, Int64, Uint64})
                       : dice_.pick({Float32, Float32, Int32, Uint32, Int16, Uint16, Int8, Uint8,
                                     Float16, BFloat16});
  }

  void run() {
    Index shape(dice_.pick({1, 2, 2, 3, 3, 4, 5, 6}));
    for (int& extent : shape) extent = dice_.percent(2) ? 0 : dice_.pick({1, 2, 2, 3, 4});
    shape[below(shape.size())] = dice_.pick({3, 16, 17, 40});
    host_ = HostArray::of(shape, [&](const Index&) { return below(100); });
    array_ = converted(device_.upload(host_.numbers, shape), storage_);
    for (int views = below(4); views > 0 && host_.rank() > 0; --views) take_view();
    expect(array_, host_);

    const int kind = scatters_ ? below(4) : 0;
    if (kind == 1 && host_.rank() > 0) return sweep();
    read_neighbour();
    if (kind == 2 && host_.rank() < kMaxAxes) return return_many();
    if (kind == 3) return accumulate();
    expect(call(compile("(a) => " + read_)), host_);
  }

 private:
  using Index = HostArray::Index;

  int below(std::size_t bound) { return dice_.between(0, static_cast<int>(bound) - 1); }

  JsSource compile(const std::string& text) const { return {.text = text, .result = storage_}; }

  AnyArray call(const JsSource& source) const {
    SCOPED_TRACE(source.text);
    return js_kernel(source).over(host_.shape)(Argument(array_, rule_));
  }

  static AnyArray converted(const AnyArray& array, Storage storage) {
    const bool is_long = size_of(array.element()) == 8;
    const JsKernel copy = js_kernel({.text = "(a) => a[this.thread.x]",
                                     .result = storage,
                                     .precision = is_long ? Precision::Double : Precision::Single});
    return copy(array.reshaped(array.shape().count())).reshaped(array.shape());
  }

  static void expect(const AnyArray& actual, const HostArray& expected) {
    ASSERT_EQ(actual.shape(), Shape(expected.shape));
    EXPECT_EQ(converted(actual, Storage::Int32).read<int>(), expected.numbers);
  }

  /// `undo` turns an index of the view into one of the array.
  void become(const AnyArray& view, const std::function<void(Index&)>& undo) {
    array_ = view;
    host_ = HostArray::of(Index(view.shape().begin(), view.shape().end()), [&](Index index) {
      undo(index);
      return host_.at(index);
    });
  }

  void take_view() {
    const int axis = below(host_.rank());
    const int extent = host_.shape[axis];
    const int kind = extent == 0 ? 0 : below(5);
    const int first = below(std::max(extent, 1));
    if (kind == 0) {
      Index axes(host_.rank());
      std::iota(axes.begin(), axes.end(), 0);
      std::swap(axes[axis], axes.back());
      become(array_.transposed(axes), [&](Index& index) { std::swap(index[axis], index.back()); });
    } else if (kind == 1) {
      become(array_.indexed(axis, first),
             [&](Index& index) { index.insert(index.begin() + axis, first); });
    } else if (kind == 2 && host_.rank() < kMaxAxes) {
      Index wider = host_.shape;
      wider[axis] = 5;
      wider.insert(wider.begin(), 2);
      become(array_.sliced(axis, first, first + 1).broadcast_to(wider), [&](Index& index) {
        index.erase(index.begin());
        index[axis] = first;
      });
    } else {
      const int step = dice_.pick({1, 1, 2, -1, -3});
      become(array_.sliced(axis, first, step > 0 ? extent : -1, step),
             [&](Index& index) { index[axis] = first + step * index[axis]; });
    }
  }

  void read_neighbour() {
    rule_ = dice_.pick({Boundary::Zero, Boundary::Clamp, Boundary::Wrap});
    Index offsets;
    for (int axis = host_.rank() - 1; axis >= 0; --axis) {
      read_ += fmt::format("[this.thread[{}] + {}]", axis,
                           offsets.emplace_back(dice_.pick({0, 0, 1, -1})));
    }
    host_ = HostArray::of(host_.shape, [&](Index index) {
      std::ranges::transform(index, offsets, index.begin(), std::plus());
      return host_.at(index, rule_);
    });
  }

  void return_many() {
    JsSource source = compile(
        fmt::format("(a) => {{ const v = {}; return [v, v + 1, v + 2, v + 3, v + 4]; }}", read_));
    source.planar = dice_.percent(50);
    const int axis = source.planar ? 0 : host_.rank();
    Index shape = host_.shape;
    shape.insert(shape.begin() + axis, 5);
    expect(call(source), HostArray::of(shape, [&](Index index) {
             const int added = index[axis];
             index.erase(index.begin() + axis);
             return host_.at(index) + added;
           }));
  }

  void accumulate() {
    const Join join = dice_.pick({Join::Sum, Join::Sum, Join::Min, Join::Max});
    const std::string statement =
        join == Join::Sum
            ? "out[i] += v"
            : fmt::format("out[i] = Math.{}(out[i], v)", join == Join::Min ? "min" : "max");
    // Threads may share the loop, and must then make the first contribution only once.
    const int spread = dice_.pick({1, 3, 40});
    JsSource source = compile(
        fmt::format("(a, out) => {{ const v = {0}; let i = v % 9; if (v > 20) {{ {1}; "
                    "for (let k = 0; k < (v | 0) % {2}; k++) {{ i = (v + k) % 9; {1}; }} }} }}",
                    read_, statement, spread));
    source.accumulators = {{"out", join}};
    HostArray bins{{7}, std::vector(7, 50)};
    const bool takes_own_type =
        size_of(storage_) == 4 || (size_of(storage_) == 8 && !device_.name().starts_with("webgpu"));
    const AnyArray start =
        converted(device_.upload(bins.numbers), takes_own_type ? storage_ : Storage::Int32);
    for (const int v : host_.numbers) {
      const auto contribute = [&](int index) {
        if (v <= 20 || index >= 7) return;
        int& bin = bins.numbers[index];
        bin = join == Join::Sum ? bin + v : join == Join::Min ? std::min(bin, v) : std::max(bin, v);
      };
      contribute(v % 9);
      for (int k = 0; k < v % spread; ++k) contribute((v + k) % 9);
    }
    SCOPED_TRACE(source.text);
    const Options options{.math = dice_.pick({MathMode::Default, MathMode::Strict}),
                          .schedule = dice_.pick({"", "parts=4", "lanes=parts parts=8 run=4",
                                                  "lanes=parts parts=32"})};
    expect(js_kernel(source, options).over(host_.shape)(Argument(array_, rule_), start), bins);
  }

  void sweep() {
    const int axis = below(host_.rank());
    JsSource source =
        compile("(a) => { for (let i = 1; i < a.length; i++) a[i] = (a[i - 1] + a[i]) % 100; }");
    source.slices = {{"a", {axis}}};
    expect(js_kernel(source)(array_), HostArray::of(host_.shape, [&](Index index) {
             int sum = 0;
             for (; index[axis] >= 0; --index[axis]) sum += host_.at(index);
             return sum % 100;
           }));
  }

  Dice dice_;
  Dice::Branch branch_{dice_};
  Device device_;
  bool scatters_ = false;
  Storage storage_{};
  AnyArray array_;
  HostArray host_;
  Boundary rule_ = Boundary::Zero;
  /// The expression for the cell's number.
  std::string read_ = "a";
};

using RandomWideArrays = DeviceTest;
CELLWISE_ON_EVERY_DEVICE(RandomWideArrays);

TEST_P(RandomWideArrays, MatchTheHost) {
  const std::uint64_t first = setting("CELLWISE_RANDOM_SEED", 1000 * GetParam().size());
  for (std::uint64_t seed = first; seed < first + setting("CELLWISE_RANDOM_COUNT", 40); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    unless_refused([&] {
      EXPECT_NO_FATAL_FAILURE(WideTrial(seed, GetParam()).run());
      return true;
    });
  }
}

}  // namespace
}  // namespace cellwise::testing
