// What threads share, and what outlives what. CI also runs these under ThreadSanitizer.

#include <gmock/gmock.h>

#include <cellwise/cellwise.hpp>
#include <future>
#include <numeric>
#include <thread>

#include "support/devices.hpp"
#include "support/spy.hpp"

namespace cellwise::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using Floats = std::vector<float>;

constexpr int kThreads = 8;

/// Not a std::latch: where there is no futex, as on Windows, that of GCC 12.2 can miss its signal.
class Gate {
 public:
  void open() { opener_.set_value(); }
  void wait() const { opened_.wait(); }

 private:
  std::promise<void> opener_;
  std::shared_future<void> opened_ = opener_.get_future();
};

/// Gives each thread its number, from 1, once all have started.
void on_threads(const std::function<void(int)>& work) {
  Gate start;
  std::atomic<int> arrived = 0;
  std::vector<std::jthread> threads;
  for (int id = 1; id <= kThreads; ++id) {
    threads.emplace_back([&, id] {
      if (++arrived == kThreads) start.open();
      start.wait();
      EXPECT_NO_THROW(work(id));
    });
  }
}

auto scale_kernel() {
  return kernel([](Cell cell, In<float> a, Int factor) { return a[cell.x] * factor; });
}

/// These come first, while no other test holds a device open.
using Lifetimes = ::testing::TestWithParam<std::string>;
CELLWISE_ON_EVERY_DEVICE(Lifetimes);

TEST_P(Lifetimes, ArraysAndReadsOutliveTheirDeviceAndKernel) {
  const auto compute = [] {
    return scale_kernel()(Device::open(GetParam()).upload({1.0F, 2.0F}), 2);
  };
  EXPECT_THAT(scale_kernel()(compute(), 3).read(), ElementsAre(6, 12));
  {
    const Pending<float> pending = compute().read_async();
    EXPECT_THAT(pending.get(), ElementsAre(2, 4));
  }
  const Mapped<float> view = compute().map();
  EXPECT_THAT(view, ElementsAre(2, 4));
}

TEST_P(Lifetimes, AKernelOutlivesDevicesThatThreadsOpenAndClose) {
  const auto scale = scale_kernel();
  for (int round = 0; round < 2; ++round) {
    on_threads([&](int id) {
      EXPECT_THAT(scale(Device::open(GetParam()).upload({1.5F}), id).read(), ElementsAre(1.5 * id));
    });
  }
}

using Threads = DeviceTest;
CELLWISE_ON_EVERY_DEVICE(Threads);

TEST_P(Threads, ShareAKernelAndAnArrayThatEachWritesTo) {
  const auto scale = scale_kernel().with({.checked = true});
  const Device shared = device();
  const Array<float> ones = shared.upload(Floats(64, 1));
  on_threads([&](int id) {
    for (int size = 1; size <= 20; ++size) {
      Array<float> mine = ones;
      scale.into(mine, {{0}, {size}})(shared.upload(Floats(size, 2)), id);
      const Floats values = mine.read();
      EXPECT_EQ(std::reduce(values.begin(), values.end()), 2 * id * size + 64 - size);
    }
  });
  EXPECT_THAT(ones.read(), Each(1));
}

TEST_P(Threads, ShareAScriptAPipelineAndTheAlgorithms) {
  const JsKernel add = js_kernel("(a, k) => a[this.thread.x] + k");
  const auto total = pipeline([&](const Array<float>& a, float k) { return sum(add(a, k)); });
  const Array<float> many = device().upload(Floats(1 << 18, 1));
  const Array<float> few = device().upload(Floats(4, 1));
  on_threads([&](int id) {
    EXPECT_THAT(add(many, id + 0.5).map()[id << 14], id + 1.5);
    EXPECT_THAT(total(few, id % 2).read(), ElementsAre(4 + 4 * (id % 2)));
  });
}

TEST_P(Threads, ShareAPendingReadAndAFault) {
  const Array<float> a = device().upload({1.0F, 2.0F});
  const Pending<float> pending = scale_kernel()(a, 3).read_async();
  const Array<float> faulty = scale_kernel().with({.checked = true}).over(3)(a, 1);
  on_threads([&](int id) {
    EXPECT_THAT(pending.get(), ElementsAre(3, 6));
    EXPECT_THROW(scale_kernel()(faulty, id).read(), KernelFault);
  });
}

using Cancelling = DeviceTest;
CELLWISE_ON_EVERY_DEVICE(Cancelling);

TEST_P(Cancelling, RefusesLaterCalls) {
  std::stop_source source;
  const auto scale = scale_kernel().with({.stop = source.get_token()});
  const Array<float> a = device().upload({1.0F, 2.0F});
  EXPECT_THAT(scale(a, 2).read(), ElementsAre(2, 4));
  source.request_stop();
  EXPECT_THROW(scale(a, 2), Cancelled);
  EXPECT_THAT(scale.with({})(a, 2).read(), ElementsAre(2, 4));
}

TEST(Cancel, EndsARunningKernelAndChangesNoArray) {
  // Both return at once in the first cells, and for `n` of 0.
  for (const char* endless :
       {"n => { let s = this.thread.x > 600 ? n : 0; while (s > 0) s = s / 2 + 1; return s }",
        "n => { let s = 0; if (this.thread.x > 600) for (let i = 0; i < n; i++) for (let k = 0; k "
        "< n; k++) s = s / 2 + 1; return s }"}) {
    for (const std::string& name : device_names()) {
      if (name != "cpu" && name != "reference") continue;
      std::stop_source source;
      const JsKernel spin = js_kernel(endless, {.stop = source.get_token()});
      const Device device = shared_device(name);
      Array<float> target = device.upload(Floats(4096, 7));
      auto running = std::async(std::launch::async, [&] { spin.into(target)(1 << 30); });
      while (spin.compilations() == 0) std::this_thread::yield();
      EXPECT_EQ(running.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
      source.request_stop();
      EXPECT_THROW(running.get(), Cancelled);
      EXPECT_THAT(target.read(), Each(7));
      EXPECT_THAT(spin.with({}).into(target)(0).read(), Each(0));
    }
  }
}

TEST(Cancel, ReachesAKernelThatAPipelineCouldFuse) {
  std::stop_source source;
  const JsKernel first = js_kernel("a => a[this.thread.x] + 1", {.stop = source.get_token()});
  const JsKernel second = js_kernel("a => a[this.thread.x] * 2");
  const auto both = pipeline([&](const Array<float>& a) { return second(first(a)); });
  const Array<float> ones = shared_device("reference").upload(Floats(4, 1));
  EXPECT_THAT(both(ones).read(), Each(4));
  source.request_stop();
  EXPECT_THROW(both(ones), Cancelled);
}

/// Holds each compilation after the first until it is released.
class SlowCompiler final : public Spy {
 public:
  using Spy::Spy;

  std::unique_ptr<backends::Executable> compile(const ir::Function& program) override {
    if (compilations_++ == 1) {
      started.open();
      released.wait();
    }
    return Spy::compile(program);
  }

  Gate started;
  Gate released;

 private:
  std::atomic<int> compilations_ = 0;
};

TEST(Compiling, DoesNotHoldUpACallWhoseVariantIsReady) {
  Spied<SlowCompiler> slow(Device::open("reference"));
  const auto scale = scale_kernel();
  const auto ready = slow.device.upload({1.0F, 2.0F});
  EXPECT_THAT(scale(ready, 2).read(), ElementsAre(2, 4));

  auto other = std::async(std::launch::async,
                          [&] { return scale(slow.device.upload({1.0F, 2.0F, 3.0F}), 2).read(); });
  slow.spy.started.wait();
  auto again = std::async(std::launch::async, [&] { return scale(ready, 2).read(); });
  // The time only bounds a test that would otherwise hang.
  EXPECT_EQ(again.wait_for(std::chrono::seconds(60)), std::future_status::ready);
  slow.spy.released.open();
  EXPECT_THAT(again.get(), ElementsAre(2, 4));
  EXPECT_THAT(other.get(), ElementsAre(2, 4, 6));
}

/// Does what another thread might during a compilation, and computes nothing.
class Meddler : public Spy {
 public:
  using Spy::Spy;

  std::unique_ptr<backends::Executable> compile(const ir::Function& program) override {
    if (meanwhile) std::exchange(meanwhile, nullptr)();
    return Spy::compile(program);
  }
  void launch(backends::Executable& /*executable*/, const backends::Launch& /*launch*/) override {}

  std::function<void()> meanwhile;
};

TEST(Compiling, KeepsAVariantForSizesThatOtherCallsHavePushedOutMeanwhile) {
  Spied<Meddler> meddled(Device::open("reference"));
  const auto count = cellwise::kernel([](Cell cell) { return cell.x; }).on(meddled.device);
  const auto call_many_sizes = [&] {
    for (int size = 10; size < 90; ++size) count.over(size)();
  };
  constexpr int kLarge = 6'000'000;
  call_many_sizes();
  count.over(kLarge - 1)();
  count.over(kLarge)();
  const int general = count.compilations();
  meddled.spy.meanwhile = call_many_sizes;
  for (int call = 0; call < 20; ++call) count.over(kLarge)();
  EXPECT_EQ(count.compilations(), general + 1);
}

}  // namespace
}  // namespace cellwise::testing
