// A driver from before most of the functions that Cellwise needs.

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] int cuDriverGetVersion(int* version) {
  *version = 11'040;
  return 0;
}
