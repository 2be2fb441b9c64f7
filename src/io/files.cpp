#include "io/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <random>

#include "io/formats.hpp"

namespace cellwise::io {
namespace {

namespace fs = std::filesystem;

void require(bool succeeded) {
  if (!succeeded) throw FileProblem(std::generic_category().message(errno));
}

/// A file that has no name until it is whole, so that a killed process leaves nothing behind. Where
/// the file system has no such files, as NFS has not, it has a hidden name from the start.
class Draft {
 public:
  explicit Draft(const fs::path& folder)
      : name_(folder / (".cellwise-" + std::to_string(std::random_device()()))) {
    const int unnamed = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    is_named_ = unnamed < 0;
    file_.reset(is_named_ ? std::fopen(name_.c_str(), "wbxe") : fdopen(unnamed, "wb"));
    require(file_ != nullptr);
  }
  Draft(const Draft&) = delete;
  ~Draft() {
    if (is_named_) std::remove(name_.c_str());
  }

  std::FILE* file() const { return file_.get(); }

  void move_to(const fs::path& target) {
    require(std::fflush(file()) == 0 && std::ferror(file()) == 0 && fsync(fileno(file())) == 0);
    const std::string handle = "/proc/self/fd/" + std::to_string(fileno(file()));
    require(is_named_ ||
            linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, name_.c_str(), AT_SYMLINK_FOLLOW) == 0);
    is_named_ = true;
    require(std::rename(name_.c_str(), target.c_str()) == 0);
    is_named_ = false;
  }

 private:
  fs::path name_;
  File file_;
  bool is_named_ = false;
};

}  // namespace

Input open_input(const std::string& path) {
  struct stat status{};
  require(stat(path.c_str(), &status) == 0);
  if (!S_ISREG(status.st_mode)) throw FileProblem("it is not an ordinary file");
  if (status.st_size == 0) throw FileProblem("it is empty");
  File file(std::fopen(path.c_str(), "rbe"));
  require(file != nullptr);
  return {std::move(file), static_cast<std::size_t>(status.st_size)};
}

ByteStream stream_of(const Input& input) {
  std::FILE* file = input.file.get();
  require(std::fseek(file, 0, SEEK_SET) == 0);
  const auto read = [file](std::span<std::byte> bytes) {
    if (std::fread(bytes.data(), 1, bytes.size(), file) != bytes.size()) {
      throw FileProblem("reading it failed");
    }
  };
  return {read, input.bytes};
}

std::vector<std::byte> contents_of(const Input& input) {
  std::vector<std::byte> contents(input.bytes);
  stream_of(input).read(contents);
  return contents;
}

void replace_file(const std::string& path, const std::function<void(std::FILE*)>& write) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) throw FileProblem(error.message());
  struct stat old{};
  const bool exists = stat(target.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) throw FileProblem("it is not an ordinary file");
  require(!exists || access(target.c_str(), W_OK) == 0);

  Draft draft(target.parent_path());
  require(!exists || fchmod(fileno(draft.file()), old.st_mode) == 0);
  write(draft.file());
  draft.move_to(target);
}

}  // namespace cellwise::io
