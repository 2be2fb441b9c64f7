// The type of the result, and what is said where it loses values.

#include <cellwise/io.hpp>

#include "command/fixture.hpp"
#include "support/devices.hpp"

namespace cellwise::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Output : public Command {
 protected:
  /// What is said about an expression of `v`, an element of the array.
  std::string warnings_for(const std::string& expression, const std::string& array) const {
    const tools::Finished process = with_kernel(
        "run", "a => { const v = a[this.thread.x]; return " + expression + " }", {"a=" + array});
    output_of(process);
    return process.errors;
  }

  AnyArray loaded(const std::string& name) const { return io::load(interpreter, path(name)); }
  int depth_of(const std::string& png) const { return tools::read_file(path(png))[24]; }

  const Device interpreter = shared_device("reference");
};

TEST_F(Output, TakesEveryTypeAsATypedArrayWould) {
  const std::pair<std::string, const char*> cases[] = {{"float32", "[-1.5, 70000]\n"},
                                                       {"int32", "[-1, 70000]\n"},
                                                       {"uint32", "[4294967295, 70000]\n"},
                                                       {"int16", "[-1, 4464]\n"},
                                                       {"uint16", "[65535, 4464]\n"},
                                                       {"int8", "[-1, 112]\n"},
                                                       {"uint8", "[255, 112]\n"}};
  for (const auto& [type, expected] : cases) {
    EXPECT_EQ(printed(kCopy, {"a=[-1.5, 70000]", "--output-type", type}), expected);
    printed(kCopy, {"a=[1]", "--output-type", type, "-o", "out.npy"});
    EXPECT_EQ(name_of(loaded("out.npy").element().storage), type);
  }
}

TEST_F(Output, TypeHoldsForEveryVerb) {
  const auto with = [&](const std::string& verb, Words words) {
    words.insert(words.end(), {"a=[123456789]", "--output-type", "uint32"});
    return output_of(with_kernel(verb, kCopy, words));
  };
  EXPECT_THAT(with("show", {"--as", "js"}), HasSubstr("Uint32Array"));
  EXPECT_THAT(with("bench", {}), HasSubstr("median"));
  with("export", {"-o", "copy.mjs"});
  EXPECT_THAT(tools::read_file(path("copy.mjs")), HasSubstr(R"("storage":"uint32")"));
  with("export", {"-o", "copy.cwk"});
  const JsKernel copy = io::load_kernel(interpreter, path("copy.cwk"));
  EXPECT_THAT(copy(interpreter.upload({16777217})).read<unsigned>(), ElementsAre(16777217));
}

TEST_F(Output, WarnsOfWholeResultsThatAreRounded) {
  const std::array<const char*, 3> cases[] = {
      {"v", "[1, -16777217]", "-16777217 to -16777216; --output-type int32"},
      {"v", "[4294967295]", "4294967295 to 4294967296; --output-type uint32"},
      {"v * 1000", "[123456789]", "123456789000 to 123456790528; no output type"},
      {"[0.5, v]", "[123456789]", "123456789 to 123456792; no output type"},
      {"this.thread.x + 16777216", "[0, 0]", "16777217 to 16777216"},
      {"v / 3", "[123456789]", "41152263 to 41152264"},
      {"v * 3 - a[0] * 3", "[2000000001, 2000000008]", "21 to 0; --output-type int32"},
      {"v", "[0.5, 123456789]", "'a': whole numbers are rounded to float32, such as 123456789"},
  };
  for (const auto& [expression, array, warning] : cases) {
    EXPECT_THAT(warnings_for(expression, array), HasSubstr(warning)) << expression;
  }
}

TEST_F(Output, IsSilentAboutFloatsAndExactResults) {
  const std::pair<const char*, const char*> cases[] = {
      {"v", "[1e10, 0.1, 3e38]"},
      {"v * 1.1", "[1e9, 1e10]"},
      {"Math.exp(v)", "[20, 30]"},
      {"v * 0.37", "[123456789]"},
      {"v / 10", "[123456789]"},
      {"v / 2", "[123456789, 3]"},
      {"v & ~255", "[123456789]"},
      {"v % 1000", "[123456789]"},
      {"6.02e23", "[0]"},
      {"Math.fround(v)", "[123456789]"},
      {"Math.random() * 1e9", "[123456789, 1, 2]"},
      {"v > 5 ? NaN : Infinity", "[123456789, 1]"}};
  for (const auto& [expression, array] : cases) {
    EXPECT_EQ(warnings_for(expression, array), "") << expression;
  }
}

TEST_F(Output, KeepsSixteenBitsOfAnImage) {
  const char* copy = "a => a[this.thread.y][this.thread.x]";
  const char* dim = "a => a[this.thread.y][this.thread.x].r / 2";
  const std::string levels = "a=[[1, 256, 65535]]";
  EXPECT_THAT(with_kernel("run", copy, {levels, "-o", "deep.png"}).errors,
              HasSubstr("warning: deep.png: values outside 0 to 1 are clamped, such as 256"));
  printed(copy, {levels, "--output-type", "uint16", "-o", "deep.png"});
  EXPECT_EQ(loaded("deep.png").read()[4], 256 / 65535.0F);

  printed(copy, {"a=deep.png", "-o", "copy.png"});
  EXPECT_EQ(loaded("copy.png").read(), loaded("deep.png").read());
  printed(dim, {"a=deep.png", "-o", "dim.png"});
  EXPECT_EQ(loaded("dim.png").read()[4], 128 / 65535.0F);

  printed(copy, {"a=deep.png", "--png-depth", "8", "-o", "shallow.png"});
  EXPECT_EQ(depth_of("shallow.png"), 8);
  printed(dim, {"a=shallow.png", "-o", "dim.png"});
  EXPECT_EQ(depth_of("dim.png"), 8);
}

}  // namespace
}  // namespace cellwise::testing
