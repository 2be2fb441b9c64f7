// What it costs to use a device, apart from the kernels' own work.
// Usage: cellwise-overheads [DEVICE]...    Without any, every device that is available.

#include <fmt/core.h>

#include <algorithm>
#include <cellwise/cellwise.hpp>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/kernel_timing.hpp"
#include "support/process.hpp"
#include "support/scratch_folder.hpp"
#include "support/timing.hpp"

namespace {

namespace cw = cellwise;

constexpr const char* kFirstCallFlag = "--first-call";

using cw::tools::milliseconds;

/// After one run that is not counted.
double median_milliseconds(int runs, const std::function<void()>& work) {
  work();
  return cw::tools::median_milliseconds(work, runs, std::numeric_limits<double>::infinity());
}

void require(bool right, const char* what) {
  if (!right) throw std::runtime_error(fmt::format("a wrong result from {}", what));
}

void row(const char* what, const std::string& figure) { fmt::print("  {:<44}{}\n", what, figure); }

bool has_own_memory(const cw::Device& device) {
  return device.name().starts_with("gles") || device.name().starts_with("webgpu") ||
         device.name().starts_with("cuda");
}

cw::JsKernel make_increment() {
  return cw::js_kernel("function increment(a) { return a[this.thread.x] + 1; }");
}

void small_calls(const cw::Device& device) {
  constexpr int kQueued = 2000;
  const cw::JsKernel increment = make_increment();
  cw::AnyArray cells = device.zeros<float>({16});
  int calls = 0;
  const auto queue = [&](int length) {
    for (int i = 0; i < length; ++i) cells = increment(cells);
    calls += length;
    device.finish();
  };
  const double one = median_milliseconds(201, [&] { queue(1); });
  const double many = median_milliseconds(9, [&] { queue(1 + kQueued); });
  require(cells.read()[15] == static_cast<float>(calls), "small calls");
  row("a call on 16 cells, waited for", fmt::format("{:.2f} us", one * 1000));
  row("one more such call in a queue", fmt::format("{:.2f} us", (many - one) * 1000 / kQueued));
}

void mapping(const cw::Device& device) {
  // Software drivers allow no more than 128 MiB.
  const int mebibytes = device.info().hardware ? 256 : 64;
  const std::size_t bytes = static_cast<std::size_t>(mebibytes) << 20;
  const cw::AnyArray array = device.upload(std::vector<float>(bytes / sizeof(float), 3));
  const auto map = [&] {
    const cw::Mapped<float> view = array.map();
    require(view[view.size() - 1] == 3, "map()");
  };
  device.finish();
  const double first = milliseconds(map);
  const double later = median_milliseconds(9, map);
  const auto rate = [&](double time) { return static_cast<double>(bytes) / time / 1e6; };
  row(fmt::format("map() of {} MiB", mebibytes).c_str(),
      has_own_memory(device)
          ? fmt::format("{:.1f} GB/s (the first time, {:.1f})", rate(later), rate(first))
          : fmt::format("{:.2f} us, with no copy", later * 1000));
}

void changing_shapes(const cw::Device& device) {
  const cw::JsKernel increment = make_increment();
  for (int length = 1; length <= 1000; ++length) {
    require(increment(device.upload(std::vector<float>(length, 1))).read().back() == 2,
            "new shapes");
  }
  row("compilations for 1000 shapes", std::to_string(increment.compilations()));
}

/// From a matrix product's text to its first result, at a size that takes little time to compute.
double first_call_milliseconds(const cw::Device& device, int salt) {
  const int size = cw::tools::is_gpu(device.info()) ? 1024 : 128;
  const cw::AnyArray ones = device.upload(std::vector<float>(size * size, 1), {size, size});
  const std::string text = R"(function product(a, b) {
    let sum = 0;
    for (let k = 0; k < b.length; k++) sum += a[this.thread.y][k] * b[k][this.thread.x];
    return sum + this.constants.salt;
  })";
  device.finish();
  std::optional<cw::JsKernel> product;
  cw::AnyArray result;
  const double time = milliseconds([&] {
    product = cw::js_kernel({.text = text, .constants = {{"salt", salt}}});
    result = (*product)(ones, ones);
    device.finish();
  });
  require(result.read().back() == static_cast<float>(size + salt), "the product");
  return time;
}

void cached_start(const cw::Device& device) {
  // A kernel that neither our cache nor the driver's has seen.
  const std::string salt = std::to_string(std::random_device()() % 10'000'000);
  const auto start = [&] {
    const cw::tools::Finished child = cw::tools::run_process(
        {std::filesystem::read_symlink("/proc/self/exe"), kFirstCallFlag, device.name(), salt});
    if (child.status != 0) throw std::runtime_error(child.errors);
    return std::stod(child.output);
  };
  const double cold = start();
  const double warm = start();
  row("starting a kernel: first process, second",
      fmt::format("{:.1f} ms, {:.1f} ms ({:.1f} times sooner)", cold, warm, cold / warm));
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> names(argv + 1, argv + argc);
  if (names.size() == 3 && names[0] == kFirstCallFlag) {
    fmt::print("{}\n", first_call_milliseconds(cw::Device::open(names[1]), std::stoi(names[2])));
    return 0;
  }
  // The user's own kernel cache stays out of it.
  const cw::tools::ScratchFolder cache;
  setenv("CELLWISE_CACHE_DIR", cache.path().c_str(), 1);
  if (names.empty()) {
    for (const cw::DeviceInfo& info : cw::Device::list()) {
      if (info.available && info.name != "reference") names.push_back(info.name);
    }
  }
  for (const std::string& name : names) {
    const cw::Device device = cw::Device::open(name);
    fmt::print("{}: {}\n", device.name(), device.info().model);
    small_calls(device);
    mapping(device);
    changing_shapes(device);
    cached_start(device);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "cellwise-overheads: %s\n", error.what());
  return 1;
}
