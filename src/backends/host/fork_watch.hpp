#pragma once

#include <atomic>

namespace cellwise::backends {

/// A forked child has a library's memory but none of its threads, and would wait for them for ever.
/// This tells whether some library was started before a fork. It is quick, and takes no lock.
class ForkWatch {
 public:
  /// Call it before each use that may start the library.
  void note_use();
  bool is_inherited() const;

 private:
  static constexpr int kUnused = -1;

  /// How many forks lay behind the process that first used the library.
  std::atomic<int> generation_ = kUnused;
};

}  // namespace cellwise::backends
