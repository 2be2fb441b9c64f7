// These run where CELLWISE_TEST_DEVICES names a `cuda` device.

#include <cellwise/cellwise.hpp>
#include <cellwise/cuda.hpp>
#include <cmath>
#include <numeric>

#include "backends/cuda/context.hpp"
#include "backends/cuda/cuda_backend.hpp"
#include "backends/host/shared_library.hpp"
#include "cuda/products.hpp"
#include "runtime/access.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace cellwise::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

std::vector<std::string> cuda_devices() {
  std::vector<std::string> names = device_names();
  std::erase_if(names, [](const std::string& name) { return !name.starts_with("cuda"); });
  return names;
}

using OnGpu = DeviceTest;
INSTANTIATE_TEST_SUITE_P(, OnGpu, ::testing::ValuesIn(cuda_devices()), device_label);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(OnGpu);

using MatrixUnits = ::testing::TestWithParam<std::tuple<std::string, ProductCase>>;
INSTANTIATE_TEST_SUITE_P(, MatrixUnits,
                         ::testing::Combine(::testing::ValuesIn(cuda_devices()),
                                            ::testing::ValuesIn(product_cases())),
                         [](const auto& info) {
                           return std::get<1>(info.param).name + std::to_string(info.index);
                         });
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(MatrixUnits);

TEST_P(MatrixUnits, AgreeWithStrictLoopsOnFloat32) {
  const Device device = shared_device(std::get<0>(GetParam()));
  const ProductCase& product = std::get<1>(GetParam());
  const auto run = [&](Storage storage, const char* schedule, MathMode math) {
    const auto [kernel, arguments] = product.call(device, storage, schedule);
    return kernel.also({.math = math}).call(arguments)[0].read<float>();
  };
  const std::vector<float> wanted = run(Storage::Float32, "launches=1", MathMode::Strict);
  const double allowed = product.tolerance * std::ranges::max(wanted);
  for (const Storage half : {Storage::BFloat16, Storage::Float16}) {
    for (const char* schedule : {"", "block=16x2 group=4x32 matrix=y launches=1",
                                 "block=64x2 group=4x64 matrix=y launches=1"}) {
      const std::vector<float> got = run(half, schedule, product.math);
      const auto wrong = std::ranges::mismatch(
          got, wanted, [&](float a, float b) { return std::abs(a - b) <= allowed; });
      EXPECT_EQ(wrong.in1, got.end())
          << name_of(half) << ", '" << schedule << "': cell " << wrong.in1 - got.begin() << " is "
          << *wrong.in1 << ", not " << *wrong.in2;
    }
  }
}

const auto& incremented() {
  static const auto step = kernel([](Cell cell, In<float> a, Float by) { return a(cell.x) + by; });
  return step;
}

TEST_P(OnGpu, TheFastestDeviceIsCudaAndAutoStillRunsShaders) {
  EXPECT_EQ(Device::open("fastest").name(), "cuda");
  if (Device::list().front().hardware) {
    EXPECT_EQ(Device::open().name(), "webgpu");
  }
}

TEST_P(OnGpu, APipelineThatComesAgainIsAGraph) {
  const auto rotated =
      kernel([](Cell cell, In<float> a, Float by) { return a((cell.x * cell.x + 1) % 1000) + by; });
  const auto steps = [&](const Array<float>& start, float by) {
    return repeat(300, start, [&](const Array<float>& a) { return rotated(a, by); });
  };
  const auto recorded = pipeline(steps);
  backends::Backend& backend = runtime::Access::backend(device());
  const int before = backends::count_graph_launches(backend);
  std::vector<Array<float>> results;
  results.reserve(5);
  for (int i = 0; i < 5; ++i) {
    results.push_back(recorded(device().upload(std::vector(1000, 1.0F * i)), 0.5F * i));
  }
  for (int i = 0; i < 5; ++i) EXPECT_THAT(results[i].read(), Each(151.0F * i));
  EXPECT_GE(backends::count_graph_launches(backend), before + 3);
}

TEST_P(OnGpu, MemoryIsBorrowedAtAnyAddress) {
  std::vector<float> ramp(1001);
  std::iota(ramp.begin(), ramp.end(), 0.0F);
  const auto kept = std::make_shared<AnyArray>(device().upload(ramp));
  const auto* address = static_cast<const float*>(cuda::address_of(*kept));
  for (const int skipped : {0, 1, 2, 4}) {
    const Array<float> view = cuda::borrow(device(), address + skipped, 996, {}, kept);
    EXPECT_EQ(cuda::address_of(view), address + skipped);
    EXPECT_EQ(incremented()(view, 1).read()[995], 996 + skipped);
    EXPECT_EQ(inclusive_scan(view).read()[1], 2 * skipped + 1);
  }
  device().finish();
  EXPECT_EQ(kept.use_count(), 1);

  expect_error<ArgumentError>([&] { cuda::borrow(device(), ramp.data(), 4, {}); },
                              {"not in the memory"});
  expect_error<ArgumentError>([&] { cuda::borrow(reference(), address, 4, {}); }, {"'reference'"});
  expect_error<ArgumentError>([&] { cuda::address_of(kept->sliced(0, 0, 9, 2)); },
                              {"materialized"});
}

TEST_P(OnGpu, AnAdoptedStreamTakesItsWorkInOrder) {
  const cuda::Current current(cuda::Context::primary(cuda::ordinal_of(device())));
  const backends::SharedLibrary file(system::Library::Cuda, "CELLWISE_CUDA_LIBRARY", "");
  int (*create)(cuda::Stream*, unsigned) = nullptr;
  file.bind("cuStreamCreate", create);
  constexpr unsigned kNonBlocking = 1;
  cuda::Stream stream = nullptr;
  ASSERT_EQ(create(&stream, kNonBlocking), 0);
  const Device adopted = cuda::adopt(stream);
  EXPECT_EQ(cuda::stream_of(adopted), stream);

  constexpr int kCells = 1 << 26;
  incremented()(adopted.zeros(kCells), 1);
  Array<float> slow = device().zeros(kCells);
  for (int i = 0; i < 200; ++i) slow = incremented()(slow, 1);
  cuda::wait_for(stream, device());
  const Array<float> seen = cuda::borrow(adopted, cuda::address_of(slow), kCells, {});
  EXPECT_THAT(incremented()(seen, 1).sliced(0, kCells - 2, kCells).read(), ElementsAre(201, 201));
}

TEST_P(OnGpu, AClampedIntegerIsComparedRightly) {
  const auto is_top = kernel([](Cell cell, In<int> a) {
    return Int(max(min(a[cell.x], 1), 0) == 1) + 2 * Int(max(min(a[cell.x], 5), 0) == a[cell.x]);
  });
  EXPECT_THAT(is_top(device().upload({-3, 0, 1, 5, 9})).read(), ElementsAre(0, 2, 3, 3, 1));
}

TEST_P(OnGpu, ANarrowNegativeIntegerIsLargeWhenUnsigned) {
  const auto widen = kernel([](Cell cell, In<std::int16_t> a) { return Float(Uint(a[cell.x])); });
  const Array<std::int16_t> a = device().upload(std::vector<std::int16_t>(64, -1024));
  EXPECT_THAT(widen.also({.schedule = "block=4x1 run=4"})(a).read(), Each(0x1p32F - 1024));
}

TEST_P(OnGpu, ALoopRunsDownToANegatedBound) {
  const JsKernel count = js_kernel(
      "(n) => { let v = 0; for (let i = 0; i > -n; i--) v = Math.min(v + 1, 128); return v; }",
      {.math = MathMode::Strict});
  // The later calls get a variant that knows nothing of n.
  for (const int n : {1, -5, 2'000'000, -2'000'000'000, 2, 3, 4, 9})
    EXPECT_THAT(count.on(device()).over(1)(n).read<float>(), ElementsAre(std::clamp(n, 0, 128)));
}

TEST_P(OnGpu, TheManualsExample) {
  namespace cw = cellwise;
  const Array<float> ones = device().upload(std::vector(1000, 1.0F));
  const cw::cuda::Stream stream = cuda::stream_of(device());
  const void* address = cuda::address_of(ones);
  const auto reached_by = [](const Device& on, const void* at) {
    return Array<float>(cuda::borrow(on, at, 1000, {})).read();
  };
#include "manual/cuda/your-own-cuda-code.inc"
  EXPECT_EQ(reached_by(device, result).back(), 1000);
}

TEST_P(OnGpu, WritingLeavesOtherCopiesAlone) {
  const Array<float> before = device().upload({1.0F, 2.0F});
  Array<float> after = before;
  const auto address = std::bit_cast<cuda::Address>(cuda::writable_address_of(after));
  const cuda::Current current(cuda::Context::primary(cuda::ordinal_of(device())));
  cuda::check(cuda::driver().MemsetD8Async(address, 0, 4, cuda::stream_of(device())), "clear");
  EXPECT_THAT(after.read(), ElementsAre(0, 2));
  EXPECT_THAT(before.read(), ElementsAre(1, 2));
}

TEST_P(OnGpu, AnArrayMayPassTwoBillionNumbers) {
  const auto pattern =
      js_kernel({.text = "function f() { return (this.thread.x + this.thread.y) % 3; }",
                 .result = Storage::Uint8});
  const AnyArray bytes = pattern.on(device()).over({50'000, 60'000})();
  EXPECT_THAT(sum(bytes, {}, Storage::Int64).read<std::int64_t>(), ElementsAre(3'000'000'000));
  EXPECT_THAT(bytes.indexed(0, 49'999).sliced(0, 59'997, 60'000).read<std::uint8_t>(),
              ElementsAre(1, 2, 0));
}

TEST_P(OnGpu, RunningOutOfMemoryNamesTheRemedyAndIsSurvived) {
  expect_error<DeviceError>([] { device().zeros<double>({1 << 20, 1 << 17}); },
                            {"out of memory", "1099511627776 bytes", "release"});
  EXPECT_THAT(incremented()(device().upload({1.0F}), 1).read(), ElementsAre(2));
}

}  // namespace
}  // namespace cellwise::testing
