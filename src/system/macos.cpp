#include <crt_externs.h>
#include <pthread.h>
#include <sys/sysctl.h>

#include <cerrno>

#include "system/posix.hpp"
#include "system/system.hpp"

namespace cellwise::system {
namespace {

/// Homebrew's folders are not among those that the loader searches.
#ifdef __aarch64__
constexpr const char* kLlvm = "/opt/homebrew/opt/llvm@19/lib/libLLVM.dylib";
#else
constexpr const char* kLlvm = "/usr/local/opt/llvm@19/lib/libLLVM.dylib";
#endif

/// Gives 0 for a name that this machine lacks. A number of 32 bits fills the lower half.
std::int64_t hardware_number(const char* name) {
  std::int64_t number = 0;
  std::size_t size = sizeof number;
  return sysctlbyname(name, &number, &size, nullptr, 0) == 0 ? number : 0;
}

}  // namespace

bool is_main_thread() { return pthread_main_np() != 0; }

char** variables() { return *_NSGetEnviron(); }

const char* file_of(Library library) {
  switch (library) {
    case Library::Llvm: return kLlvm;
    case Library::Cuda: return "libcuda.dylib";
    case Library::Wgpu: return "@rpath/libwgpu_native.dylib";
    case Library::Egl: return "libEGL.dylib";
    case Library::OpenMpi: return "libmpi.40.dylib";
    case Library::Mpich: return "libmpi.12.dylib";
    case Library::Gles: break;
  }
  return "libGLESv2.dylib";
}

void hush_vulkan() {}

void prefer_huge_pages(std::span<std::byte> /*memory*/) {}

CacheSizes cache_sizes() {
#ifdef __aarch64__
  // Apple's fast cores share their second level, and have no third.
  const std::int64_t cluster = hardware_number("hw.perflevel0.l2cachesize");
  const std::int64_t cores = hardware_number("hw.perflevel0.cpusperl2");
  return {.core = cores > 0 ? cluster / cores : 0, .shared = cluster};
#else
  return {.core = hardware_number("hw.l2cachesize"), .shared = hardware_number("hw.l3cachesize")};
#endif
}

std::optional<std::string> cache_folder() {
  const std::string home = environment("HOME").value_or("");
  return home.empty() ? std::nullopt : std::optional(home + "/Library/Caches");
}

int open_unnamed(const std::filesystem::path& /*folder*/) { return -1; }

bool give_name(int /*unnamed*/, const std::filesystem::path& /*name*/) {
  errno = ENOTSUP;
  return false;
}

}  // namespace cellwise::system
