#include "ir/text/parser.hpp"

#include <gmock/gmock.h>

#include "ir/form.hpp"
#include "ir/targets.hpp"
#include "ir/text/printer.hpp"
#include "ir/text/target_text.hpp"

namespace cellwise::ir {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Parser, ReadsEveryKindOfDeclarationAndAttribute) {
  const std::string text =
      R"ir(program "two words"(a: uint8x4[][] wrap, #2 "size": int32x2, #3 "a": float32 wide, t: int32[]) -> float32, int32 fast {
  stoppable
  work_group threads=64x1x1 cells=16x4x1
  row_length 32
  most_at_once 8
  table t 1 -2 3
  @0: input 0 of uint8
  @1: output 0 of float32
  @2: shared 16 of int32
  !0: "a \22quoted\22 line\0a// and no comment"
  &0: wgsl "f"(f32, boolx2) -> i32 "fn f() {}"
  $0: f32x4[3]
  cells [x=8/4/64 y=2 lanes=x] group.x, thread.x, 0, #2.1 {
    %0: i32 = add [no_wrap] cell.x, a.extent1
    %1: i32 = combine [max] %0
    atomic @2 [or] cell.part, %1
  }
  %2: f32x4 = get_at $0 [in_range] 2
  %3: f32x4 = min [speculative] %2, f32x4(-inf)
  %4: f32x2 = shuffle [7 0] %3, f32x4(nan(2143289345))
  %5: f32 = extract [lane=1] %4
  store @1 [stride=1 streaming] 0, %3, boolx4(true)
  prefetch @0 [distance=-64] opaque(5)
  %6: i32 = call &0 #3.2, boolx2(false)
  %7 = loop {
    %8: bool = lt %5, -1.5e-07f
    if %8 {
      exit %7
    } else {
      fault !0 %8, %6, zero
    }
  }
}
)ir";
  EXPECT_EQ(print(parse(text)), text);
}

TEST(Parser, TakesNamesCommentsAndWindowsLineEnds) {
  EXPECT_EQ(print(parse("\xEF\xBB\xBF// A sum.\r\n\r\ncell k() -> float32 {\r\n  $sum: f32\r\n"
                        "\t%total: f32 = get $sum  // so far\r\n\r\n  yield %total\r\n}")),
            "cell k() -> float32 {\n  $0: f32\n  %0: f32 = get $0\n  yield %0\n}\n");
}

TEST(Parser, SaysWhereAndWhatIsWrong) {
  for (const auto& [body, message] : std::initializer_list<std::pair<std::string, const char*>>{
           {"%0: f32 = ad 1f, 2f", "2:11: expected an operation, not 'ad'"},
           {"%0: f33 = add 1f, 2f", "2:5: there is no type 'f33'"},
           {"yield %4", "2:7: %4 is not defined"},
           {"yield b", "'b' is no value, uniform or constant"},
           {"yield 99999999999", "expected a whole number"},
           {"%0: f32 = get $0", "expected a declared variable"},
           {"!0: \"open", "does not end on its line"},
           {"if true {", "expected an operation, not the end of the text"}}) {
    const std::string text = "cell k(a: float32[]) -> float32 {\n" + body + "\n}";
    EXPECT_THAT([&] { parse(text); }, ThrowsMessage<CompileError>(HasSubstr(message)));
  }
}

TEST(Parser, VerifiesWhatItReads) {
  for (const auto& [body, message] : std::initializer_list<std::pair<std::string, const char*>>{
           {"%0: i32 = add 1f, 2f", "the result has the wrong type"},
           {"%0: f32 = add [no_wrap] 1f, 2f", "cannot be relaxed in this way"},
           {"%0: f32 = load @3 0", "no such buffer"},
           {"%0: number = to_number [unsigned] 1f", "only an integer can be unsigned"},
           {"%0: f32 = read a [component=1] 0", "no such component"}}) {
    const std::string text = "cell k(a: float32[]) -> float32 {\n" + body + "\nyield 0f\n}";
    EXPECT_THAT([&] { parse(text); }, ThrowsMessage<MalformedError>(HasSubstr(message)));
  }
}

TEST(Attributes, AreNotReadAsAnotherKind) {
  const Inst cell{Op::Cell, kInt32, {}, attr::Axis{1}};
  EXPECT_EQ(cell.axis(), 1);
  EXPECT_THROW(cell.variable(), InternalError);
  EXPECT_THROW((Inst{Op::Constant, kFloat32, {}, attr::Literal{0}}.int32()), InternalError);
}

TEST(TargetText, NamesOnlyWhatDiffersFromAKnownTarget) {
  const Target target = targets::on_driver(targets::webgpu(), targets::Driver::OtherHardware);
  const std::string text = "webgpu loses_integer_signs=false confuses_unsigned_conversions=false";
  EXPECT_EQ(print(target), text);
  text::Scanner scanner(text, "target");
  EXPECT_EQ(parse_target(scanner), target);
}

}  // namespace
}  // namespace cellwise::ir
