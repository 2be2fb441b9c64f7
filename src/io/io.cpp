#include "cellwise/io.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cctype>
#include <filesystem>
#include <functional>
#include <random>

#include "io/image.hpp"

namespace cellwise::io {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

void require(bool succeeded) {
  if (!succeeded) throw FileProblem(std::generic_category().message(errno));
}

struct Input {
  File file;
  std::size_t bytes;
};

Input open_input(const std::string& path) {
  struct stat status{};
  require(stat(path.c_str(), &status) == 0);
  if (!S_ISREG(status.st_mode)) throw FileProblem("it is not an ordinary file");
  if (status.st_size == 0) throw FileProblem("it is empty");
  File file(std::fopen(path.c_str(), "rbe"));
  require(file != nullptr);
  return {std::move(file), static_cast<std::size_t>(status.st_size)};
}

HostArray read(const std::string& path) {
  const auto [file, bytes] = open_input(path);
  std::string start(6, '\0');
  require(pread(fileno(file.get()), start.data(), start.size(), 0) >= 0);
  if (start == "\x93NUMPY") return read_npy(file.get(), bytes);
  if (start.starts_with("\x89PNG")) return read_png(file.get());
  if (start.starts_with("\xff\xd8\xff")) return read_jpeg(file.get());
  throw FileProblem("it is not a PNG, JPEG or .npy file");
}

/// Writes beside the file and then takes its place, so that nobody ever sees half of it.
void replace_file(const std::string& path, const std::function<void(std::FILE*)>& write) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(path, error);
  if (error) throw FileProblem(error.message());
  struct stat old{};
  const bool exists = stat(target.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) throw FileProblem("it is not an ordinary file");
  require(!exists || access(target.c_str(), W_OK) == 0);

  const fs::path draft =
      target.parent_path() / (".cellwise-" + std::to_string(std::random_device()()));
  const File file(std::fopen(draft.c_str(), "wbxe"));
  require(file != nullptr);
  try {
    require(!exists || fchmod(fileno(file.get()), old.st_mode) == 0);
    write(file.get());
    require(std::fflush(file.get()) == 0 && std::ferror(file.get()) == 0);
    require(fsync(fileno(file.get())) == 0);
    require(std::rename(draft.c_str(), target.c_str()) == 0);
  } catch (...) {
    std::remove(draft.c_str());
    throw;
  }
}

void write(const std::string& path, const AnyArray& array) {
  std::string extension = fs::path(path).extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));

  if (extension == ".npy") {
    replace_file(path, [&](std::FILE* file) { write_npy(file, array); });
  } else if (extension == ".png") {
    replace_file(path, [&](std::FILE* file) { write_png(file, pixels_from(array)); });
  } else if (extension == ".jpg" || extension == ".jpeg") {
    replace_file(path, [&](std::FILE* file) { write_jpeg(file, pixels_from(array)); });
  } else {
    throw FileProblem("its name must end in .npy, .png or .jpg");
  }
}

auto naming_file(const std::string& verb, const std::string& path, const auto& work) {
  try {
    return work();
  } catch (const FileProblem& problem) {
    throw ArgumentError("cannot " + verb + " " + path + ": " + problem.what());
  } catch (const std::bad_alloc&) {
    throw ArgumentError("cannot " + verb + " " + path + ": there is not enough memory");
  }
}

}  // namespace

AnyArray load(const Device& device, const std::string& path) {
  const HostArray array = naming_file("read", path, [&] { return read(path); });
  return device.upload(array.bytes, array.shape, array.element);
}

void save(const std::string& path, const AnyArray& array) {
  if (!array) throw ArgumentError("cannot write " + path + ": the array holds nothing");
  naming_file("write", path, [&] { write(path, array); });
}

void save_kernel(const std::string& path, const AnyKernel& kernel) {
  save_bytes(path, write_cwk(kernel));
}

JsKernel load_kernel(const Device& device, const std::string& path) {
  return naming_file("read", path, [&] {
    const auto [file, bytes] = open_input(path);
    std::vector<std::byte> contents(bytes);
    contents.resize(std::fread(contents.data(), 1, bytes, file.get()));
    return read_cwk(device, contents);
  });
}

JsKernel load_kernel(const Device& device, std::span<const std::byte> contents) {
  return naming_file("read", "the kernel's bytes", [&] { return read_cwk(device, contents); });
}

void save_bytes(const std::string& path, std::span<const std::byte> contents) {
  const auto write = [&](std::FILE* file) {
    std::fwrite(contents.data(), 1, contents.size(), file);
  };
  naming_file("write", path, [&] { replace_file(path, write); });
}

}  // namespace cellwise::io
