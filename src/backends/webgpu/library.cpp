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
  constexpr const char* kName = "libwgpu_native.so";
  const char* chosen = std::getenv("CELLWISE_WGPU_LIBRARY");
  if (chosen != nullptr && *chosen != '\0') return dlopen(chosen, RTLD_NOW);
  // An adopted device must meet the very library that made it.
  if (void* applications = dlopen(kName, RTLD_NOW | RTLD_NOLOAD)) return applications;
  if (void* built_with = dlopen(CELLWISE_BUILT_WITH_WGPU, RTLD_NOW)) return built_with;
  return dlopen(kName, RTLD_NOW);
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
