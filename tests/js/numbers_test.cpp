// Which numbers are exact integers.

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <regex>
#include <sstream>

#include "cellwise/js_kernel.hpp"
#include "frontend/js/script.hpp"
#include "ir/text/printer.hpp"
#include "passes/numbers/resolve_numbers.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace cellwise {
namespace {

using ::testing::ElementsAre;

/// An array of floats with as many axes as the text gives it indices, and otherwise a whole number.
ir::Parameter guess_parameter(const std::string& text, const std::string& name) {
  const auto is_followed_by = [&](const std::string& pattern) {
    return std::regex_search(text, std::regex("\\b" + name + pattern));
  };
  if (!is_followed_by("\\[")) return {.element = {Storage::Int32}};
  return {.rank = is_followed_by(R"(\[[^\]]*\]\[)") ? 2 : 1};
}

class Planned {
 public:
  explicit Planned(const std::string& text) {
    const js::Script script({"kernel.js", text});
    js::Signature signature{.constants = {{"n", 8192.0}, {"width", 8192.0}, {"height", 8192.0}}};
    for (const std::string& name : script.parameters()) {
      signature.arguments.push_back({guess_parameter(text, name)});
    }
    cell_ = script.lower(signature);
  }

  /// Every other size and whole scalar is `side`.
  passes::NumberPlan plan(int side, int width) const {
    ir::Uniforms uniforms(ir::slot::count(cell_), side);
    uniforms[ir::slot::kSize] = width;
    return passes::plan_numbers(cell_, uniforms);
  }

  ir::Function resolved(int width = 8192) const {
    return passes::resolve_numbers(cell_, plan(8192, width));
  }

 private:
  ir::Function cell_;
};

/// No Int is made from or chosen by a Float, and none is checked.
void expect_plain_integers(const ir::Function& function) {
  for (const ir::Op op : {ir::Op::FloatToInt, ir::Op::WrapToInt, ir::Op::Fault}) {
    ASSERT_FALSE(contains(function, function.body, op)) << ir::print(function);
  }
}

TEST(Numbers, TheBenchmarksIndexWithPlainIntegers) {
  int kernels = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("bench")) {
    // Only in these can the parameters be guessed.
    const std::filesystem::path set = entry.path().parent_path().filename();
    if (entry.path().extension() != ".js" || (set != "workloads" && set != "variants")) continue;
    std::ostringstream text;
    text << std::ifstream(entry.path()).rdbuf();
    const Planned kernel(text.str());
    expect_plain_integers(kernel.resolved());
    if (text.str().find("constants.width") != std::string::npos) {
      expect_plain_integers(kernel.resolved(8192 * 8192));
    }
    EXPECT_EQ(kernel.plan(1, 1), kernel.plan(1000, 999)) << entry.path();
    ++kernels;
  }
  EXPECT_GE(kernels, 9);
}

TEST(Numbers, CommonLoopsIndexWithPlainIntegers) {
  for (const std::string body : {
           "for (var i = 0; i < n; i++) for (var j = i; j < n; j += 2) s += a[i * n + j]",
           "for (let i = n - 1, k = x; i >= 0; i--, k += n) s += a[k]",
           "for (let i = x - n; i <= x + n; ++i) { if (i < 0) continue; s += a[i * 3] }",
           "let k = 0; for (let j = 0; j < n; j++) for (let i = 0; i < n; i++) s += a[k++]",
           "let at = 0; for (let i = 1; i < n; i++) if (a[i] > a[at]) at = i; s = a[at * n + x]",
           "let i = 0; while (s < 4 && i < 100) { s += a[i * n]; i++ }",
           "let i = 0; do s += a[i * n]; while (++i < n)",
           "let i = n; while (i--) s += a[i * n]",
           "for (let i = 0; i !== n; i++) s += a[i * n]",
           "let i = 0; for (;;) { if (i >= n / 2) break; s += a[i * 4]; i += 1 }",
           "for (let step = 1; step < n; step *= 2) s += a[x ^ step] + a[x + step]",
           "for (let rest = x; rest > 0; rest = Math.floor(rest / 10)) s += a[rest % 10]",
           R"(let lo = 0, hi = n;
              while (lo < hi) {
                const mid = Math.floor((lo + hi) / 2);
                if (a[mid] < x) lo = mid + 1; else hi = mid
              }
              s = a[lo])",
           "let i; if (x > 0) i = x - 1; else i = n; s = a[i]; i /= 3; s += i",
           "let [i, j] = [x, 0.5]; s = a[i] * j + a[(x / 2) | 0] + a[x / 3]",
           "const d = [-1, 0, 1]; for (const e of d) s += a[(x + e + n) % n]",
       }) {
    const Planned kernel("(a, n) => { const x = this.thread.x; let s = 0;" + body + "; return s }");
    SCOPED_TRACE(body);
    expect_plain_integers(kernel.resolved());
  }
}

TEST(Numbers, APlanChangesOnlyWhereARangeStopsFitting) {
  const Planned kernel("(a, w) => a[this.thread.y * w + this.thread.x]");
  EXPECT_EQ(kernel.plan(3, 3), kernel.plan(46'340, 46'340));
  EXPECT_NE(kernel.plan(3, 3), kernel.plan(46'341, 46'341));
}

using WholeNumbers = testing::DeviceTest;
CELLWISE_ON_EVERY_DEVICE(WholeNumbers);

TEST_P(WholeNumbers, FollowEachCallsScalars) {
  const JsKernel kernel =
      js_kernel("(k) => { const v = (this.thread.x + 1) * k; return [v, v - k] }")
          .on(device())
          .over(2);
  EXPECT_THAT(kernel(3).read<float>(), ElementsAre(3, 0, 6, 3));
  EXPECT_THAT(kernel(0x6000'0000).read<float>(), ElementsAre(0x3p29, 0, 0x3p30, 0x3p29));
  EXPECT_THAT(kernel(-0x6000'0000).read<float>(), ElementsAre(-0x3p29, 0, -0x3p30, -0x3p29));
  EXPECT_THAT(kernel(0.25).read<float>(), ElementsAre(0.25, 0, 0.5, 0.25));
}

TEST_P(WholeNumbers, ACounterNeverWraps) {
  const JsKernel kernel = js_kernel(R"(function (start, rounds) {
    let up = start[0], down = -1 - start[0] | 0;
    for (let left = rounds[0]; left > 0.5; left /= 2) rounds[1] ? up++ : down -= 1;
    return [up & 255, down & 255];
  })")
                              .over(1);
  const AnyArray start = device().upload({0x7FFF'FFFD});
  EXPECT_THAT(kernel(start, device().upload({2.0F, 1.0F})).read<float>(), ElementsAre(255, 2));
  EXPECT_THAT(kernel(start, device().upload({2.0F, 0.0F})).read<float>(), ElementsAre(253, 0));
  for (const float direction : {0.0F, 1.0F}) {
    testing::expect_error<KernelFault>(
        [&] { kernel(start, device().upload({4.0F, direction})).read<float>(); },
        {"a counter left the 32-bit range"});
  }
}

TEST_P(WholeNumbers, AnIndexThatMayNotFitNeverWraps) {
  const JsKernel kernel = js_kernel("(a, at) => a[at[this.thread.x] * 4 - 67108868]").over(3);
  EXPECT_THAT(kernel(device().upload({1.0F, 2.0F, 3.0F, 4.0F, 5.0F}),
                     device().upload({0x100'0001, 0x100'0002, 0x4100'0001}))
                  .read<float>(),
              ElementsAre(1, 5, 0));
}

TEST(Numbers, ALongChainOfVariablesStillSettles) {
  std::string declarations = "let v0 = 0";
  std::string shifts;
  for (int i = 100; i > 0; --i) {
    declarations += ", v" + std::to_string(i) + " = 0";
    shifts += "v" + std::to_string(i) + " = v" + std::to_string(i - 1) + ";";
  }
  const JsKernel kernel = js_kernel("() => {" + declarations + "; for (let i = 0; i < 102; i++) {" +
                                    shifts + "v0 += 0.5 } return v100 }");
  EXPECT_THAT(kernel.on(testing::shared_device("reference")).over(1)().read<float>(),
              ElementsAre(1));
}

}  // namespace
}  // namespace cellwise
