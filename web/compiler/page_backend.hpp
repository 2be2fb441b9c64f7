#pragma once

#include <napi.h>

#include "backends/backend.hpp"

namespace cellwise::web {

/// Hands launch plans to a driver in JavaScript: a `Port` of src/port.js.
class PageBackend final : public backends::Backend {
 public:
  explicit PageBackend(Napi::Object port);

  /// Takes the port's limits anew, since WebGPU tells them late. Nothing may have been compiled.
  void describe();
  /// The `Memory` that stands for the buffer in JavaScript.
  static Napi::Object memory_of(const backends::Buffer& buffer);

  const backends::Description& description() const override { return description_; }
  std::unique_ptr<backends::Buffer> allocate(std::size_t bytes) override;
  void upload(backends::Buffer& to, std::span<const std::byte> data) override;
  void upload_numbers(backends::Buffer& to, std::span<const std::byte> data,
                      Storage storage) override;
  void copy(backends::Buffer& to, backends::Buffer& from, std::size_t bytes) override;
  std::unique_ptr<backends::Download> download(backends::Buffer& from, std::size_t bytes) override;
  std::unique_ptr<backends::Executable> compile(const ir::Function& program) override;
  void launch(backends::Executable& executable, const backends::Launch& launch) override;
  std::int64_t count_slices(backends::Executable& executable,
                            const backends::Launch& launch) override;
  void flush() override;
  double time(const std::function<void()>& enqueue) override;
  void finish() override {}

 private:
  Napi::Value call(const char* method, std::initializer_list<napi_value> arguments) const;
  Napi::Value number(std::size_t count) const;

  Napi::ObjectReference port_;
  backends::Description description_;
};

}  // namespace cellwise::web
