#pragma once

#include <span>
#include <string>

#include "cellwise/array.hpp"

namespace cellwise::runtime {

class Call;
class Faults;

/// A page has no groups, so its compiler can be smaller by their code.
#ifdef CELLWISE_IN_PAGE
inline constexpr bool kMayBeGroup = false;
#else
inline constexpr bool kMayBeGroup = true;
#endif

/// What a back end that is a group of devices takes over from the runtime, since it needs the
/// shapes of arrays and the code of kernels. See group/group.hpp.
class Distributor {
 public:
  /// With no bytes, it fills the array with zeros.
  virtual void fill(const AnyArray& array, std::span<const std::byte> bytes) = 0;
  /// Gives `results` the arrays of a call of a cell function.
  virtual void run(const Call& call, std::span<AnyArray> results) = 0;
  /// Runs a scheduled program into these arrays.
  virtual void run_program(const Call& call, std::span<AnyArray> results) = 0;
  /// What an array's faults are once every process has told of its own.
  virtual Faults join_faults(const Faults& own) = 0;
  /// How the call is divided, and what moves for it, in sentences.
  virtual std::string explain(const Call& call) = 0;

 protected:
  ~Distributor() = default;
};

}  // namespace cellwise::runtime
