#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>

// Every run starts with an empty kernel cache of its own, and none of the user's settings.
int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  std::string cache = testing::TempDir() + "cellwise-tests-XXXXXX";
  if (mkdtemp(cache.data()) == nullptr) return EXIT_FAILURE;
  setenv("CELLWISE_CACHE_DIR", cache.c_str(), 1);
  unsetenv("CELLWISE_DEVICE");
  const int status = RUN_ALL_TESTS();
  std::error_code ignored;
  std::filesystem::remove_all(cache, ignored);
  return status;
}
