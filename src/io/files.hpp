#pragma once

// Opening and replacing files, whatever they hold. Each function throws a FileProblem, or a
// std::system_error.

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

#include "cellwise/device.hpp"

namespace cellwise::io {

class FileProblem : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

struct Input {
  File file;
  std::size_t bytes;
};

/// Bytes from a file, or from a member of an archive.
struct ByteStream {
  /// Fills the span with the next of them, or throws.
  std::function<void(std::span<std::byte>)> read;
  std::uintmax_t size = 0;
  /// Passes over some. An archive has none.
  std::function<void(std::uintmax_t)> skip{};
};

Input open_input(const std::string& path);

/// All of the file, from its start.
ByteStream stream_of(const Input& input);
std::vector<std::byte> contents_of(const Input& input);

/// Writes beside the file and then takes its place, so that nobody ever sees half of it.
void replace_file(const std::string& path, const std::function<void(std::FILE*)>& write);

/// The same for each process of a device, which all write to one hidden file. The first one's
/// `header` begins it, and each one's `bytes` lie `offset` past that.
void replace_file_together(const Device& device, const std::string& path, std::string_view header,
                           std::uintmax_t offset, std::span<const std::byte> bytes);

/// Runs `work` in the device's first process alone. What it throws is thrown in all.
void in_first_process(const Device& device, const std::string& path,
                      const std::function<void()>& work);

/// Turns what `work` throws into an ArgumentError that names the file.
auto naming_file(const std::string& verb, const std::string& path, const auto& work) {
  try {
    return work();
  } catch (const FileProblem& problem) {
    throw ArgumentError("cannot " + verb + " " + path + ": " + problem.what());
  } catch (const std::system_error& error) {
    throw ArgumentError("cannot " + verb + " " + path + ": " + error.code().message());
  } catch (const std::bad_alloc&) {
    throw ArgumentError("cannot " + verb + " " + path + ": there is not enough memory");
  }
}

}  // namespace cellwise::io
