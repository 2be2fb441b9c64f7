// Kernels within the limits that a driver would get wrong, refuse or stall on, if given them whole.

#include <gmock/gmock.h>

#include <cellwise/cellwise.hpp>
#include <numeric>

#include "support/devices.hpp"
#include "support/text.hpp"

namespace cellwise::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class LargeKernels : public DeviceTest {
 protected:
  /// `v` is the cell's key, and `w` is [2, 1].
  static JsKernel keyed(const std::string& body, const std::string& prologue = "") {
    return js_kernel(prologue + "function k(keys, w) { const v = keys[this.thread.x];" + body +
                     "}");
  }

  static std::vector<float> run_on(const Device& device, const JsKernel& kernel,
                                   const std::vector<int>& keys) {
    return kernel(device.upload(keys), device.upload({2.0F, 1.0F})).read();
  }

  /// The table must be gone from the code that runs.
  static void expect_table(const JsKernel& kernel, const std::vector<int>& keys) {
    EXPECT_EQ(run_on(device(), kernel, keys), run_on(reference(), kernel, keys));
    if (GetParam() == "reference") return;
    const std::array<Argument, 2> arguments{device().upload(keys), device().upload({2.0F, 1.0F})};
    EXPECT_THAT(kernel.listing(Listing::Schedule, arguments), Not(HasSubstr("a local array")));
  }
};
CELLWISE_ON_EVERY_DEVICE(LargeKernels);

TEST_P(LargeKernels, TakeEachBranchOfALongChain) {
  const JsKernel kernel =
      keyed("let s = -1;" + repeat(255, "if (v === {0}) {{ s = w[{0} % 2] * {0}; }} else ") +
            "{ s = -2; } return s");
  EXPECT_THAT(run_on(device(), kernel, {5, 50, 79, 80, 254, 255}),
              ElementsAre(5, 100, 79, 160, 508, -2));
}

TEST_P(LargeKernels, NestAsManyBranchesAsTheLimitSays) {
  const JsKernel kernel =
      keyed("let s = 0;" + repeat(256, "if (v > {0}) {{ const w{0} = w[v % 2];") + "s = 1000;" +
            repeat(256, "s += 1; }}") + "return s");
  EXPECT_THAT(run_on(device(), kernel, {0, 3, 100, 255, 256}), ElementsAre(0, 3, 100, 255, 1256));
}

TEST_P(LargeKernels, NestLoopsAndBranchesThatCarryValues) {
  const JsKernel kernel = keyed("let s = 0;" + repeat(45, R"(
              for (let i{0} = 0; i{0} < (v === {0} ? 3 : w[1]); i{0}++) {{
                const before = s; if (before > 120) break; if (v + 5 >= {0}) {{ s += i{0};)") +
                                repeat(45, "s += before > 0 ? 2 : 1; }} }}") + "return s");
  const std::vector<int> keys{0, 10, 25, 40, 44, 99};
  EXPECT_EQ(run_on(device(), kernel, keys), run_on(reference(), kernel, keys));
}

TEST_P(LargeKernels, ReadAConstantTableFromMemory) {
  const std::vector<int> keys{0, 1, 700, 1023, 1024, -1};
  const std::string table = "const T = [" + repeat(1024, "{0}.5, ") + "];";
  EXPECT_THAT(run_on(device(), keyed("return T[v]", table), keys),
              ElementsAre(0.5, 1.5, 700.5, 1023.5, 0, 0));
  expect_table(keyed("return T[v]", table), keys);
  expect_table(keyed("return T[v] + U[v % 4][v % 5]",
                     table + "const U = [" + repeat(4, "[{0}, 7, 9, {1}, 3], ") + "];"),
               keys);
}

TEST_P(LargeKernels, ShareATableThatAHelperDeclares) {
  const std::string helper =
      "function next(i) { const P = [" + repeat(256, "({0} * 77 + 5) % 256, ") + "]; return P[i] }";
  expect_table(keyed("let s = v; for (let i = 0; i < v; i++) s = next(next(s)); return s", helper),
               {0, 1, 20, 255});
}

TEST_P(LargeKernels, ComputeATableOnce) {
  expect_table(keyed("return CRC[v]", R"(const CRC = (() => {
    const table = new Int32Array(256);
    for (let n = 0; n < 256; n++) {
      let c = n;
      for (let k = 0; k < 8; k++) c = c & 1 ? 0xa001 ^ (c >>> 1) : c >>> 1;
      table[n] = c;
    }
    return table;
  })();)"),
               {0, 1, 128, 255});
}

TEST_P(LargeKernels, SeeTheirOwnChangesToATable) {
  const JsKernel kernel = keyed("const t = [" + repeat(20, "{0}, ") + R"(];
    let s = t[v];
    if (v > 5) t[7] = 100;
    s += t[v];
    for (let i = 0; i < v; i++) { s += t[i]; t[i + 1] = 1; }
    return s)");
  EXPECT_THAT(run_on(device(), kernel, {0, 3, 7}), ElementsAre(0, 8, 113));
}

TEST_P(LargeKernels, HoldALongLocalArray) {
  if (GetParam() == "gles20") GTEST_SKIP() << "It walks the whole array for each access.";
  const JsKernel kernel = keyed(R"(const t = new Float32Array(1600);
    for (let i = 0; i < t.length; i += 2) t[i] = w[0] * i + v;
    return t[v % 1600])");
  std::vector<int> keys(3000);
  std::iota(keys.begin(), keys.end(), 0);
  std::vector<float> expected;
  expected.reserve(keys.size());
  for (const int v : keys) expected.push_back(v % 2 == 0 ? 2.0F * (v % 1600) + v : 0);
  EXPECT_EQ(run_on(device(), kernel, keys), expected);
}

}  // namespace
}  // namespace cellwise::testing
