#include <fcntl.h>
#include <io.h>
#include <process.h>
#include <sys/stat.h>
#include <windows.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <random>
#include <system_error>
#include <utility>

#include "system/system.hpp"

namespace cellwise::system {
namespace {

namespace fs = std::filesystem;

/// Of a path, and of the value of a variable.
constexpr DWORD kLongestText = 32768;

std::error_code last_error() { return {static_cast<int>(GetLastError()), std::system_category()}; }

/// For the C library's functions, which set `errno`.
void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

/// Half of a surrogate pair becomes the replacement character.
std::string to_utf8(std::wstring_view wide) {
  std::string text(3 * wide.size(), '\0');
  text.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()),
                                  text.data(), static_cast<int>(text.size()), nullptr, nullptr));
  return text;
}

/// Windows says what went wrong in loading, but not with which name.
struct LoaderFailure {
  char name[MAX_PATH];
  DWORD code;
};
thread_local LoaderFailure loader_failure;

void* note_if_missing(void* found, const char* name) {
  if (found != nullptr) return found;
  loader_failure.code = GetLastError();
  std::snprintf(loader_failure.name, sizeof loader_failure.name, "%s", name);
  return nullptr;
}

/// MinGW's std::filesystem knows no links.
fs::path follow_links(const fs::path& path) {
  const std::unique_ptr<std::FILE, decltype(&std::fclose)> file(open_to_read(path), std::fclose);
  const auto handle = reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(file.get())));
  std::wstring found(kLongestText, L'\0');
  found.resize(GetFinalPathNameByHandleW(handle, found.data(), kLongestText, 0));
  if (found.empty()) throw std::system_error(last_error());
  return found;
}

/// A file under a passing name, which is removed unless it takes another's place.
class Draft {
 public:
  explicit Draft(const fs::path& folder)
      : name_(folder / (".cellwise-" + std::to_string(std::random_device()()))) {
    const int descriptor =
        _wopen(name_.c_str(), _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY | _O_NOINHERIT, _S_IWRITE);
    require(descriptor >= 0);
    file_ = _fdopen(descriptor, "wb");
    require(file_ != nullptr);
  }
  Draft(const Draft&) = delete;
  ~Draft() {
    if (file_ != nullptr) std::fclose(file_);
    if (!is_moved_) DeleteFileW(name_.c_str());
  }

  std::FILE* file() const { return file_; }

  void move_to(const fs::path& target) {
    require(std::fflush(file_) == 0 && std::ferror(file_) == 0 && _commit(_fileno(file_)) == 0);
    // A file that is open cannot be moved.
    require(std::fclose(std::exchange(file_, nullptr)) == 0);
    is_moved_ = MoveFileExW(name_.c_str(), target.c_str(),
                            MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) != 0;
    if (!is_moved_) throw std::system_error(last_error());
  }

  /// Takes the list of who may use `other`.
  void copy_permissions(const fs::path& other) const {
    DWORD size = 0;
    GetFileSecurityW(other.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
    // Some file systems, such as FAT, keep no permissions.
    if (size == 0) return;
    std::vector<std::byte> list(size);
    if (GetFileSecurityW(other.c_str(), DACL_SECURITY_INFORMATION, list.data(), size, &size) == 0 ||
        SetFileSecurityW(name_.c_str(), DACL_SECURITY_INFORMATION, list.data()) == 0) {
      throw std::system_error(last_error());
    }
  }

 private:
  fs::path name_;
  std::FILE* file_ = nullptr;
  bool is_moved_ = false;
};

}  // namespace

std::optional<std::string> environment(const char* name) {
  std::wstring value(kLongestText, L'\0');
  // An empty value has no length either, and leaves the error as it was.
  SetLastError(ERROR_SUCCESS);
  value.resize(GetEnvironmentVariableW(path_of(name).c_str(), value.data(), kLongestText));
  if (value.empty() && GetLastError() == ERROR_ENVVAR_NOT_FOUND) return std::nullopt;
  return to_utf8(value);
}

std::vector<std::string> command_line(int count, const char* const* /*words*/) {
  const std::unique_ptr<wchar_t*, decltype(&LocalFree)> wide(
      CommandLineToArgvW(GetCommandLineW(), &count), LocalFree);
  if (!wide) throw std::system_error(last_error());
  std::vector<std::string> words(count);
  std::transform(wide.get(), wide.get() + count, words.begin(), to_utf8);
  return words;
}

// The C library joins the words with spaces, and quotes none of them.
bool run_program(std::vector<std::string> command) {
  std::vector<std::wstring> quoted;
  for (const std::string& word : command) quoted.push_back(L'"' + path_of(word).wstring() + L'"');
  std::vector<const wchar_t*> words(quoted.size() + 1);
  for (std::size_t i = 0; i < quoted.size(); ++i) words[i] = quoted[i].c_str();
  const intptr_t status = _wspawnvp(_P_WAIT, path_of(command.at(0)).c_str(), words.data());
  require(status != -1);
  return status == 0;
}

void on_fork(void (* /*notify*/)()) {}

/// Windows ends every other thread before it unloads a library.
void before_globals_end(void (* /*finish*/)()) {}

const char* file_of(Library library) {
  switch (library) {
    case Library::Llvm: return "LLVM-C.dll";
    case Library::Cuda: return "nvcuda.dll";
    case Library::Wgpu: return "wgpu_native.dll";
    case Library::Egl: return "libEGL.dll";
    case Library::OpenMpi: return "libmpi.dll";
    case Library::Mpich: return "impi.dll";
    case Library::Gles: break;
  }
  return "libGLESv2.dll";
}

void* load_library(const std::string& file) {
  const fs::path path = path_of(file).make_preferred();
  return note_if_missing(LoadLibraryW(path.c_str()), file.c_str());
}

bool is_loaded(const std::string& file) {
  return GetModuleHandleW(path_of(file).c_str()) != nullptr;
}

void* find_symbol(void* library, const char* name) {
  const FARPROC found = GetProcAddress(static_cast<HMODULE>(library), name);
  return note_if_missing(reinterpret_cast<void*>(found), name);
}

std::string loader_error() {
  return std::string(loader_failure.name) + ": " +
         std::system_category().message(static_cast<int>(loader_failure.code));
}

void hush_vulkan() {}

/// Large pages take a privilege that users do not have.
void prefer_huge_pages(std::span<std::byte> /*memory*/) {}

CacheSizes cache_sizes() {
  DWORD bytes = 0;
  GetLogicalProcessorInformation(nullptr, &bytes);
  std::vector<SYSTEM_LOGICAL_PROCESSOR_INFORMATION> parts(
      bytes / sizeof(SYSTEM_LOGICAL_PROCESSOR_INFORMATION));
  CacheSizes sizes;
  if (GetLogicalProcessorInformation(parts.data(), &bytes) == 0) return sizes;
  for (const SYSTEM_LOGICAL_PROCESSOR_INFORMATION& part : parts) {
    if (part.Relationship != RelationCache) continue;
    if (part.Cache.Level == 2 && sizes.core == 0) sizes.core = part.Cache.Size;
    if (part.Cache.Level == 3 && sizes.shared == 0) sizes.shared = part.Cache.Size;
  }
  return sizes;
}

/// LLVM writes no probes in line for Windows. ntdll exports this one.
const char* stack_probe() { return "__chkstk"; }

std::optional<std::string> cache_folder() {
  const std::string folder = environment("LOCALAPPDATA").value_or("");
  return folder.empty() ? std::nullopt : std::optional(folder);
}

std::FILE* open_to_read(const fs::path& path) {
  std::FILE* file = _wfopen(path.c_str(), L"rbN");
  require(file != nullptr);
  return file;
}

void sync_file(const fs::path& path) {
  // Only a file that is open for writing can be flushed.
  const std::unique_ptr<std::FILE, decltype(&std::fclose)> file(_wfopen(path.c_str(), L"r+bN"),
                                                                std::fclose);
  require(file != nullptr && _commit(_fileno(file.get())) == 0);
}

void replace_file(const fs::path& path, const std::function<void(std::FILE*)>& write) {
  constexpr int kExists = 0, kWritable = 2;
  const bool exists = _waccess(path.c_str(), kExists) == 0;
  require(!exists || _waccess(path.c_str(), kWritable) == 0);

  const fs::path target = exists ? follow_links(path) : fs::absolute(path);
  Draft draft(target.parent_path());
  if (exists) draft.copy_permissions(target);
  write(draft.file());
  draft.move_to(target);
}

}  // namespace cellwise::system
