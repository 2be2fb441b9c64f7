#pragma once

#include "ir/builder.hpp"

namespace cellwise::ir {

/// Random numbers that depend only on the launch's seed, the cell, and how many that cell has
/// drawn before. Being integer arithmetic, they are the same on every device and schedule.
class RandomStream {
 public:
  /// A Float in [0, 1).
  Value next(Builder& builder);

 private:
  int draws_ = -1;
};

}  // namespace cellwise::ir
