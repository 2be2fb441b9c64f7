#include "support/devices.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <sstream>

#include "wasm/device.hpp"

namespace cellwise::testing {

std::vector<std::string> device_names() {
  if (const char* chosen = std::getenv("CELLWISE_TEST_DEVICES")) {
    std::vector<std::string> names;
    std::istringstream list(chosen);
    for (std::string name; std::getline(list, name, ',');) names.push_back(name);
    return names;
  }
  return {
      "reference",
#ifdef CELLWISE_HAS_CPU
      "cpu",
#endif
#ifdef CELLWISE_HAS_GLES
      "gles31",    "gles30", "gles20",
#endif
#ifdef CELLWISE_HAS_WEBGPU
      "webgpu",
#endif
  };
}

std::vector<std::string> device_names_with_narrow_cpus() {
  std::vector<std::string> names = device_names();
#if defined(CELLWISE_HAS_CPU) && defined(__x86_64__)
  if (std::getenv("CELLWISE_TEST_DEVICES") == nullptr) {
    names.insert(names.end(), {"cpu:avx2", "cpu:sse4"});
  }
#endif
  return names;
}

std::vector<std::string> devices_with_64_bits() {
  std::vector<std::string> names = device_names_with_narrow_cpus();
  std::erase_if(names, [](const auto& name) {
    return name != "reference" && !name.starts_with("cpu") && !name.starts_with("cuda") &&
           !name.starts_with("webgpu") && !name.starts_with("mpi");
  });
  return names;
}

std::vector<std::string> devices_that_scatter() {
  std::vector<std::string> names = device_names_with_narrow_cpus();
  std::erase_if(names, [](const auto& name) {
    return name.starts_with("gles30") || name.starts_with("gles20");
  });
  return names;
}

Device shared_device(const std::string& name) {
  static std::map<std::string, Device> open;
#ifdef CELLWISE_WASM_SERVER
  if (name.starts_with("wasm") && !open.contains(name)) open.emplace(name, open_wasm(name));
#endif
  if (!open.contains(name)) open.emplace(name, Device::open(name));
  return open.at(name);
}

void DeviceTest::SetUp() {
  if (GetParam() == "gles20") holder_.emplace(&held_);
}

void DeviceTest::TearDown() {
  holder_.reset();
  std::string skipped;
  for (int i = 0; i < held_.size(); ++i) {
    const ::testing::TestPartResult& result = held_.GetTestPartResult(i);
    // GoogleTest knows no file for an exception that left the test.
    if (result.skipped() || (result.file_name() == nullptr && is_refusal(result.message()))) {
      skipped = result.message();
    } else if (result.failed()) {
      ADD_FAILURE_AT(result.file_name(), result.line_number()) << result.message();
    }
  }
  if (!skipped.empty()) GTEST_SKIP() << skipped;
}

std::string device_label(const ::testing::TestParamInfo<std::string>& info) {
  std::string label = info.param;
  std::ranges::replace(label, ':', '_');
  std::ranges::replace(label, '+', '_');
  return label;
}

}  // namespace cellwise::testing
