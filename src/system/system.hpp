#pragma once

// All that Cellwise asks of the operating system. Text is in UTF-8, and a failure throws a
// std::system_error unless its function says otherwise.

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cellwise::system {

// The process.

std::optional<std::string> environment(const char* name);
/// The arguments of `main`, which on Windows has them only in the local code page.
std::vector<std::string> command_line(int count, const char* const* words);
/// Runs a program from the PATH, with this one's standard streams, and gives whether it succeeded.
/// No argument may hold a double quote.
bool run_program(std::vector<std::string> command);

/// Has each child of a fork call `notify`, on a system that forks.
void on_fork(void (*notify)());
/// Has the process call `finish` as it exits, before any global is destroyed, on a system where a
/// library's threads outlive its globals. Call it once, while globals are initialised.
void before_globals_end(void (*finish)());

// Shared libraries.

enum class Library : std::uint8_t { Llvm, Cuda, Wgpu, Egl, Gles, OpenMpi, Mpich };

/// The name under which the loader finds it.
const char* file_of(Library library);
/// The library stays loaded. Each of these gives null if it fails, and `loader_error` says why.
void* load_library(const std::string& file);
void* find_symbol(void* library, const char* name);
std::string loader_error();
bool is_loaded(const std::string& file);
/// Keeps Vulkan's layers from printing complaints that do not concern a program without a window.
void hush_vulkan();

// Memory.

inline constexpr std::size_t kHugePage = std::size_t{2} << 20;

/// A hint for memory that begins on a huge page.
void prefer_huge_pages(std::span<std::byte> memory);
/// One core's own cache, and the one that cores share. A size that is unknown is 0.
struct CacheSizes {
  std::int64_t core = 0;
  std::int64_t shared = 0;
};
CacheSizes cache_sizes();
/// How generated code touches each page of a large stack frame, as LLVM's `probe-stack` names it.
const char* stack_probe();

// Files.

inline std::filesystem::path path_of(std::string_view text) {
  return std::u8string(text.begin(), text.end());
}

/// Where the user's programs keep their caches, each in a folder of its own.
std::optional<std::string> cache_folder();
/// No program that this process starts inherits the file.
std::FILE* open_to_read(const std::filesystem::path& path);
/// Waits until what was written to the file is on its disk.
void sync_file(const std::filesystem::path& path);
/// Writes beside the file and then takes its place, so that nobody ever sees half of it. A file
/// that is there must be writable, and keeps its permissions and the links that lead to it.
void replace_file(const std::filesystem::path& path, const std::function<void(std::FILE*)>& write);

}  // namespace cellwise::system
