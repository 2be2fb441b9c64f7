// What Linux and macOS have in common.

#include "system/posix.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <memory>
#include <random>
#include <system_error>

#include "system/system.hpp"

namespace cellwise::system {
namespace {

namespace fs = std::filesystem;

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

/// A file that has no name until it is whole, so that a killed process leaves nothing behind. Where
/// the file system has no such files, as NFS has not, it has a hidden name from the start.
class Draft {
 public:
  explicit Draft(const fs::path& folder)
      : name_(folder / (".cellwise-" + std::to_string(std::random_device()()))) {
    const int unnamed = open_unnamed(folder);
    is_named_ = unnamed < 0;
    file_ = is_named_ ? std::fopen(name_.c_str(), "wbxe") : fdopen(unnamed, "wb");
    require(file_ != nullptr);
  }
  Draft(const Draft&) = delete;
  ~Draft() {
    std::fclose(file_);
    if (is_named_) std::remove(name_.c_str());
  }

  std::FILE* file() const { return file_; }

  void move_to(const fs::path& target) {
    require(std::fflush(file_) == 0 && std::ferror(file_) == 0 && fsync(fileno(file_)) == 0);
    require(is_named_ || give_name(fileno(file_), name_));
    is_named_ = true;
    require(std::rename(name_.c_str(), target.c_str()) == 0);
    is_named_ = false;
  }

 private:
  fs::path name_;
  std::FILE* file_ = nullptr;
  bool is_named_ = false;
};

}  // namespace

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

std::vector<std::string> command_line(int count, const char* const* words) {
  return {words, words + count};
}

bool run_program(std::vector<std::string> command) {
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  pid_t child = 0;
  errno = posix_spawnp(&child, command.at(0).c_str(), nullptr, nullptr, words.data(), variables());
  require(errno == 0);
  int status = 0;
  require(waitpid(child, &status, 0) == child);
  return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

void on_fork(void (*notify)()) { pthread_atfork(nullptr, nullptr, notify); }

void before_globals_end(void (*finish)()) {
  struct Finisher {
    void (*finish)();
    ~Finisher() { finish(); }
  };
  if (!is_main_thread()) return;
  // The main thread's thread-local variables are destroyed before any global is.
  thread_local const Finisher finisher{finish};
}

void* load_library(const std::string& file) { return dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL); }

bool is_loaded(const std::string& file) {
  return dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr;
}

void* find_symbol(void* library, const char* name) { return dlsym(library, name); }

std::string loader_error() { return dlerror(); }

const char* stack_probe() { return "inline-asm"; }

std::FILE* open_to_read(const fs::path& path) {
  std::FILE* file = std::fopen(path.c_str(), "rbe");
  require(file != nullptr);
  return file;
}

void sync_file(const fs::path& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(open_to_read(path), std::fclose);
  require(fsync(fileno(file.get())) == 0);
}

void replace_file(const fs::path& path, const std::function<void(std::FILE*)>& write) {
  const fs::path target = fs::weakly_canonical(fs::absolute(path));
  struct stat old{};
  const bool exists = stat(target.c_str(), &old) == 0;
  require(!exists || access(target.c_str(), W_OK) == 0);

  Draft draft(target.parent_path());
  require(!exists || fchmod(fileno(draft.file()), old.st_mode) == 0);
  write(draft.file());
  draft.move_to(target);
}

}  // namespace cellwise::system
