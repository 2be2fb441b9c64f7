#include "backends/webgpu/library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>

#include "cellwise/error.hpp"

namespace cellwise::webgpu {
namespace {

[[noreturn]] void throw_load_error() {
  throw DeviceError(fmt::format(
      "{}; install wgpu-native 27 (conda-forge has it), and set CELLWISE_WGPU_LIBRARY to its path",
      dlerror()));
}

void* open_library() {
  const char* chosen = std::getenv("CELLWISE_WGPU_LIBRARY");
  // Opening by name finds the copy that the program links, which an adopted device needs. Failing
  // that, it finds the copy on our run path.
  return dlopen(chosen != nullptr && *chosen != '\0' ? chosen : "libwgpu_native.so", RTLD_NOW);
}

template <typename Function>
void resolve(void* handle, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(handle, name));
  if (function == nullptr) throw_load_error();
}

Library load() {
  void* handle = open_library();
  if (handle == nullptr) throw_load_error();
  Library library;
#define CELLWISE_FUNCTION(name) resolve(handle, "wgpu" #name, library.name);
#define CELLWISE_OBJECT(name) CELLWISE_FUNCTION(name##Release)
  CELLWISE_WGPU_FUNCTIONS(CELLWISE_FUNCTION)
  CELLWISE_WGPU_OBJECTS(CELLWISE_OBJECT)
  return library;
}

}  // namespace

const Library& wgpu() {
  static const Library library = load();
  return library;
}

}  // namespace cellwise::webgpu
