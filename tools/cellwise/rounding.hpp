#pragma once

// Whole numbers that float32 has changed.

#include <cmath>

#include "job.hpp"

namespace cellwise::command {

/// Beyond 2^53 every double is whole, but only for lack of bits.
inline bool is_exact_whole(double number) {
  return std::abs(number) <= 0x1p53 && std::trunc(number) == number;
}

/// Floats do not show that they were rounded. So where some may have been, this runs the job again
/// for integers, and compares. The job's kernel must have a seed.
void warn_of_rounded_results(const Job& job, const AnyArray& result);

}  // namespace cellwise::command
