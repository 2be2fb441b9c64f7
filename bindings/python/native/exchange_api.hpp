#pragma once

// DLPack's C exchange API, through which a library such as PyTorch gives and takes its arrays with
// no Python code. That makes a call on a GPU's tensors several times cheaper.

#include <nanobind/ndarray.h>

#include <memory>

#include "module.hpp"

namespace cellwise::python {

/// Laid out as `DLPackExchangeAPI` of version 1.
class ExchangeApi {
 public:
  /// That of an object's type, or null.
  static const ExchangeApi* of(nb::handle object);

  /// Keeps the object's memory alive. It is null if the library refuses.
  std::shared_ptr<const nb::dlpack::dltensor> take(nb::handle object) const;
  /// One of the library's arrays. `owner` keeps alive all that `tensor` points to.
  nb::object give(const nb::dlpack::dltensor& tensor, std::shared_ptr<const void> owner) const;
  /// The CUDA stream on which the library now queues its work. Null is the default one.
  void* current_stream(int gpu) const;

 private:
  /// `DLManagedTensorVersioned`.
  struct Managed {
    std::uint32_t major_version = 1;
    std::uint32_t minor_version = 0;
    void* context = nullptr;
    void (*release)(Managed*) = nullptr;
    std::uint64_t flags = 0;
    nb::dlpack::dltensor tensor;
  };

  std::uint32_t major_version_;
  [[maybe_unused]] std::uint32_t minor_version_;
  [[maybe_unused]] void* earlier_version_;
  [[maybe_unused]] void* allocate_;
  int (*from_object_)(void* object, Managed** result);
  int (*to_object_)(Managed* tensor, void** result);
  [[maybe_unused]] void* describe_;
  int (*current_stream_)(int device_type, std::int32_t device, void** result);
};

}  // namespace cellwise::python
