#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/files.hpp"
#include "support/process.hpp"
#include "support/scratch_folder.hpp"

namespace cellwise::testing {

using nlohmann::json;
using Words = std::vector<std::string>;

constexpr const char* kCopy = "function copy(a) { return a[this.thread.x]; }";
constexpr const char* kScale = "function scale(a, k) { return a[this.thread.x] * k; }";

/// Runs the command in an empty folder.
class Command : public ::testing::Test {
 protected:
  tools::Finished cellwise(Words words) const {
    words.insert(words.begin(), {"env", "--chdir=" + folder_.path(), CELLWISE_COMMAND});
    return tools::run_process(words);
  }

  tools::Finished with_kernel(const std::string& verb, const std::string& source,
                              Words words) const {
    tools::write_file(path("my kernel.js"), source);
    if (std::ranges::count(words, "--device") == 0) words.insert(words.end(), {"--device", device});
    words.insert(words.begin(), {verb, "my kernel.js"});
    return cellwise(words);
  }

  static std::string output_of(const tools::Finished& process) {
    EXPECT_EQ(process.status, 0) << process.errors;
    return process.output;
  }

  std::string printed(const std::string& source, const Words& words) const {
    return output_of(with_kernel("run", source, words));
  }

  json result(const std::string& source, const Words& words) const {
    return json::parse(printed(source, words));
  }

  std::string path(const std::string& name) const { return folder_.path() + "/" + name; }

  std::string device = "reference";

 private:
  tools::ScratchFolder folder_;
};

}  // namespace cellwise::testing
