// What is particular to groups. The other suites run on them too; see tests/CMakeLists.txt. Under
// mpirun, every process runs each test.

#include <fmt/core.h>

#include <algorithm>
#include <cellwise/cellwise.hpp>
#include <cellwise/group.hpp>
#include <numeric>

#include "support/devices.hpp"
#include "support/errors.hpp"

namespace cellwise::testing {
namespace {

namespace cw = cellwise;
using ::testing::Each;
using ::testing::HasSubstr;

std::vector<std::string> group_names() {
  std::vector<std::string> names = device_names();
  const auto is_single = [](const std::string& name) {
    return !name.starts_with("mpi") && name.find('+') == std::string::npos;
  };
  std::erase_if(names, is_single);
  if (!names.empty()) return names;
  for (const std::string& name : device_names()) {
    if (name == "reference") names.emplace_back("reference+reference");
    if (name == "cpu" || name == "cuda") names.push_back(fmt::format("{0}+reference+{0}", name));
    if (name == "webgpu") names.emplace_back("webgpu+reference+webgpu+webgpu");
  }
  return names;
}

class Groups : public DeviceTest {
 protected:
  static int members() {
    return GetParam().starts_with("mpi")
               ? group::process_count(device())
               : static_cast<int>(std::ranges::count(GetParam(), '+')) + 1;
  }

  /// What all members send for the work. Under MPI, each process's count goes through an array.
  static group::Traffic sent_for(const std::function<void()>& work) {
    const group::Traffic before = group::traffic(device());
    work();
    const group::Traffic after = group::traffic(device());
    const std::array own{static_cast<int>(after.bytes - before.bytes),
                         static_cast<int>(after.messages - before.messages)};
    const int processes = group::process_count(device());
    const std::vector all = sum(group::upload_share(device(), own, {processes, 2}), 0).read();
    return {all[0], all[1]};
  }

  static Array<float> ramp(const Device& on, const Shape& shape) {
    std::vector<float> values(shape.count());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i * 7 % 31);
    return on.upload(values, shape);
  }

  /// The numbers are small and whole, so that every device computes them exactly.
  static void expect_as_on_one(const std::function<AnyArray(const Device&)>& compute) {
    EXPECT_EQ(compute(device()).read<std::byte>(), compute(reference()).read<std::byte>());
  }
};
INSTANTIATE_TEST_SUITE_P(, Groups, ::testing::ValuesIn(group_names()), device_label);

template <Boundary kRule>
auto stencil() {
  return kernel("stencil", [](Cell cell, In<float, 2, kRule> u) {
    return u(cell.y - 1, cell.x) - u(cell.y + 1, cell.x) + u(cell.y, cell.x - 1) -
           u(cell.y, cell.x + 1);
  });
}

TEST_P(Groups, AStepOfHeatFlowSendsItsHalosAndNoMore) {
  constexpr int kRowBytes = 20 * 4;
  const auto on_torus = stencil<Boundary::Wrap>();
  const auto on_plate = stencil<Boundary::Clamp>();
  Array<float> u = ramp(device(), {23, 20});
  const int seams = members() - 1;
  for (int step = 0; step < 3; ++step) {
    EXPECT_EQ(sent_for([&] { u = on_torus(u); }).bytes,
              seams > 0 ? 2 * (seams + 1) * kRowBytes : 0);
    const auto [bytes, messages] = sent_for([&] { u = on_plate(u); });
    EXPECT_EQ(bytes, 2 * seams * kRowBytes);
    EXPECT_EQ(messages, 2 * seams);
  }
  Array<float> alone = ramp(reference(), {23, 20});
  for (int step = 0; step < 3; ++step) alone = on_plate(on_torus(alone));
  EXPECT_EQ(u.read(), alone.read());
}

TEST_P(Groups, RowsThatWrapRoundServeBothTheInteriorAndTheBorders) {
  // The shares of `far` lie elsewhere, so it moves whole, while `near` sends only its halos.
  const auto add = kernel([](Cell cell, In<float, 1, Boundary::Wrap> far, In<float> near) {
    return far[cell.x - 1] + near[cell.x + 1];
  });
  expect_as_on_one([&](const Device& on) { return add.over(40)(ramp(on, 400), ramp(on, 40)); });
}

TEST_P(Groups, PlanesAreSplitAsTheGridIs) {
  const auto stream = kernel([](Cell cell, In<float, 4, Boundary::Wrap> f) {
                        std::array<Float, 19> next;
                        for (int q = 0; q < 19; ++q)
                          next[q] = f(q, cell.z + q % 3 - 1, cell.y + q % 2, cell.x - q % 5);
                        return Planes{next};
                      }).over({14, 6, 8});
  Array<float> lattice = stream(ramp(device(), {19, 14, 6, 8}));
  constexpr int kLayerBytes = 19 * 6 * 8 * 4;
  EXPECT_EQ(sent_for([&] { lattice = stream(lattice); }).bytes,
            members() > 1 ? 2 * members() * kLayerBytes : 0);
  EXPECT_EQ(lattice.read(), stream(stream(ramp(reference(), {19, 14, 6, 8}))).read());
}

TEST_P(Groups, AReadThatCanGoAnywhereBringsTheArgumentOnce) {
  const auto look_up = kernel(
      "look_up", [](Cell cell, In<int> places, In<float> table) { return table[places[cell.x]]; });
  const Array<float> table = ramp(device(), 1200);
  const Array<int> places = device().upload(std::vector(24, 1199));
  const int bytes = (members() - 1) * 1200 * 4;
  const std::array<Argument, 2> arguments{places, table};
  if (members() > 1) {
    EXPECT_THAT(
        look_up.listing(Listing::Schedule, arguments),
        HasSubstr("argument '#2' of kernel 'look_up', a read can go anywhere, so each member "
                  "gets all of it, and " +
                  std::to_string(bytes) + " bytes move"));
  }
  EXPECT_EQ(sent_for([&] { look_up(places, table); }).bytes, bytes);
  EXPECT_EQ(sent_for([&] { look_up(places, table); }).bytes, 0);
  EXPECT_THAT(look_up(places, table).read(), Each(1199 * 7 % 31));
}

TEST_P(Groups, SharesMayBeUnevenOrEmpty) {
  for (const int rows : {0, 1, 2, 3, 5, 11}) {
    expect_as_on_one([&](const Device& on) {
      const Array<float> u = ramp(on, {rows, 5});
      return stencil<Boundary::Zero>()(stencil<Boundary::Wrap>()(stencil<Boundary::Clamp>()(u)));
    });
  }
}

TEST_P(Groups, ViewsAndOtherShapesAreReadRightly) {
  const auto step = stencil<Boundary::Wrap>();
  const auto clamped_step = stencil<Boundary::Clamp>();
  using View = std::function<Array<float>(const Array<float>&)>;
  for (const View& view :
       std::vector<View>{[](const auto& a) { return a.transposed(); },
                         [](const auto& a) { return a.sliced(0, 22, 2, -3).sliced(1, 1, 9, 2); },
                         [](const auto& a) { return a.reshaped({46, 5}); },
                         [](const auto& a) { return a.reshaped({5, 46}); },
                         [](const auto& a) { return a.indexed(0, 20).broadcast_to({9, 10}); }}) {
    expect_as_on_one([&](const Device& on) {
      const Array<float> a = ramp(on, {23, 10});
      step(view(a));  // What it keeps of the other end must not serve the next call.
      return step(clamped_step(view(a)));
    });
  }
}

TEST_P(Groups, ARegionLeavesTheRestAndOtherCopiesAlone) {
  const auto step = stencil<Boundary::Clamp>();
  const Array<float> before = ramp(device(), {12, 7});
  expect_as_on_one([&](const Device& on) {
    Array<float> u = on == device() ? before : ramp(on, {12, 7});
    step.into(u, {{2, 1}, {3, 4}})(u);
    step.into(u, {{4, 0}, {7, 7}})(ramp(on, {12, 7}));
    return u;
  });
  EXPECT_EQ(before.read(), ramp(reference(), {12, 7}).read());
}

TEST_P(Groups, SweepsRunAlongEitherAxis) {
  const auto sweep = kernel([](Cell, OwnSlice<float> line) {
    for (const Int i : range(1, line.extent(0))) line.set(i, line[i - 1] + line[i]);
  });
  expect_as_on_one([&](const Device& on) { return sweep(sweep(along(ramp(on, {9, 7}), 0))); });
  const Array<float> rows = ramp(device(), {9, 7});
  EXPECT_EQ(sent_for([&] { sweep(rows); }).bytes, 0);
}

TEST_P(Groups, AccumulatorsAreJoined) {
  const auto deposit = kernel([](Cell cell, In<float> places, Accumulator<float> sums,
                                 Accumulator<float, 1, Join::Max> latest) {
    sums[Int(places[cell.x])] += Float(cell.x);
    latest[Int(places[cell.x]) / 8].join(Float(-cell.x));
  });
  for (const MathMode math : {MathMode::Default, MathMode::Strict}) {
    const auto both = [&](const Device& on) {
      return deposit.also({.math = math})(ramp(on, 100), ramp(on, 31),
                                          on.upload({-9.F, -9.F, 5.F}));
    };
    expect_as_on_one([&](const Device& on) { return std::get<0>(both(on)); });
    expect_as_on_one([&](const Device& on) { return std::get<1>(both(on)); });
  }
}

TEST_P(Groups, RandomNumbersAreThoseOfOneDevice) {
  const auto noise = kernel([](Cell) { return random(); }).over({3, 2, 5, 4});
  expect_as_on_one([&](const Device& on) { return noise.also({.seed = 7}).on(on)(); });
}

TEST_P(Groups, AFaultInOneShareIsThrownEverywhereAndNamesItsCell) {
  const auto beyond =
      kernel("beyond", [](Cell cell, In<float, 2> a) { return a(cell.y + cell.x / 4, 0); },
             {.checked = true});
  const Array<float> bad = beyond(ramp(device(), {8, 5}));
  expect_error<KernelFault>([&] { bad.read(); }, {"'beyond'", "(x=4, y=7)", "index 8"});
  expect_error<KernelFault>([&] { sum(bad.sliced(0, 0, 1)).wait(); }, {"(x=4, y=7)"});
  EXPECT_EQ(sum(ramp(device(), 3)).read()[0], 21);
}

TEST_P(Groups, PipelinesAndGradientsNeedNoChange) {
  const auto step = stencil<Boundary::Clamp>();
  const auto three_steps = pipeline([&](const Array<float>& u) { return repeat(3, u, step); });
  const auto loss = [&](const Array<float>& u) { return sum(step(step(u).transposed())); };
  expect_as_on_one([&](const Device& on) { return three_steps(ramp(on, {17, 6})); });
  expect_as_on_one([&](const Device& on) { return grad(loss)(ramp(on, {17, 6})); });
}

TEST_P(Groups, EachProcessGivesAndGetsItsShare) {
  const Device device = Groups::device();
  const auto step = stencil<Boundary::Zero>();
#include "manual/groups/each-process-s-share.inc"
  const Array<float> whole = step(reference().upload(std::vector(1'000'000, 1.0F), shape));
  EXPECT_EQ(result, whole.sliced(own).read());
  expect_error<ArgumentError>([&] { group::upload_share(device, std::array{1.0F}, shape); },
                              {"[1000, 1000]"});
}

TEST(GroupNames, ABadMemberIsNamed) {
  expect_error<DeviceError>([] { Device::open("reference+abacus"); },
                            {"'abacus'", "no such device"});
  expect_error<DeviceError>([] { Device::open("reference+"); }, {"no such device"});
  expect_error<DeviceError>([] { Device::open("reference+mpi"); }, {"member of another"});
}

#ifdef CELLWISE_HAS_WEBGPU
TEST(GroupNames, AnArrayMayOutgrowAMemberUnlessAReadCanGoAnywhere) {
  if (std::ranges::count(device_names(), "webgpu") == 0) GTEST_SKIP();
  const Device pair = Device::open("webgpu+webgpu");
  if (pair.info().hardware) GTEST_SKIP() << "only a software driver's limit is this low";
  const auto ones = kernel([](Cell) { return Int(1); });
  const auto look_up =
      kernel("look_up", [](Cell cell, In<int> table) { return table[table[cell.x]]; });
  const Array<int> table = ones.on(pair).over(40 << 20)();
  EXPECT_EQ(table.indexed(0, (40 << 20) - 1).read()[0], 1);
  expect_error<DeviceError>([&] { look_up(table); },
                            {"argument '#1' of kernel 'look_up' can go anywhere", "too large"});
}
#endif

}  // namespace
}  // namespace cellwise::testing
