#pragma once

#include <map>
#include <string>

#include "runtime/pipeline/recording.hpp"

namespace cellwise::runtime {

/// The cost model's times for plain calls. It is slow to ask, so they are kept.
class Estimates {
 public:
  /// Whether a plain call is on a GPU, and large enough for more compiling to pay.
  static bool apply_to(const Step& step);

  double seconds(const Step& step);

 private:
  std::map<std::string, double> known_;
};

/// Computes kernels inside the steps that read their results, where that pays. Without estimates,
/// it does so only where the gain is plain.
void fuse_steps(Recording& recording, Estimates* estimates);

}  // namespace cellwise::runtime
