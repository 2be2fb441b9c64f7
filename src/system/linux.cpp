#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdarg>
#include <cstring>
#include <fstream>

#include "system/posix.hpp"
#include "system/system.hpp"

namespace cellwise::system {
namespace {

/// The kernel lists the caches of each core, with sizes such as `512K`.
std::int64_t listed_cache_bytes(int level) {
  for (int index = 0;; ++index) {
    const std::string cache = "/sys/devices/system/cpu/cpu0/cache/index" + std::to_string(index);
    int listed_level = 0;
    std::int64_t kilobytes = 0;
    if (!(std::ifstream(cache + "/level") >> listed_level)) return 0;
    if (listed_level == level && std::ifstream(cache + "/size") >> kilobytes)
      return kilobytes * 1024;
  }
}

/// glibc asks an x86 processor itself, but an ARM processor tells only the kernel.
std::int64_t cache_bytes(int name, int level) {
  const std::int64_t told = sysconf(name);
  return told > 0 ? told : listed_cache_bytes(level);
}

}  // namespace

bool is_main_thread() { return gettid() == getpid(); }

char** variables() { return environ; }

const char* file_of(Library library) {
  switch (library) {
    case Library::Llvm: return "libLLVM.so.19.1";
    case Library::Cuda: return "libcuda.so.1";
    case Library::Wgpu: return "libwgpu_native.so";
    case Library::Egl: return "libEGL.so.1";
    case Library::OpenMpi: return "libmpi.so.40";
    case Library::Mpich: return "libmpich.so.12";
    case Library::Gles: break;
  }
  return "libGLESv2.so.2";
}

/// Outside a login session, Mesa's layer for ordering adapters tries to reach Wayland, whose
/// library prints an error about it. No Wayland client runs there, so nobody else's handler is
/// displaced.
void hush_vulkan() {
  if (environment("XDG_RUNTIME_DIR") || environment("WAYLAND_DISPLAY")) return;
  void* const wayland = load_library("libwayland-client.so.0");
  if (wayland == nullptr) return;
  using Handler = void (*)(const char*, va_list);
  const auto set_handler =
      reinterpret_cast<void (*)(Handler)>(find_symbol(wayland, "wl_log_set_handler_client"));
  set_handler([](const char* format, va_list arguments) {
    if (std::strstr(format, "XDG_RUNTIME_DIR") == nullptr) std::vfprintf(stderr, format, arguments);
  });
}

void prefer_huge_pages(std::span<std::byte> memory) {
  madvise(memory.data(), memory.size(), MADV_HUGEPAGE);
}

CacheSizes cache_sizes() {
  return {.core = cache_bytes(_SC_LEVEL2_CACHE_SIZE, 2),
          .shared = cache_bytes(_SC_LEVEL3_CACHE_SIZE, 3)};
}

std::optional<std::string> cache_folder() {
  // The XDG specification says to ignore a relative path.
  if (auto xdg = environment("XDG_CACHE_HOME"); xdg && xdg->starts_with('/')) return xdg;
  const std::string home = environment("HOME").value_or("");
  return home.empty() ? std::nullopt : std::optional(home + "/.cache");
}

int open_unnamed(const std::filesystem::path& folder) {
  // Only /proc can name it later, and a bare chroot has none.
  if (access("/proc/self/fd", F_OK) != 0) return -1;
  return open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
}

bool give_name(int unnamed, const std::filesystem::path& name) {
  const std::string handle = "/proc/self/fd/" + std::to_string(unnamed);
  return linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

}  // namespace cellwise::system
