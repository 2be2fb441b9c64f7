#pragma once

#include <atomic>

namespace cellwise::backends {

/// Detects that a library was started before a fork. The child has the library's memory but none of
/// its threads, and would wait for them for ever. The check is quick, and takes no lock.
class ForkWatch {
 public:
  /// Call it before each use that may start the library.
  void note_use();
  bool is_inherited() const;

 private:
  static constexpr int kUnused = -1;

  /// The fork depth of the process that first used the library.
  std::atomic<int> generation_ = kUnused;
};

}  // namespace cellwise::backends
