#include "backends/cuda/library.hpp"

#include <fmt/core.h>

#include "backends/gpu/driver_lifetime.hpp"
#include "backends/host/shared_library.hpp"
#include "cellwise/error.hpp"

namespace cellwise::cuda {
namespace {

/// The first that takes version 8.0 of PTX.
constexpr int kLeastVersion = 12'000;

const char* describe(const Library& loaded, Result result) {
  const char* text = nullptr;
  return loaded.GetErrorString(result, &text) == Result::Success ? text : "an unknown error";
}

Library load() {
  const backends::SharedLibrary file(system::Library::Cuda, "CELLWISE_CUDA_LIBRARY",
                                     "install NVIDIA's driver, version 525 or later");
  Library loaded;
  // An old driver lacks some of the other functions, and its age is the better thing to report.
  file.bind("cuDriverGetVersion", loaded.DriverGetVersion);
  loaded.DriverGetVersion(&loaded.version);
  if (loaded.version < kLeastVersion) {
    file.refuse(fmt::format("the driver is for CUDA {}.{}, which is too old", loaded.version / 1000,
                            loaded.version % 1000 / 10));
  }
#define CELLWISE_FUNCTION(name, suffix, parameters) file.bind("cu" #name suffix, loaded.name);
  CELLWISE_CUDA_FUNCTIONS(CELLWISE_FUNCTION)
#undef CELLWISE_FUNCTION

  backends::claim_drivers();
  const Result result = loaded.Init(0);
  if (result == Result::NoDevice) {
    throw DeviceError(
        "NVIDIA's driver finds no GPU; see whether nvidia-smi does, and whether "
        "CUDA_VISIBLE_DEVICES "
        "hides it");
  }
  if (result != Result::Success)
    file.refuse(fmt::format("the driver does not start: {}", describe(loaded, result)));
  return loaded;
}

}  // namespace

const Library& driver() {
  static const Library loaded = load();
  return loaded;
}

void fail(Result result, std::string_view attempt) {
  if (result == Result::OutOfMemory) {
    throw DeviceError(
        fmt::format("out of memory: could not {}; release some arrays or another library's cached "
                    "memory, or use "
                    "the 'cpu' device",
                    attempt));
  }
  throw DeviceError(fmt::format("CUDA could not {}: {}", attempt, describe(driver(), result)));
}

}  // namespace cellwise::cuda
