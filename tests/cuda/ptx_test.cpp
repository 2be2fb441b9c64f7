// NVIDIA's assembler must take the PTX that we write. These need no GPU.

#include <regex>

#include "cuda/assembler.hpp"
#include "cuda/products.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace cellwise::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::array kCapabilities{70, 90};

using LanguageCase = ::testing::TestWithParam<std::string>;
INSTANTIATE_TEST_SUITE_P(, LanguageCase, ::testing::ValuesIn([] {
                           std::vector<std::string> names = language::runnable_cases();
                           std::erase_if(names, [](const std::string& name) {
                             return language::cases().at(name).contains("error");
                           });
                           return names;
                         }()),
                         [](const auto& info) {
                           return std::regex_replace(info.param, std::regex("\\W"), "_");
                         });

TEST_P(LanguageCase, Assembles) {
  const auto [kernel, arguments] =
      language::call_of(shared_device("reference"), language::cases().at(GetParam()));
  for (const int capability : kCapabilities)
    expect_to_assemble(ptx_for(capability, kernel, arguments));
}

using BenchmarkSet = ::testing::TestWithParam<std::string>;
INSTANTIATE_TEST_SUITE_P(, BenchmarkSet, ::testing::Values("workloads", "everyday"), device_label);

TEST_P(BenchmarkSet, Assembles) {
  const Device device = shared_device("reference");
  const auto shape_of = [](std::vector<std::int64_t> extents) {
    std::ranges::reverse(extents);
    return Shape(extents);
  };
  const std::string folder = "bench/" + GetParam() + "/";
  const auto set = nlohmann::json::parse(std::ifstream(folder + GetParam() + ".json"));
  for (const auto& [name, spec] : set.items()) {
    SCOPED_TRACE(name);
    const nlohmann::json& sizes = spec["cpu"];
    std::ifstream file(folder + name + ".js");
    JsSource source{.text = {std::istreambuf_iterator<char>(file), {}}};
    if (sizes.contains("constants"))
      source.constants.push_back({"n", sizes["constants"]["n"].get<int>()});
    const AnyKernel kernel = js_kernel(source).on(device).over(shape_of(sizes["size"]));
    std::vector<Argument> arguments;
    for (const std::string& parameter : kernel.parameters()) {
      const bool is_index = spec.contains("indices") && spec["indices"].contains(parameter);
      arguments.emplace_back(device.zeros(shape_of(sizes["args"][parameter]),
                                          {is_index ? Storage::Int32 : Storage::Float32}));
    }
    for (const int capability : kCapabilities)
      expect_to_assemble(ptx_for(capability, kernel, arguments));
  }
}

using ProductPtx = ::testing::TestWithParam<ProductCase>;
INSTANTIATE_TEST_SUITE_P(, ProductPtx, ::testing::ValuesIn(product_cases()),
                         [](const auto& info) { return info.param.name; });

TEST_P(ProductPtx, UsesTheMatrixUnitsThatThereAre) {
  const auto [kernel, arguments] = GetParam().call(shared_device("reference"), Storage::BFloat16,
                                                   "block=16x2 group=4x32 matrix=y launches=1");
  for (const auto& [capability, instruction] :
       {std::pair(80, " mma.sync"), {90, " wgmma.mma_async"}}) {
    const std::string ptx = ptx_for(capability, kernel, arguments);
    EXPECT_NE(ptx.find(instruction), std::string::npos);
    expect_to_assemble(ptx);
  }
}

std::string product_ptx(Storage storage, MathMode math, int capability = 90) {
  const Argument square = shared_device("reference").zeros({1024, 1024}, {storage});
  const AnyKernel kernel =
      js_kernel({.text = "function f(a, b) { let sum = 0; for (let k = 0; k < b.length; k++)"
                         "sum += a[this.thread.y][k] * b[k][this.thread.x]; return sum; }"},
                {.math = math});
  return ptx_for(capability, kernel, std::array{square, square});
}

TEST(Ptx, ProductsOfHalvesTakeMatrixUnitsUnasked) {
  EXPECT_THAT(product_ptx(Storage::BFloat16, MathMode::Default),
              ::testing::AllOf(HasSubstr(".f32.bf16.bf16"), HasSubstr("cp.async.cg")));
  EXPECT_THAT(product_ptx(Storage::Float16, MathMode::Default), HasSubstr(".f32.f16.f16"));
  EXPECT_THAT(product_ptx(Storage::Float32, MathMode::Fast), HasSubstr("wgmma"));
}

TEST(Ptx, Float32StrictSumsAndOldGpusDoNot) {
  EXPECT_THAT(product_ptx(Storage::Float32, MathMode::Default), Not(HasSubstr("mma")));
  EXPECT_THAT(product_ptx(Storage::BFloat16, MathMode::Strict), Not(HasSubstr("mma")));
  const std::string old = product_ptx(Storage::BFloat16, MathMode::Default, 70);
  EXPECT_THAT(old, Not(HasSubstr("mma")));
  expect_to_assemble(old);
}

TEST(Ptx, AnUnknownCapabilityIsRefused) {
  expect_error<DeviceError>([] { product_ptx(Storage::Float32, MathMode::Default, 61); },
                            {"CELLWISE_CUDA_ARCH", "'61'", "70"});
}

}  // namespace
}  // namespace cellwise::testing
