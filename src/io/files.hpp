#pragma once

// Opening and replacing files, whatever they hold. Each function throws a FileProblem.

#include <cstdio>
#include <functional>
#include <memory>
#include <string>

namespace cellwise::io {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

struct Input {
  File file;
  std::size_t bytes;
};

Input open_input(const std::string& path);

/// Writes beside the file and then takes its place, so that nobody ever sees half of it.
void replace_file(const std::string& path, const std::function<void(std::FILE*)>& write);

}  // namespace cellwise::io
