// Times the algorithms beside the standard library, or on an NVIDIA card beside PyTorch, and checks
// every result. Then it measures what a pipeline saves.
// Usage, in the checkout's root: cellwise-algorithms [DEVICE [BITS]]    for 2^BITS floats

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cellwise/cellwise.hpp>
#include <cmath>
#include <complex>
#include <cstdlib>
#include <fstream>
#include <map>
#include <numbers>
#include <numeric>
#include <sstream>

#include "peers/standard.hpp"
#include "support/kernel_timing.hpp"
#include "support/process.hpp"

namespace {

namespace cw = cellwise;
namespace standard = cw::bench::standard;
using Floats = cw::Array<float>;
using Work = std::function<void()>;

constexpr int kBins = 256;
constexpr int kFftSide = 4096;
constexpr int kSteps = 100'000;

struct Settings {
  std::string device = "fastest";
  int bits = 26;
};

using cw::tools::milliseconds;

/// Of five runs, after three in which code is compiled and clocks rise.
double median_milliseconds(const Work& work) {
  std::array<double, 8> times{};
  for (double& time : times) time = milliseconds(work);
  std::sort(times.begin() + 3, times.end());
  return times[5];
}

double resident_megabytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * getpagesize() / 1e6;
}

bool is_close(double actual, double exact) { return std::abs(actual - exact) <= 2e-6 * exact; }

void require(bool right, const std::string& what) {
  if (!right) throw std::runtime_error("a wrong result from " + what);
}

class Benchmark {
 public:
  explicit Benchmark(const Settings& settings)
      : settings_(settings),
        device_(cw::Device::open(settings.device)),
        on_nvidia_(cw::tools::is_nvidia(device_.info())) {
    const auto noise = cw::kernel([] { return cw::random(); }, {.seed = 1});
    array_ = noise.on(device_).over(1 << settings.bits)();
    values_ = array_.read();
    total_ = std::accumulate(values_.begin(), values_.end(), 0.0);
  }

  void run() {
    if (on_nvidia_) time_pytorch();
    fmt::print("{} ({}), 2^{} floats\n{:<12}{:>12}{:>14}{:>8}\n", device_.name(),
               device_.info().model, settings_.bits, "", "ms", on_nvidia_ ? "PyTorch" : "std",
               "ratio");
    sort();
    reductions();
    scans();
    if (on_nvidia_) transform();
    chain();
    long_loop();
  }

 private:
  void time_pytorch() {
    const auto peer = cw::tools::run_process({"python3", "bench/peers/algorithms.py",
                                              std::to_string(values_.size()), std::to_string(kBins),
                                              std::to_string(kFftSide)});
    if (peer.status != 0) throw std::runtime_error("PyTorch failed: " + peer.errors);
    std::istringstream lines(peer.output);
    for (std::string name; lines >> name;) lines >> pytorch_[name];
  }

  /// Of one call in a queue, with one wait at its end.
  double time(const Work& call) const {
    const int queue = on_nvidia_ ? 20 : 1;
    const auto run_queue = [&] {
      for (int i = 0; i < queue; ++i) call();
      device_.finish();
    };
    // A GPU that has been idle takes a while to raise its clocks.
    run_queue();
    for (double spent = 0; on_nvidia_ && spent < 400;) {
      spent += std::min(milliseconds(run_queue), 20.0);  // Any longer, and it may have compiled.
    }
    return median_milliseconds(run_queue) / queue;
  }

  void report(const std::string& name, double peer, const Work& call) const {
    const double ours = time(call);
    fmt::print("{:<12}{:>12.3f}{:>14.3f}{:>8.2f}\n", name, ours, peer, peer / ours);
    std::fflush(stdout);
  }

  /// `on_host` runs at least once, since it gives the expected result.
  void report(const std::string& name, const Work& on_host, const Work& call) const {
    if (!on_nvidia_) return report(name, median_milliseconds(on_host), call);
    on_host();
    report(name, pytorch_.at(name), call);
  }

  void reductions() const {
    report("sum", [&] { standard::sum(values_); }, [&] { cw::sum(array_); });
    require(is_close(cw::sum(array_).read()[0], total_), "sum");
    report("argmin", [&] { standard::argmin(values_); }, [&] { cw::argmin(array_); });
    require(cw::argmin(array_).read()[0] == standard::argmin(values_), "argmin");

    std::vector<int> counts(kBins);
    const auto histogram = [&] { return cw::histogram(array_, kBins, 0, 1); };
    report("histogram", [&] { standard::histogram(values_, counts); }, histogram);
    require(histogram().read() == counts, "histogram");
  }

  void scans() const {
    std::vector<float> out(values_.size());
    report(
        "scan", [&] { standard::inclusive_scan(values_, out); },
        [&] { cw::inclusive_scan(array_); });
    double exact = 0;
    const auto agrees = [&](float sum, float value) { return is_close(sum, exact += value); };
    require(std::ranges::equal(cw::inclusive_scan(array_).map(), values_, agrees), "scan");

    const auto above_half = cw::kernel([](cw::Float x) { return cw::Int(x > 0.5F); });
    std::ranges::fill(out, 0.0F);
    report(
        "compact", [&] { standard::compact(values_, out); },
        [&] { cw::compact(array_, above_half); });
    require(cw::compact(array_, above_half).values.read() == out, "compact");
  }

  /// Of complex numbers, along both axes. A few of the results are checked against their sums.
  void transform() const {
    const auto noise =
        cw::kernel([] { return cw::Float2{cw::random(), cw::random()}; }, {.seed = 2});
    const cw::AnyArray square = noise.on(device_).over({kFftSide, kFftSide})();
    report("fft", pytorch_.at("fft"), [&] { cw::fft(square); });

    const cw::Mapped<float> given = square.map<float>();
    const cw::Mapped<float> got = cw::fft(square).map<float>();
    std::vector<std::complex<double>> roots(kFftSide);
    for (int i = 0; i < kFftSide; ++i)
      roots[i] = std::polar(1.0, -2 * std::numbers::pi * i / kFftSide);
    const auto at = [](const cw::Mapped<float>& numbers, std::size_t y, std::size_t x) {
      return std::complex<double>(numbers[2 * (y * kFftSide + x)],
                                  numbers[2 * (y * kFftSide + x) + 1]);
    };
    for (const auto& [v, u] : {std::pair(1, 2), {1234, 4001}, {4095, 77}}) {
      std::complex<double> exact;
      for (int y = 0; y < kFftSide; ++y) {
        for (int x = 0; x < kFftSide; ++x)
          exact += at(given, y, x) * roots[(v * y + u * x) % kFftSide];
      }
      require(std::abs(at(got, v, u) - exact) < 1e-5 * kFftSide, "fft");
    }
  }

  /// With positions for values, as PyTorch's is. The standard library's takes seconds, and runs
  /// once.
  void sort() const {
    const auto index = cw::kernel([](const cw::Cell& cell) { return cell.x; });
    const cw::Array<int> positions = index.on(device_).over(values_.size())();
    report("sort", on_nvidia_ ? pytorch_.at("sort") : time_stable_sort(),
           [&] { cw::sort(array_, positions); });

    // Pairs that strictly rise, each of them from the input, are the stable order.
    const auto sorted = cw::sort(array_, positions);
    const cw::Mapped<float> keys = sorted.keys.map();
    const cw::Mapped<int> places = sorted.values.map();
    bool right = true;
    for (std::size_t i = 0; i < values_.size(); ++i) {
      right = right && keys[i] == values_.at(places[i]) &&
              (i == 0 || std::pair(keys[i - 1], places[i - 1]) < std::pair(keys[i], places[i]));
    }
    require(right, "sort");
  }

  double time_stable_sort() const {
    std::vector<standard::Entry> entries(values_.size());
    for (int i = 0; i < std::ssize(entries); ++i) entries[i] = {values_[i], i};
    return milliseconds([&] { standard::stable_sort(entries); });
  }

  void chain() const {
    using In = cw::In<float>;
    const auto scale = cw::kernel([](cw::Cell cell, In a, cw::Float by) { return a(cell.x) * by; });
    const auto shift = cw::kernel([](cw::Cell cell, In a) { return a(cell.x) - 1; });
    const auto square = cw::kernel([](cw::Cell cell, In a) { return a(cell.x) * a(cell.x); });
    const auto limit = cw::kernel([](cw::Cell cell, In a) { return cw::min(a(cell.x), 2); });
    const auto root = cw::kernel([](cw::Cell cell, In a) { return cw::sqrt(a(cell.x)); });
    const auto separate = [&](const Floats& a) {
      return cw::sum(root(limit(square(shift(scale(a, 4))))));
    };
    const auto fused = cw::pipeline(separate);
    const double apart = time([&] { separate(array_); });
    const double together = time([&] { fused(array_); });
    fmt::print("five kernels and a sum: {:.3f} ms apart, {:.3f} ms in a pipeline, ratio {:.2f}\n",
               apart, together, apart / together);
    double exact = 0;
    for (const double value : values_) exact += std::min(std::abs(value * 4 - 1), std::sqrt(2.0));
    require(is_close(fused(array_).read()[0], exact), "the pipeline");
  }

  void long_loop() const {
    const auto step = cw::kernel([](cw::Cell cell, cw::In<float> u) { return u(cell.x) + 1; });
    const auto loop = [&](const Floats& u, int steps) { return cw::repeat(steps, u, step); };
    const auto measure = [&](const char* how, const auto& run) {
      const Floats start = device_.zeros(4096);
      run(start, kSteps / 10).wait();
      // A driver keeps the memory of its longest queue so far, so only a leak shows in every run.
      std::array<double, 3> growth{};
      double elapsed = 0;
      for (double& megabytes : growth) {
        const double before = resident_megabytes();
        elapsed = milliseconds(
            [&] { require(run(start, kSteps).read()[0] == static_cast<float>(kSteps), how); });
        megabytes = resident_megabytes() - before;
      }
      fmt::print("{} steps {}: {:.0f} ms, and in three runs resident memory changed by {:.1f} MB\n",
                 kSteps, how, elapsed, fmt::join(growth, ", "));
    };
    measure("of calls", loop);
    measure("in a pipeline", cw::pipeline(loop));
  }

  const Settings& settings_;
  cw::Device device_;
  bool on_nvidia_;
  Floats array_;
  std::vector<float> values_;
  double total_ = 0;
  std::map<std::string, double> pytorch_;
};

}  // namespace

int main(int argc, char** argv) try {
  Settings settings;
  if (argc > 1) settings.device = argv[1];
  if (argc > 2) settings.bits = std::atoi(argv[2]);
  if (argc > 3 || settings.bits < 1 || settings.bits > 28) {
    throw std::runtime_error("give a device, and from 1 to 28 bits for the count of floats");
  }
  Benchmark(settings).run();
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "cellwise-algorithms: {}\n", error.what());
  return 1;
}
