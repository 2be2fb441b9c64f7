#include "io/files.hpp"

#include <filesystem>
#include <fstream>

#include "cellwise/group.hpp"
#include "system/system.hpp"

namespace cellwise::io {
namespace {

namespace fs = std::filesystem;

void refuse_unless_ordinary(const fs::path& path) {
  const fs::file_status status = fs::status(path);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    throw FileProblem("it is not an ordinary file");
  }
}

/// Into a file that exists, unless `mode` truncates it.
void write_at(const fs::path& path, std::ios::openmode mode, std::uintmax_t offset,
              std::span<const std::byte> bytes) {
  std::fstream file(path, mode | std::ios::out | std::ios::binary);
  file.seekp(static_cast<std::streamoff>(offset));
  file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category());
}

}  // namespace

Input open_input(const std::string& path) {
  const fs::path source = system::path_of(path);
  refuse_unless_ordinary(source);
  const auto bytes = static_cast<std::size_t>(fs::file_size(source));
  if (bytes == 0) throw FileProblem("it is empty");
  return {File(system::open_to_read(source)), bytes};
}

ByteStream stream_of(const Input& input) {
  std::FILE* file = input.file.get();
  if (std::fseek(file, 0, SEEK_SET) != 0) throw FileProblem("reading it failed");
  const auto read = [file](std::span<std::byte> bytes) {
    if (std::fread(bytes.data(), 1, bytes.size(), file) != bytes.size()) {
      throw FileProblem("reading it failed");
    }
  };
  const auto skip = [file](std::uintmax_t bytes) {
    if (std::fseek(file, static_cast<long>(bytes), SEEK_CUR) != 0)  // NOLINT(google-runtime-int)
      throw FileProblem("reading it failed");
  };
  return {read, input.bytes, skip};
}

std::vector<std::byte> contents_of(const Input& input) {
  std::vector<std::byte> contents(input.bytes);
  stream_of(input).read(contents);
  return contents;
}

void replace_file(const std::string& path, const std::function<void(std::FILE*)>& write) {
  const fs::path target = system::path_of(path);
  refuse_unless_ordinary(target);
  system::replace_file(target, write);
}

void in_first_process(const Device& device, const std::string& path,
                      const std::function<void()>& work) {
  group::together(device, "writes " + path, [&] {
    if (group::process(device) == 0) naming_file("write", path, work);
  });
}

void replace_file_together(const Device& device, const std::string& path, std::string_view header,
                           std::uintmax_t offset, std::span<const std::byte> bytes) {
  fs::path target;
  fs::path draft;
  const auto in_all = [&](const auto& work) {
    group::together(device, "writes " + path, [&] { naming_file("write", path, work); });
  };
  in_all([&] {
    target = fs::weakly_canonical(fs::absolute(system::path_of(path)));
    draft = target.parent_path() / (fs::path(".cellwise-") += target.filename());
    refuse_unless_ordinary(target);
  });
  try {
    in_first_process(device, path, [&] {
      if (fs::exists(target)) write_at(target, std::ios::in, 0, {});
      // A killed job may have left one, and a link there must not be followed.
      fs::remove(draft);
      write_at(draft, std::ios::trunc, 0, std::as_bytes(std::span(header)));
      if (fs::exists(target)) fs::permissions(draft, fs::status(target).permissions());
    });
    in_all([&] {
      write_at(draft, std::ios::in, header.size() + offset, bytes);
      system::sync_file(draft);
    });
    in_first_process(device, path, [&] { fs::rename(draft, target); });
  } catch (const Error&) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace cellwise::io
