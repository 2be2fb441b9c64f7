#include "cellwise/io.hpp"

#include <cctype>
#include <filesystem>

#include "io/files.hpp"
#include "io/image.hpp"

namespace cellwise::io {
namespace {

HostArray read(const std::string& path) {
  const auto [file, bytes] = open_input(path);
  std::string start(6, '\0');
  start.resize(std::fread(start.data(), 1, start.size(), file.get()));
  std::rewind(file.get());  // NOLINT(bugprone-unsafe-functions): it is an ordinary file.
  if (start == "\x93NUMPY") return read_npy(file.get(), bytes);
  if (start.starts_with("\x89PNG")) return read_png(file.get());
  if (start.starts_with("\xff\xd8\xff")) return read_jpeg(file.get());
  throw FileProblem("it is not a PNG, JPEG or .npy file");
}

void write(const std::string& path, const AnyArray& array) {
  std::string extension = std::filesystem::path(path).extension();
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
