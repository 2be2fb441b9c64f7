#pragma once

#include <gmock/gmock.h>

#include <cellwise/io.hpp>
#include <filesystem>

#include "support/files.hpp"
#include "support/scratch_folder.hpp"

namespace cellwise::testing {

/// Gives each test an empty folder.
class FileTest : public ::testing::Test {
 protected:
  std::string path(const std::string& name) const { return folder_.path() + "/" + name; }

  auto file_count() const {
    return std::ranges::distance(std::filesystem::directory_iterator(folder_.path()));
  }

  AnyArray load(std::string_view contents) const {
    // Some file systems wait for the disk when a file is overwritten.
    std::filesystem::remove(path("input"));
    tools::write_file(path("input"), contents);
    return io::load(device, path("input"), {.on_warning = note_warning});
  }

  /// The message of the ArgumentError that `work` throws.
  static std::string refusal(const auto& work) {
    try {
      work();
    } catch (const ArgumentError& error) {
      return error.what();
    }
    return "accepted";
  }

  std::string refusal_of(std::string_view contents) const {
    return refusal([&] { load(contents); });
  }

  const Device device = Device::open("reference");
  std::vector<std::string> warnings;
  const io::WarningHandler note_warning = [this](const auto& text) { warnings.push_back(text); };

 private:
  tools::ScratchFolder folder_;
};

}  // namespace cellwise::testing
