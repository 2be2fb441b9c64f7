// The limits of docs/limits.md. Each refusal must come within a cap on memory and processor time.

#include <gmock/gmock.h>

#include <cellwise/cellwise.hpp>
#include <cellwise/io.hpp>

#include "support/caps.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/scratch_folder.hpp"
#include "support/text.hpp"

namespace cellwise::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::ExitedWithCode;

void expect_refusal(const std::function<void()>& work, const std::string& cause) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto capped = [&] {
    cap(RLIMIT_CPU, 20);
    cap_memory(1 << 30);
    exit_by<UserError>(work);
  };
  EXPECT_EXIT(capped(), ExitedWithCode(1), cause);
}

/// The kernel takes the array [1, 2, 3].
std::vector<float> run(const std::string& body, const Device& device = shared_device("reference")) {
  return js_kernel("function (a) {\n" + body + "\n}")(device.upload({1.0F, 2.0F, 3.0F})).read();
}

void expect_refusal(const std::string& body, const std::string& cause) {
  expect_refusal([&] { run(body); }, cause);
}

/// Each helper is `call`, a pattern for calls of the one before.
std::string helpers(int count, const std::string& first, const std::string& call) {
  return "function f0(v) { " + first + " }\n" +
         repeat(count, "function f{1}(v) {{ return " + call + " }}\n") +
         fmt::format("return f{}(a[this.thread.x])", count);
}

TEST(Limits, OfASource) { expect_refusal(std::string(1 << 20, ' '), "more than 1048576 bytes"); }

TEST(Limits, OfNesting) {
  constexpr int kFar = 10'000;
  for (const std::string& body :
       {"return " + repeat(kFar, "(") + "1" + repeat(kFar, ")"),
        "return " + repeat(kFar, "!") + "1", "return a" + repeat(kFar, "[0]"),
        "return " + repeat(kFar, "2 ** ") + "1",
        "const " + repeat(kFar, "[") + repeat(kFar, "]") + " = a", repeat(kFar, "if (a[0]) ") + ";",
        repeat(kFar, "v => ") + "1"}) {
    expect_refusal(body, "nested more than 256");
  }
  expect_refusal("const o0 = [1];" + repeat(kFar, "const o{1} = {{ inner: o{0} }};") +
                     "let v = o10000; v = v; return 1",
                 "objects that hold each other");
}

TEST(Limits, OfNestingCountEachLevelOnce) {
  const std::string sum = "return " + repeat(250, "1 + (") + "a[this.thread.x]" + repeat(250, ")");
  const auto inside = [&](int levels) {
    return repeat(levels, "if (a[0]) {{") + sum + repeat(levels, "}}");
  };
  EXPECT_THAT(run(inside(256)), ElementsAre(251, 252, 253));
  expect_refusal(inside(257), "nested more than 256");
}

TEST(Limits, OfInlining) {
  expect_refusal(helpers(1000, "return v", "f{0}(v)"),
                 "inlined, the kernel is nested more than 640");
  expect_refusal(helpers(50, "return v", "f{0}(v) + f{0}(v)"), "more than 500000 operations");
}

TEST(Limits, OfTypesThatSpreadAgainstALoop) {
  expect_refusal(repeat(41, "let v{0} = 0;") + "for (let i = 0; i < a[0]; i++) {" +
                     repeat(40, "v{0} = v{1};") + "v40 = a[i] > 0 } return v0 + 0.5",
                 "take their types from each other");
}

TEST(Limits, OfInstructions) {
  const auto list_shader = [] {
    const std::string sines = "return " + repeat(10, "Math.sin(") + "v" + repeat(10, ")");
    const Argument a = shared_device("reference").zeros(3);
    js_kernel("a => {" + helpers(12, sines, "f{0}(f{0}(v))") + "}").listing(Listing::Wgsl, {&a, 1});
  };
  expect_refusal(list_shader, "more than 2000000 instructions");
}

TEST(Limits, OfLocalArrays) {
  expect_refusal("return new Array(1e9)[0]", "holds at most 16384");
  expect_refusal(helpers(10, "const t = new Array(16384); t[v] = v; return t[1]", "f{0}(f{0}(v))"),
                 "in all, and the limit is 262144");
  expect_refusal([] { kernel([](Cell cell) { return Local<float, 1 << 30>()[cell.x]; }); },
                 "holds at most 16384");
}

void nest(Int& n, int depth) {
  if (depth > 0) if_(n < depth, [&] { nest(++n, depth - 1); });
}

void chain(Branch&& branch, Int& n, int count) {
  if (count > 0) chain(std::move(branch).else_if(n < 0, [&] { ++n; }), n, count - 1);
}

TEST(Limits, OfATrace) {
  const auto tracing = [](const std::function<void(Int&)>& body) {
    return [=] { kernel([&](Int n) { return body(n), n; }); };
  };
  expect_refusal(tracing([](Int& n) {
                   while (true) n += 1;
                 }),
                 "limits_test.cpp.*more than 1000000 steps");
  expect_refusal(tracing([](Int&) {
                   while (true) return_(0);
                 }),
                 "more than 1000000 steps");
  expect_refusal(tracing([](Int& n) { nest(n, 1000); }), "nested more than 512");
  expect_refusal(tracing([](Int& n) { chain(if_(n < 0, [] {}), n, 1000); }),
                 "nested more than 512");
}

TEST(Limits, OfAnImage) {
  const tools::ScratchFolder folder;
  const std::string path = folder.path() + "/picture.jpg";
  io::save(path, shared_device("reference").zeros({8, 8}));
  std::string bytes = tools::read_file(path);
  // The frame's header gives the height and the width: here 20,000 each.
  bytes.replace(bytes.find("\xff\xc0") + 5, 4, "\x4e\x20\x4e\x20");
  tools::write_file(path, bytes);
  expect_refusal([&] { io::load(shared_device("reference"), path); },
                 "20000 x 20000 pixels is too large");
}

using LongKernels = DeviceTest;
CELLWISE_ON_EVERY_DEVICE(LongKernels);

TEST_P(LongKernels, KeepValuesAcrossManyExits) {
  const std::string body =
      "const v0 = a[this.thread.x];" +
      repeat(40, "const v{1} = v{0} + 1; if (v{1} * v0 === 60) return -v{1};") +
      "return v0 + v20 + v40";
  EXPECT_THAT(run(body, device()), ElementsAre(63, -30, -20));
  EXPECT_THAT(
      run("let s = 0; for (let i = 0; i < 30; i++) { const twice = 2 * i;" +
              repeat(20, "if (i === {0} * a[this.thread.x]) continue; s += twice / 2 - i + 1;") +
              "} return s",
          device()),
      ElementsAre(390, 405, 445));
}

TEST(LongKernel, RunsOnTheHost) {
  for (const std::string& name : device_names()) {
    if (name != "cpu" && name != "reference") continue;
    const Device device = shared_device(name);
    EXPECT_THAT(run("return 0" + repeat(5000, " + a[this.thread.x]"), device),
                ElementsAre(5000, 10'000, 15'000));
    EXPECT_THAT(run("let s = a[this.thread.x];" +
                        repeat(4000, "if (s === 2 * {1}) return -s; s += 1.5;") + "return s",
                    device),
                ElementsAre(6001, -2, -6));
    EXPECT_THAT(
        run(repeat(200, "if (a[this.thread.x] > 200 - {0}) return {0}; else ") + "return -1",
            device),
        ElementsAre(-1, 199, 198));
    EXPECT_THAT(
        run("let n = 0;" + repeat(60, "for (let i = 0; i < 1; i++) ") + "n++; return n", device),
        ElementsAre(1, 1, 1));
  }
}

}  // namespace
}  // namespace cellwise::testing
