#include <algorithm>
#include <cellwise/cellwise.hpp>
#include <numeric>

#include "runtime/access.hpp"
#include "runtime/device_state.hpp"
#include "runtime/group/group.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace {

namespace cw = cellwise;
using cw::testing::expect_error;
using Array = cw::Array<float>;
using Floats = std::vector<float>;

const auto kAffine = cw::kernel("affine", [](cw::Cell cell, cw::In<float> a, cw::Float factor) {
  return a(cell.x) * factor + 1;
});
const auto kSlope = cw::kernel("slope", [](cw::Cell cell, cw::In<float, 2> a) {
  return a(cell.y, cell.x + 1) - a(cell.y - 1, cell.x);
});

int lines(const std::string& listing) {
  return static_cast<int>(std::ranges::count(listing, '\n'));
}

class Pipelines : public cw::testing::DeviceTest {
 protected:
  /// Small whole numbers, so that fusing changes no rounding.
  static Array numbers(const cw::Shape& shape) {
    Floats values(shape.count());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i * i % 13) - 6;
    return device().upload(values, shape);
  }

  /// Expects a pipeline to give what its function does when it is called directly.
  static void expect_launches(int launches, const Array& argument,
                              const std::function<Array(Array)>& function) {
    const cw::Pipeline pipeline(function);
    EXPECT_EQ(lines(pipeline.listing(argument)), launches) << pipeline.listing(argument);
    const Array expected = function(argument);
    EXPECT_EQ(pipeline(argument).shape(), expected.shape());
    EXPECT_EQ(pipeline(argument).read(), expected.read());
  }
};

CELLWISE_ON_EVERY_DEVICE(Pipelines);

TEST_P(Pipelines, RecordOnceForEachShapeAndNumber) {
  int recordings = 0;
  const auto pipeline = cw::pipeline([&](const Array& a, float factor) {
    ++recordings;
    return std::tuple(kAffine(kAffine(a, factor), 1), a);
  });
  for (const float x : {1.0F, 2.0F}) {
    const auto [result, same] = pipeline(device().upload({x}), 3);
    EXPECT_EQ(result.read(), Floats{3 * x + 2});
    EXPECT_EQ(same.read(), Floats{x});
  }
  EXPECT_EQ(recordings, 1);
  EXPECT_EQ(std::get<0>(pipeline(device().upload({1.0F}), 5)).read(), Floats{7});
  EXPECT_EQ(std::get<0>(pipeline(device().upload({1.0F, 2.0F}), 5)).read(), (Floats{7, 12}));
  EXPECT_EQ(recordings, 3);
}

TEST_P(Pipelines, GiveEachBatchItsOwnNumbersAndOffset) {
  const auto step = [](const Array& data, int first, float rate) {
    return cw::sum(kAffine(kAffine(data.sliced(0, first, first + 4), rate), 2));
  };
  const auto pipeline = cw::pipeline(step);
  const Array data = numbers(64);
  for (int call = 0; call < 40; ++call) {
    const auto rate = static_cast<float>(call % 7);
    EXPECT_EQ(pipeline(data, call % 23, rate).read(), step(data, call % 23, rate).read()) << call;
  }
}

TEST_P(Pipelines, TakeKernelsThatWrite) {
  if (!scatters()) GTEST_SKIP();
  const auto fold = cw::kernel([](cw::Cell cell, cw::In<float> a, cw::Accumulator<float> sums) {
    sums[cell.x / 2] += a[cell.x];
  });
  expect_launches(3, numbers(8), [&](const Array& a) {
    const Array doubled = kAffine(a, 2);
    return fold(doubled, fold(a, doubled));
  });
}

TEST_P(Pipelines, MayTestBeforeTheFirstRound) {
  const auto halve = [](const Array& start) {
    const auto [state, rounds] = cw::repeat_until(
        9, start, [](const Array& u) { return kAffine(u, 0.5); },
        [](const Array& u) { return cw::Below{cw::max(u), 4}; });
    return std::tuple(state, rounds);
  };
  const auto pipeline = cw::pipeline(halve);
  for (const auto& [start, rounds, last] : {std::tuple(3.0F, 0, 3.0F), {10.0F, 3, 3.0F}}) {
    for (const auto& found :
         {halve(device().upload({start})), pipeline(device().upload({start}))}) {
      EXPECT_EQ(std::get<0>(found).read(), Floats{last});
      EXPECT_EQ(std::get<1>(found).read()[0], rounds);
    }
  }
}

TEST_P(Pipelines, FuseAChainIntoItsSum) {
  const auto chain = cw::pipeline([](Array a) {
    for (int i = 0; i < 5; ++i) a = kAffine(a, -2);
    return cw::sum(a);
  });
  const Array array = numbers(5001);
  EXPECT_THAT(chain.listing(array),
              ::testing::StartsWith("affine + affine + affine + affine + affine + sum\n"));
  const Floats values = array.read();
  EXPECT_EQ(chain(array).read()[0], -32 * std::reduce(values.begin(), values.end()) + 11 * 5001);
}

TEST_P(Pipelines, FusionKeepsBoundariesShapesAndTypes) {
  const Array table = numbers({6, 10});
  expect_launches(1, table, [](const Array& a) { return kSlope(kSlope(a)); });
  expect_launches(1, table, [](const Array& a) { return kSlope(cw::clamped(kSlope(a))); });
  expect_launches(1, table, [](const Array& a) { return kSlope(cw::wrapped(kSlope(a))); });
  expect_launches(1, table, [](const Array& a) { return kSlope(kSlope(a).reshaped({4, 15})); });
  expect_launches(1, table, [](const Array& a) { return cw::max(kSlope.over({3, 12})(a), 0); });

  const auto split = cw::kernel([](cw::Cell cell, cw::In<float, 2> a) {
    const cw::Int whole(a(cell.y, cell.x));
    return std::tuple(whole, cw::cast<std::uint8_t>(cw::Int2{whole, cell.index() * cell.size.y}));
  });
  const auto join = cw::js_kernel(R"(function join(a) {
    const pair = a[this.thread.y][this.thread.x];
    return pair[0] > 9 ? pair[0] : pair[1] / 2;
  })");
  expect_launches(1, table, [&](const Array& a) { return join(std::get<1>(split(a))); });
  expect_launches(1, table, [&](const Array& a) {
    return kAffine(join(std::get<1>(split(a))).reshaped(60), 2);
  });
}

TEST_P(Pipelines, LeaveApartWhatFusionWouldRepeatOrChange) {
  const Array row = numbers(64);
  const auto total = cw::kernel([](cw::Cell cell, cw::In<float> a) {
    cw::Float sum = 0;
    for (const cw::Int i : cw::range(a.extent(0))) sum += a(i) * cell.x;
    return sum;
  });
  expect_launches(2, row, [&](const Array& a) { return total(kAffine(a, 2)); });
  expect_launches(2, row, [&](const Array& a) { return kAffine(total(a), 2); });

  const auto noise = cw::kernel([](cw::In<float>) { return cw::floor(cw::random() * 99); });
  expect_launches(2, row, [&](const Array& a) { return kAffine(noise.with({.seed = 1})(a), 2); });
  const auto fresh = cw::pipeline([&](const Array& a) { return noise(a); });
  EXPECT_NE(fresh(row).read(), fresh(row).read());

  const auto checked = kAffine.with({.checked = true}).over(65);
  const auto overruns = cw::pipeline([&](const Array& a) { return checked(kAffine(a, 1), 1); });
  expect_error<cw::KernelFault>([&] { overruns(row).wait(); }, {"index 64"});
  const auto hides =
      cw::pipeline([&](const Array& a) { return kAffine.over(1)(checked(a, 1), 1); });
  expect_error<cw::KernelFault>([&] { hides(row).wait(); }, {"index 64"});
}

TEST_P(Pipelines, TakeAlgorithmsRegionsAndOtherPipelines) {
  if (GetParam() == "gles30" || GetParam() == "gles20") GTEST_SKIP() << "it cannot sort";
  const Array captured = numbers(40);
  const auto inner = cw::pipeline([](const Array& a) { return cw::inclusive_scan(cw::sort(a)); });
  const auto function = [&](Array a) {
    kAffine.into(a, {10, 5})(captured, 3);
    return cw::scatter_add(cw::argsort(a), inner(a), 40);
  };
  const Array row = kAffine(captured, -1);
  const Floats before = row.read();
  EXPECT_EQ(cw::pipeline(function)(row).read(), function(row).read());
  EXPECT_EQ(row.read(), before);
}

TEST_P(Pipelines, LoopUntilAValueSaysStop) {
  const auto gap = cw::kernel([](cw::Cell cell, cw::In<float> a) { return 2 - a(cell.x); });
  // Each step halves the gap to 2.
  const auto solve = [&](const Array& start, int most) {
    const auto [state, rounds] = cw::repeat_until(most, start, [&](const Array& u) {
      const Array next = cw::repeat(2, u, [](const Array& v) { return kAffine(v, 0.5); });
      return std::pair(next, cw::Below{cw::max(gap(next)), 0.01});
    });
    return std::tuple(state, rounds);
  };
  const auto pipeline = cw::pipeline(solve);
  const Array start = device().upload({1.0F, 0.0F});
  for (const auto& [state, rounds] : {solve(start, 9), pipeline(start, 9)}) {
    EXPECT_EQ(rounds.read()[0], 4);
    EXPECT_EQ(state.read(), (Floats{2 - 0x1p-8F, 2 - 0x1p-7F}));
  }
  EXPECT_EQ(std::get<1>(pipeline(start, 3)).read()[0], 3);
  EXPECT_EQ(std::get<1>(pipeline(device().upload({2.0F, 2.0F}), 9)).read()[0], 1);
}

TEST_P(Pipelines, RoundsMayDifferThroughTheHost) {
  const auto add =
      cw::kernel([](cw::Cell cell, cw::In<float> a, cw::Float t) { return a(cell.x) + t; });
  const auto add_all =
      cw::kernel([](cw::Cell cell, cw::In<float> a, cw::In<float> b) { return a(cell.x) + b(0); });
  const Array start = device().zeros(3);
  const auto after = [&](int rounds, const std::function<Array(Array, int)>& round) {
    int t = 0;
    const auto loop = [&](const Array& a) {
      return cw::repeat(rounds, a, [&](const Array& u) { return round(u, t++); });
    };
    return cw::pipeline(loop)(start).read();
  };
  EXPECT_EQ(after(4, [&](const Array& u, int t) { return add(u, t); }), Floats(3, 6));
  EXPECT_EQ(after(0, [&](const Array& u, int) { return add(u, 1); }), Floats(3, 0));
  EXPECT_EQ(after(500, [&](const Array& u, int t) { return add(u, t < 499 ? 1 : 0); }),
            Floats(3, 499));
  EXPECT_EQ(after(4, [&](const Array& u, int t) { return t % 2 == 0 ? add(u, 2) : kAffine(u, 2); }),
            Floats(3, 15));
  EXPECT_EQ(
      after(4, [&](const Array& u, int t) { return add_all(u, device().upload(Floats(1, t))); }),
      Floats(3, 6));
  EXPECT_EQ(
      after(4,
            [&](const Array& u, int t) {
              return cw::kernel([t](cw::Cell cell, cw::In<float> a) { return a(cell.x) + t; })(u);
            }),
      Floats(3, 6));
  EXPECT_EQ(after(4,
                  [&](const Array& u, int t) {
                    return cw::repeat(t, u, [&](const Array& v) { return add(add(v, 1), t); });
                  }),
            Floats(3, 20));
  EXPECT_EQ(after(2, [&](Array u, int t) { return add.into(u, {t, 1})(start, 5); }),
            (Floats{5, 5, 0}));
}

TEST_P(Pipelines, EqualRoundsAreKeptOnce) {
  const auto loop = cw::pipeline([](const Array& a) {
    return cw::repeat(50, a, [](const Array& u) {
      const auto add = cw::kernel(
          "add", [](cw::Cell cell, cw::In<float> v, cw::In<float> w) { return v(cell.x) + w(0); });
      return add(u, device().upload({2.0F}));
    });
  });
  EXPECT_EQ(loop.listing(device().zeros(1)), "repeat 50:\n  add\n");
  EXPECT_EQ(loop(device().zeros(1)).read(), Floats{100});
}

TEST(PipelineLoops, WithABoundFollowTheHostToo) {
  const Array start = cw::testing::shared_device("reference").zeros(1);
  const auto add =
      cw::kernel([](cw::Cell cell, cw::In<float> a, cw::Float t) { return a(cell.x) + t; });
  const auto descend = [&](const Array& a, int idle_rounds) {
    int t = 0;
    return cw::repeat_until(1'000'000, a,
                            [&](const Array& u) {
                              const Array next = add(u, t++ < idle_rounds ? 0 : -1);
                              return std::pair(next, cw::Below{next, -2});
                            })
        .rounds;
  };
  const auto pipeline = cw::pipeline(descend);
  EXPECT_EQ(pipeline(start, 5).read()[0], 8);
  // This is more than a pipeline records.
  EXPECT_EQ(pipeline(start, 70'000).read()[0], 70'003);
  const auto goes_on = cw::pipeline([&](const Array& a) { return cw::sum(descend(a, 5)); });
  expect_error<cw::ArgumentError>([&] { goes_on(start); }, {"differ through the host's state"});
}

/// A group's own buffers hold no memory, and its members' do.
cw::runtime::BufferPool& pool_behind(const cw::Device& device) {
  auto* const group = cw::runtime::group::Group::of(device);
  return cw::runtime::Access::state(group != nullptr ? group->members().own()[0] : device)->pool();
}

TEST_P(Pipelines, ReuseBuffersByLiveness) {
  // Of a size that no other test leaves in the pool.
  const Array row = numbers(777'777 / (GetParam() == "reference" ? 100 : 1));
  const auto apart = kAffine.with({.schedule = "group=64x1"});
  const auto chain = cw::pipeline([&](Array a) {
    for (int i = 0; i < 20; ++i) a = apart(a, 1);
    return cw::repeat(20, a, [&](const Array& u) { return apart(apart(u, 1), 1); });
  });
  auto& pool = pool_behind(device());
  const std::size_t before = pool.allocations();
  EXPECT_EQ(chain(row).read()[0], 54);
  EXPECT_LE(pool.allocations() - before, 4);
}

TEST_P(Pipelines, ALongLoopAllocatesNothing) {
  const int steps = device().info().hardware ? 100'000 : 2000;
  const auto step = [](const Array& u) { return kAffine(u, 1); };
  const auto run = [&](const Array& u) { return cw::repeat(steps, u, step); };
  auto& pool = pool_behind(device());
  const std::size_t before = pool.allocations();
  EXPECT_EQ(cw::pipeline(run)(run(device().zeros(4))).read()[3], 2 * steps);
  EXPECT_LE(pool.allocations() - before, 4);
}

TEST(PipelineMistakes, AreNamed) {
  const Array row = cw::testing::shared_device("reference").zeros(4);
  const auto refuses = [&](const std::function<Array(Array)>& function, const std::string& part) {
    expect_error<cw::ArgumentError>([&] { cw::Pipeline{function}(row); }, {part});
  };
  refuses([](const Array& a) { return kAffine(a, a.read()[0]); }, "has no contents");
  refuses(
      [](const Array& a) { return cw::repeat(2, a, [](const Array& u) { return cw::sum(u); }); },
      "keep its shape");
  refuses([](const Array& a) { return cw::repeat(-1, a, std::identity()); }, "-1 rounds");
  refuses(
      [](const Array& a) {
        return cw::repeat_until(2, a, [](const Array& u) { return std::pair(u, cw::Below{u, 1}); })
            .state;
      },
      "one number");
  refuses(
      [](Array a) {
        cw::repeat(2, a, [&](const Array& u) { return a = kAffine(u, 1); });
        return a;
      },
      "escaped");
  // A failed recording leaves the thread as it was.
  EXPECT_EQ(kAffine(row, 1).read()[0], 1);
}

}  // namespace
