// cellwise-opt, and `show --after`, which prints what it reads.

#include "command/fixture.hpp"
#include "passes/pass.hpp"

namespace cellwise::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr const char* kReadingUnit = R"(cell k(a: float32[]) -> float32 {
  %0: f32 = read a cell.x
  yield %0
}
)";

class Opt : public Command {
 protected:
  static tools::Finished opt(Words words, const std::string& input = {}) {
    words.insert(words.begin(), CELLWISE_OPT);
    return tools::run_process(words, input);
  }

  static std::string refusal(const Words& words, const std::string& input) {
    const tools::Finished process = opt(words, input);
    EXPECT_EQ(process.status, 1);
    EXPECT_EQ(process.output, "");
    return process.errors;
  }

  std::string shown_after(const std::string& pass) const {
    return output_of(with_kernel(
        "show", "function shift(a) { return a[this.thread.x + 1]; }",
        {"a=random:100", "--schedule", "block=8x1 group=2x1", "--as", "ir", "--after", pass}));
  }
};

TEST_F(Opt, ListsEveryPass) {
  std::string names;
  for (const passes::Pass& pass : passes::all_passes()) names.append(pass.name).append("\n");
  EXPECT_EQ(output_of(opt({"--list"})), names);
}

TEST_F(Opt, GoesOnFromWhereShowStopped) {
  for (const auto& [first, second] :
       {std::pair{"unflatten_grid", "lower_reads"}, std::pair{"unroll_inner_loops", "split_border"},
        std::pair{"expand_math", "block_cells"}}) {
    SCOPED_TRACE(second);
    const std::string before = shown_after(first);
    const std::string after = shown_after(second);
    EXPECT_NE(after, before);
    EXPECT_EQ(output_of(opt({second}, before)), after);
    EXPECT_EQ(output_of(opt({}, after)), after);
  }
}

TEST_F(Opt, CanLeaveOutTheCleanUp) {
  const std::string raw = output_of(opt({"lower_reads", "--no-simplify"}, kReadingUnit));
  const std::string clean = output_of(opt({"lower_reads"}, kReadingUnit));
  EXPECT_NE(raw, clean);
  EXPECT_EQ(output_of(opt({"simplify"}, raw)), clean);
}

TEST_F(Opt, NamesThePassesForAnUnknownOne) {
  const std::string message = "there is no pass 'vectorise'; there are resolve_numbers, ";
  EXPECT_THAT(refusal({"vectorise"}, ""), HasSubstr(message));
  const tools::Finished shown =
      with_kernel("show", kCopy, {"a=[1]", "--as", "ir", "--after", "vectorise"});
  EXPECT_EQ(shown.status, 1);
  EXPECT_THAT(shown.errors, HasSubstr(message));
}

TEST_F(Opt, SaysWhereTheSyntaxIsWrong) {
  EXPECT_EQ(refusal({}, "cell k() -> int32 {\n\n  yeild 0\n}\n"),
            "cellwise-opt: <stdin>:3:3: expected an operation, not 'yeild'\n");
  EXPECT_THAT(refusal({}, ""), StartsWith("cellwise-opt: <stdin>:1:1: "));
}

TEST_F(Opt, RefusesAWrongOrder) {
  EXPECT_EQ(refusal({"tile_grid", "lower_reads"}, kReadingUnit),
            "cellwise-opt: tile_grid cannot take 'k', which has reads of arrays\n");
}

TEST_F(Opt, RefusesAScheduleWhoseSizesOverflow) {
  for (const std::string fields : {"block=65536x1 group=65536x1", "group=65536x65536"}) {
    EXPECT_THAT(refusal({"lower_reads", "tile_grid"}, kReadingUnit + ("schedule " + fields)),
                HasSubstr("a work group may have at most"));
  }
}

TEST_F(Opt, AnUnknownOptionIsWrongUsage) { EXPECT_EQ(opt({"--fast"}).status, 2); }

TEST_F(Opt, ShowTakesAfterOnlyForTheIr) {
  const tools::Finished shown =
      with_kernel("show", kCopy, {"a=[1]", "--as", "wgsl", "--after", "simplify"});
  EXPECT_EQ(shown.status, 2);
  EXPECT_THAT(shown.errors, HasSubstr("--after needs --as ir"));
}

}  // namespace
}  // namespace cellwise::testing
