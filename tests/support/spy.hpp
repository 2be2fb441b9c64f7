#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "runtime/access.hpp"

namespace cellwise::testing {

/// Passes everything on to a real device. A test overrides what it would watch or change.
class Spy : public backends::Backend {
 public:
  explicit Spy(Device device)
      : device_(std::move(device)),
        real_(runtime::Access::backend(device_)),
        claimed_(real_.description()) {}

  /// What the runtime is told about the device.
  backends::Description& claimed() { return claimed_; }
  const backends::Description& description() const override { return claimed_; }

  std::unique_ptr<backends::Buffer> allocate(std::size_t bytes) override {
    return real_.allocate(bytes);
  }
  void upload(backends::Buffer& to, std::span<const std::byte> data) override {
    real_.upload(to, data);
  }
  void upload_numbers(backends::Buffer& to, std::span<const std::byte> data,
                      Storage storage) override {
    real_.upload_numbers(to, data, storage);
  }
  void copy(backends::Buffer& to, backends::Buffer& from, std::size_t bytes) override {
    real_.copy(to, from, bytes);
  }
  std::unique_ptr<backends::Download> download(backends::Buffer& from, std::size_t bytes) override {
    return real_.download(from, bytes);
  }
  std::unique_ptr<backends::Executable> compile(const ir::Function& program) override {
    return real_.compile(program);
  }
  void launch(backends::Executable& executable, const backends::Launch& launch) override {
    real_.launch(executable, launch);
  }
  std::int64_t count_slices(backends::Executable& executable,
                            const backends::Launch& launch) override {
    return real_.count_slices(executable, launch);
  }
  void run_on_cores(int count, const std::function<void(int)>& task) override {
    real_.run_on_cores(count, task);
  }
  void flush() override { real_.flush(); }
  double time(const std::function<void()>& enqueue) override { return real_.time(enqueue); }
  void finish() override { real_.finish(); }

 private:
  Device device_;
  backends::Backend& real_;
  backends::Description claimed_;
};

/// A device that runs on a `Kind` of spy.
template <typename Kind>
struct Spied {
  explicit Spied(const Device& real) : Spied(std::make_unique<Kind>(real)) {}

  Kind& spy;
  Device device;

 private:
  explicit Spied(std::unique_ptr<Kind> made)
      : spy(*made), device(runtime::Access::adopt("spied", std::move(made))) {}
};

}  // namespace cellwise::testing
