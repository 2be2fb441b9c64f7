// The IR that tracing leaves, and what it refuses.

#include <cellwise/cellwise.hpp>
#include <optional>

#include "support/devices.hpp"
#include "support/errors.hpp"

namespace cw = cellwise;

namespace {

using cw::testing::expect_error;

// What must not compile.
static_assert(!std::is_constructible_v<bool, cw::Bool> && !std::is_constructible_v<bool, cw::Int>);
static_assert(!std::is_constructible_v<float, cw::Float> && !std::is_constructible_v<int, cw::Int>);
static_assert(!std::is_convertible_v<cw::Float, cw::Int> &&
              !std::is_convertible_v<double, cw::Int>);
static_assert(!std::is_convertible_v<cw::Int, cw::Bool>);
static_assert(!std::is_assignable_v<std::invoke_result_t<cw::In<float>, int>, cw::Float>);
static_assert(
    !std::is_assignable_v<std::invoke_result_t<cw::In<cw::Vec<float, 2>>, int>, cw::Float2>);
static_assert(!std::is_copy_assignable_v<cw::In<float>>);

// C++'s promotions.
static_assert(std::same_as<decltype(cw::Int() * 0.5), cw::Float>);
static_assert(std::same_as<decltype(cw::Int() + 1U), cw::Uint>);
static_assert(std::same_as<decltype(cw::Int() + sizeof(int)), cw::Int>);
static_assert(std::same_as<decltype(cw::Bool() + cw::Bool()), cw::Int>);
static_assert(std::same_as<decltype(cw::Int3() * cw::Float()), cw::Float3>);

/// How an error names a line that lies so many below the caller's.
std::string line_below(int lines, std::source_location where = std::source_location::current()) {
  return "recording_test.cpp:" + std::to_string(where.line() + lines);
}

TEST(Recording, LeavesTheIrThatOneWouldWrite) {
  const auto matmul = cw::kernel([](cw::Cell cell, cw::In<float, 2> a, cw::In<float, 2> b) {
    cw::Float sum = 0.0F;
    for (cw::Int k : cw::range(a.extent(1))) {
      // Within one expression, the order of the reads would be the C++ compiler's choice.
      const cw::Float left = a(cell.y, k);
      sum += left * b(k, cell.x);
    }
    return sum;
  });
  const cw::Argument a = cw::testing::shared_device("reference").zeros({2, 2});
  EXPECT_EQ(matmul.listing(cw::Listing::Ir, std::array{a, a}),
            R"(cell lambda(#1: float32[][], #2: float32[][]) -> float32 {
  $0: f32
  set $0 0f
  %0: i32 = for #1.extent1 {
    %1: f32 = read #1 cell.y, %0
    %2: f32 = read #2 %0, cell.x
    %3: f32 = mul %1, %2
    %4: f32 = get $0
    %5: f32 = add %4, %3
    set $0 %5
  }
  %6: f32 = get $0
  yield %6
}
)");
}

TEST(Recording, RefusesANativeExitFromARange) {
  const std::string inner = line_below(3);
  const auto breaks = [] {
    for (const cw::Int i : cw::range(4)) {
      for (const cw::Int j : cw::range(4)) break;
    }
    return 0;
  };
  expect_error<cw::CompileError>([&] { cw::kernel(breaks); },
                                 {inner, "native break", "cw::break_"});

  const std::string loop = line_below(2);
  const auto returns = [] {
    for (const cw::Int i : cw::range(4)) return i + 1;
    return cw::Int(0);
  };
  expect_error<cw::CompileError>([&] { cw::kernel(returns); }, {loop, "cw::return_"});
}

TEST(Recording, RefusesAValueThatEscapesItsKernel) {
  std::optional<cw::Int> escaped;
  const std::string origin = line_below(1);
  cw::kernel([&](const cw::Cell& cell) { return escaped.emplace(cell.x); });
  expect_error<cw::CompileError>([&] { (void)(1 + *escaped); }, {origin, "escaped"});

  const std::string use = line_below(2);
  const auto other = [&] {
    cw::if_(true, [&] { cw::return_(*escaped); });
    return 0;
  };
  expect_error<cw::CompileError>([&] { cw::kernel(other); }, {use, origin, "another kernel"});

  cw::Float outside;
  const auto assigns = [&] { return outside = 1; };
  expect_error<cw::CompileError>([&] { cw::kernel(assigns); }, {line_below(0), "declared outside"});
  expect_error<cw::CompileError>([] { cw::break_(); }, {line_below(0), "only inside"});
}

TEST(Recording, RefusesAValueThatEscapesItsBranch) {
  const std::string branch = line_below(3);
  const auto body = [](const cw::Cell& cell) {
    std::vector<cw::Int> kept;
    cw::if_(cell.x > 0, [&] { kept.push_back(cell.x); });
    return kept[0];
  };
  expect_error<cw::CompileError>([&] { cw::kernel(body); }, {branch, "after its end"});
}

TEST(Recording, RefusesStatementsThatMakeNoSense) {
  const auto refused = [](void (*statement)(), const std::string& part) {
    const auto body = [&] {
      statement();
      return 0;
    };
    expect_error<cw::CompileError>([&] { cw::kernel(body); }, {"recording_test.cpp:", part});
  };
  refused([] { cw::break_(); }, "cw::break_ is not inside");
  refused([] { cw::continue_(); }, "cw::continue_ is not inside");
  refused([] { cw::while_([] { return cw::continue_(), true; }, [] {}); }, "in the condition");
  refused([] { cw::return_(0.5); }, "gives float32, but the function at line");
  refused([] { cw::return_(cw::Int2()); }, "gives 2 numbers");
  refused([] { (void)(cw::Int() + (1LL << 40)); }, "1099511627776 near here does not fit int32");
  expect_error<cw::CompileError>(
      [] { cw::kernel([](const cw::In<float, 2>& a) { return a.extent(2); }); },
      {line_below(-1), "'#1' has rank 2"});
}

TEST(Recording, SurvivesAFailedOrNestedTrace) {
  const auto outer = cw::kernel([](const cw::Cell& cell) {
    EXPECT_THROW(cw::kernel([] { return cw::break_(), 0; }), cw::CompileError);
    cw::kernel([] { return cw::random(); });
    return cell.x * 2;
  });
  EXPECT_THAT(outer.on(cw::testing::shared_device("reference")).over({3})().read(),
              testing::ElementsAre(0, 2, 4));
}

}  // namespace
