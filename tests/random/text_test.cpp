// The IR of random kernels, after each pass, reads back as itself. No device is needed.

#include <gtest/gtest.h>

#include "frontend/js/script.hpp"
#include "ir/text/parser.hpp"
#include "ir/text/printer.hpp"
#include "passes/lower.hpp"
#include "random/settings.hpp"
#include "random/specimen.hpp"

namespace cellwise::testing {
namespace {

using RandomText = ::testing::TestWithParam<std::uint64_t>;
INSTANTIATE_TEST_SUITE_P(, RandomText,
                         ::testing::Range<std::uint64_t>(0, setting("CELLWISE_RANDOM_COUNT", 40)));

ir::Target target_for(std::uint64_t seed) {
  using namespace ir::targets;
  constexpr std::array kTargets{cpu(), webgpu(), gles31(), gles30(), gles20()};
  const ir::Target target = kTargets[seed % kTargets.size()];
  return seed % 2 == 0 || target.has_vectors() ? target : on_driver(target, Driver::MesaSoftware);
}

TEST_P(RandomText, ReadsBackAfterEachPass) {
  const ir::Target target = target_for(GetParam());
  Dice dice(GetParam(), {});
  const Dice::Branch branch(dice);
  const Specimen specimen = generate_specimen(dice, !target.has_vectors());
  if (!specimen.javascript.empty()) {
    js::Signature signature{.result = specimen.cell.outputs[0].storage};
    for (const ir::Parameter& each : specimen.cell.parameters)
      signature.arguments.push_back({each});
    const std::string text = print(js::Script({"kernel.js", specimen.javascript}).lower(signature));
    EXPECT_EQ(print(ir::parse(text)), text);
  }

  std::set<std::string> seen;
  const auto check = [&](std::string_view pass, const passes::Unit& unit) {
    const std::string text = print(unit);
    if (!seen.insert(text).second) return;
    EXPECT_EQ(print(passes::parse_unit(text, "random")), text) << "after " << pass;
  };
  const std::string schedule = dice.pick({"", "", "block=8x2 stage=4 unroll=2", "block=4 parts=8"});
  try {
    passes::lower(specimen.cell, passes::Assumptions::exactly(specimen.cell, specimen.uniforms),
                  target, schedule, check);
  } catch (const DeviceError&) {
    EXPECT_TRUE(target.only_floats) << "only that target may refuse a kernel";
  }
  EXPECT_GE(seen.size(), 3U);
}

}  // namespace
}  // namespace cellwise::testing
