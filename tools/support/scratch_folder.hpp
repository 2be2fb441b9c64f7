#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

namespace cellwise::tools {

/// A new folder, which goes with all it holds when this object does.
class ScratchFolder {
 public:
  ScratchFolder() {
    if (mkdtemp(path_.data()) == nullptr) {
      throw std::system_error(errno, std::generic_category(), path_);
    }
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "cellwise-XXXXXX";
};

}  // namespace cellwise::tools
