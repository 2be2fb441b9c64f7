// What the workloads become, for machines that need not be present. tests/random checks that no
// schedule changes a result; these check that the fast forms are reached.

#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>
#include <functional>
#include <limits>
#include <sstream>

#include "cellwise/error.hpp"
#include "passes/fixture.hpp"
#include "passes/lower.hpp"
#include "passes/schedule/schedule.hpp"

namespace cellwise::testing {
namespace {

using namespace ir;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr Target cpu(int lanes) {
  Target target = targets::cpu();
  target.vector_lanes = lanes;
  target.vector_registers = lanes == 16 ? 32 : 16;
  target.fuses_multiply_add = lanes > 4;
  return target;
}

constexpr Target kGpu = [] {
  Target target = targets::webgpu();
  target.max_group_threads = 1024;
  target.max_shared_bytes = 48 << 10;
  return target;
}();

Specimen workload(const std::string& name, const std::string& file = "") {
  std::stringstream source;
  source << std::ifstream("bench/" + (file.empty() ? "workloads/" + name : file) + ".js").rdbuf();
  const std::vector<int> line{1 << 20}, square{2048, 2048};
  if (name == "saxpy" || name == "option-price") return specimen(source.str(), line, {line, line});
  if (name == "transpose") return specimen(source.str(), square, {square});
  if (name == "convolve") return specimen(source.str(), square, {square, {7, 7}});
  if (name == "matvec") return specimen(source.str(), {2048}, {square, {2048}});
  if (name == "mandelbrot") return specimen(source.str(), square);
  if (name != "nbody") return specimen(source.str(), square, {square, square});
  std::string text = source.str();
  return specimen(text.replace(text.find("this.constants.n"), 16, "bodies.length"), {8192},
                  {{8192, 4}});
}

passes::Lowered lower(const Specimen& kernel, const Target& target,
                      std::string_view schedule = {}) {
  return passes::lower(kernel.cell, kernel.assumed, target, schedule);
}

/// The instructions of the block that does the most with floats, away from the borders.
std::vector<Inst> hot_block(const Function& program) {
  std::vector<Inst> hottest;
  double most = 0;
  const std::function<void(const Block&, double)> visit = [&](const Block& block, double times) {
    std::vector<Inst> insts;
    for (const Value value : block) {
      const Inst& inst = program[value];
      insts.push_back(inst);
      const bool is_redo =
          inst.op == Op::If && contains(program, inst.body, Op::For) && inst.otherwise.empty();
      if (!is_redo) visit(inst.body, is_loop(inst.op) ? times * 100 : times);
    }
    const auto floats = std::ranges::count(insts, Scalar::Float32,
                                           [](const Inst& inst) { return inst.type.scalar; });
    if (times * floats > most) std::tie(hottest, most) = std::pair(insts, times * floats);
  };
  visit(program.body, 1);
  return hottest;
}

int count(const std::vector<Inst>& insts, Op op) {
  return std::ranges::count(insts, op, &Inst::op);
}

TEST(CpuSchedule, EachWorkloadsInnerLoopIsVectorCodeWithPlainLoads) {
  for (const char* name : {"saxpy", "transpose", "jacobi", "convolve", "matvec", "matmul", "nbody",
                           "mandelbrot", "option-price"}) {
    for (const int lanes : {4, 8, 16}) {
      SCOPED_TRACE(::testing::Message() << name << " with " << lanes << " lanes");
      const Function program = lower(workload(name), cpu(lanes)).program;
      int vectors = 0;
      for (const Inst& inst : hot_block(program)) {
        if (inst.type.scalar != Scalar::Float32) continue;
        vectors += inst.type.lanes >= lanes ? 1 : 0;
        EXPECT_FALSE(is_elementwise(inst.op) && inst.type.lanes < lanes) << info(inst.op).name;
        if (inst.op != Op::Load) continue;
        EXPECT_FALSE(mask_of(inst));
        EXPECT_TRUE(inst.type.lanes == 1 || inst.stride() == 1) << "a gather";
      }
      EXPECT_GT(vectors, 0);
    }
  }
}

TEST(Schedules, AreChosenForTheLongestAxes) {
  constexpr int kMost = std::numeric_limits<int>::max();
  for (const char* source : {"(a) => a[this.thread.x + this.thread.y] * 2",
                             "(a) => { let s = 0; for (let i = 0; i < 99; i++) s += "
                             "a[this.thread.x + i]; return s; }"}) {
    for (const std::vector<int>& grid :
         std::vector<std::vector<int>>{{1 << 30}, {kMost}, {1, kMost}}) {
      const Specimen kernel = specimen(source, grid, {{kMost}});
      for (const Target& target : {cpu(16), targets::wasm(), targets::cuda(), kGpu})
        EXPECT_THAT(lower(kernel, target).schedule, HasSubstr("block="));
    }
  }
  const Specimen longest = specimen("(a) => a[this.thread.x] * 2", {1 << 30}, {{1 << 30}});
  EXPECT_THAT(lower(longest, cpu(16)).schedule, Not(HasSubstr("block=1x")));
}

TEST(CpuSchedule, AStencilsRowsShareLoadsAndItsInteriorHasNoClamps) {
  const auto block = hot_block(lower(workload("convolve"), cpu(16), "block=16x4").program);
  EXPECT_EQ(count(block, Op::Load), 10 * 7 + 49);
  EXPECT_EQ(count(block, Op::Min) + count(block, Op::Max) + count(block, Op::Select), 0);
}

TEST(CpuSchedule, AProductKeepsItsPanelsAfterAnEarlyReturn) {
  const std::vector<int> square{512, 512};
  for (const std::string test : {"x > y", "x == y"}) {
    const std::string source = "function k(a) { const x = this.thread.x, y = this.thread.y; if (" +
                               test +
                               ") return 1; let sum = 0; for (let i = 0; i < 512; i++) sum += "
                               "a[y][i] * a[x][i]; return sum; }";
    EXPECT_THAT(lower(specimen(source, square, {square}), cpu(8)).explanation,
                HasSubstr("packed into a panel"))
        << test;
  }
}

TEST(CpuSchedule, EveryProductGetsPanelsWhateverItsOperation) {
  for (const char* file : {"workloads/matmul", "variants/min-plus", "variants/squared-distance",
                           "variants/matmul-b-transposed"}) {
    const passes::Lowered lowered = lower(workload("matmul", file), cpu(16));
    EXPECT_THAT(lowered.explanation, HasSubstr("packed into a panel")) << file;
    const auto block = hot_block(lowered.program);
    const auto loads_a_panel = [&](const Inst& inst) {
      return inst.op == Op::Load && inst.type.lanes > 1 &&
             lowered.program.buffers[inst.buffer()].role == Buffer::Role::Shared;
    };
    EXPECT_EQ(std::ranges::count_if(block, loads_a_panel), 1) << file;
    EXPECT_EQ(count(block, Op::Load), 1 + passes::parse_schedule(lowered.schedule).block[1])
        << file;
    EXPECT_TRUE(std::ranges::all_of(block, [](const Inst& inst) {
      return inst.op != Op::Min || inst.type.scalar == Scalar::Int32 || inst.is_relaxed();
    })) << file;
  }
}

TEST(ShaderSchedule, AProductIsStagedAndReadInQuads) {
  const Function program = lower(workload("matmul"), kGpu).program;
  EXPECT_EQ(std::ranges::count(program.buffers, Buffer::Role::Shared, &Buffer::role), 2);
  int shared_loads = 0;
  int products = 0;
  walk(program, [&](Value, const Inst& inst) {
    products += inst.op == Op::Mul && inst.type == kFloat32 ? 1 : 0;
    if (inst.op != Op::Load || program.buffers[inst.buffer()].role != Buffer::Role::Shared) return;
    ++shared_loads;
    EXPECT_EQ(inst.type.lanes, 4);
  });
  EXPECT_EQ(products, 16 * shared_loads);
}

TEST(CpuSchedule, OnlyLargeArraysArePrefetched) {
  const auto prefetches = [](int length) {
    const Specimen kernel =
        specimen("function (a) { return 2 * a[this.thread.x]; }", {length}, {{length}});
    const Function program = lower(kernel, cpu(16)).program;
    return contains(program, program.body, Op::Prefetch);
  };
  EXPECT_TRUE(prefetches(1 << 24));
  EXPECT_FALSE(prefetches(1 << 14));
}

TEST(ShaderSchedule, AlignedRowsAreMovedInQuads) {
  for (const char* name : {"saxpy", "transpose", "matvec"}) {
    const Function program = lower(workload(name), kGpu).program;
    EXPECT_EQ(program.buffers[0].width, 4) << name;
  }
}

TEST(ShaderSchedule, AForcedScheduleStaysWithinTheLeastLimits) {
  const Target least = targets::gles31();
  for (const char* wish : {"block=8x8 group=64x64 stage=32", "block=16x16 group=4x4 parts=4096"}) {
    const Function program = lower(workload("matmul"), least, wish).program;
    int shared_bytes = 0;
    for (const Buffer& buffer : program.buffers) shared_bytes += 4 * buffer.length * buffer.width;
    EXPECT_LE(shared_bytes, least.max_shared_bytes) << wish;
    EXPECT_LE(program.group.threads[0], least.max_group_threads) << wish;
  }
}

TEST(Explanation, SaysWhatStoodInTheWay) {
  EXPECT_THAT(lower(workload("saxpy"), cpu(16)).explanation, Not(HasSubstr("In the way")));
  EXPECT_THAT(lower(workload("mandelbrot"), cpu(16)).explanation,
              HasSubstr("leave a loop at different times"));

  Specimen matvec = workload("matvec");
  EXPECT_THAT(lower(matvec, kGpu).explanation, HasSubstr("sum is split"));
  matvec.cell.math = MathMode::Strict;
  EXPECT_THAT(lower(matvec, kGpu).explanation,
              HasSubstr("strict arithmetic keeps its sum from being split"));

  const Specimen lookup =
      specimen("function (a, b) { return a[b[this.thread.x]]; }", {999}, {{9}, {999}});
  EXPECT_THAT(lower(lookup, cpu(16)).explanation, HasSubstr("depend on data"));
}

TEST(ScheduleText, AlternativesReadBackAsThemselves) {
  const Specimen matvec = workload("matvec");
  const auto alternatives = passes::alternative_schedules(matvec.cell, matvec.assumed, kGpu);
  ASSERT_GE(alternatives.size(), 4U);
  for (const std::string& text : alternatives) {
    EXPECT_NE(text, lower(matvec, kGpu).schedule);
    EXPECT_EQ(print(passes::parse_schedule(text)), text);
  }
}

TEST(ScheduleText, NamesTheFieldThatItCannotRead) {
  for (const char* field :
       {"block", "block=0", "block=4x", "lanes=z", "parts=99999999999", "tile=4"}) {
    EXPECT_THAT([&] { passes::parse_schedule(std::string("run=4 ") + field); },
                ::testing::ThrowsMessage<ArgumentError>(HasSubstr(std::string("'") + field + "'")));
  }
}

}  // namespace
}  // namespace cellwise::testing
