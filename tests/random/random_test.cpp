// Random kernels must give the interpreter's bits on every device, under any schedule.

#include <gtest/gtest.h>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "random/settings.hpp"
#include "random/trial.hpp"
#include "runtime/access.hpp"
#include "support/devices.hpp"

namespace cellwise::testing {
namespace {

constexpr std::uint64_t kUsualCount = 40;
/// Mesa is slow to compile shaders.
constexpr std::uint64_t kUsualShaderCount = 21;

struct Case {
  std::string device;
  std::uint64_t seed = 0;
};

void PrintTo(const Case& each, std::ostream* out) {
  *out << "seed " << each.seed << " on " << each.device;
}

std::vector<Case> cases() {
  std::vector<Case> all;
  for (const std::string& device : device_names_with_narrow_cpus()) {
    const bool on_host = !device.starts_with("gles") && !device.starts_with("webgpu");
    const bool draws = device == "gles30" || device == "gles20";
    const std::uint64_t count = setting(
        "CELLWISE_RANDOM_COUNT", on_host ? kUsualCount : kUsualShaderCount / (draws ? 3 : 1));
    const std::uint64_t first = setting("CELLWISE_RANDOM_SEED", all.size());
    for (std::uint64_t i = 0; i < count; ++i) all.push_back({device, first + i});
  }
  return all;
}

std::string label(const ::testing::TestParamInfo<Case>& info) {
  return device_label({info.param.device, 0}) + "_" + std::to_string(info.param.seed);
}

using RandomKernel = ::testing::TestWithParam<Case>;
INSTANTIATE_TEST_SUITE_P(, RandomKernel, ::testing::ValuesIn(cases()), label);

TEST_P(RandomKernel, MatchesTheInterpreter) {
  const Device device = shared_device(GetParam().device);
  const auto steps = static_cast<int>(setting("CELLWISE_RANDOM_SHRINK", 250));
  const ir::Target& target = runtime::Access::backend(device).description().target;
  // Mesa takes up to a minute to compile a long kernel's doubles.
  const bool is_double = target.has_64_bits && !target.emulates_threads && GetParam().seed % 3 == 0;
  const auto report = find_difference(GetParam().seed, device, steps,
                                      is_double ? Precision::Double : Precision::Single);
  EXPECT_FALSE(report.has_value()) << *report;
}

}  // namespace
}  // namespace cellwise::testing
