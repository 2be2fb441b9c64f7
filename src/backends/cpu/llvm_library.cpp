#include "backends/cpu/llvm_library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <llvm/Config/llvm-config.h>

#include "cellwise/error.hpp"

#define CELLWISE_QUOTE(name) #name
#define CELLWISE_NAME_OF(macro) CELLWISE_QUOTE(macro)

namespace cellwise::backends {
namespace {

LlvmLibrary load() {
  const auto require = [](void* found) {
    if (found != nullptr) return found;
    throw DeviceError(
        fmt::format("{}; install LLVM 19 (on Debian, the package libllvm19)", dlerror()));
  };
  void* handle = require(dlopen("libLLVM.so.19.1", RTLD_LAZY | RTLD_LOCAL));

  LlvmLibrary library{};
#define CELLWISE_BIND(name) \
  library.name = reinterpret_cast<decltype(library.name)>(require(dlsym(handle, "LLVM" #name)));
  CELLWISE_LLVM_FUNCTIONS(CELLWISE_BIND)
#undef CELLWISE_BIND

  for (const char* initialize :
       {CELLWISE_NAME_OF(LLVM_NATIVE_TARGETINFO), CELLWISE_NAME_OF(LLVM_NATIVE_TARGET),
        CELLWISE_NAME_OF(LLVM_NATIVE_TARGETMC), CELLWISE_NAME_OF(LLVM_NATIVE_ASMPRINTER)}) {
    reinterpret_cast<void (*)()>(require(dlsym(handle, initialize)))();
  }
  return library;
}

}  // namespace

const LlvmLibrary& llvm() {
  static const LlvmLibrary library = load();
  return library;
}

}  // namespace cellwise::backends
