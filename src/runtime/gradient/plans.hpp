#pragma once

// The derivatives of one kernel, planned once for each kind of call.

#include <list>
#include <memory>
#include <mutex>

#include "passes/gradient/plan.hpp"
#include "passes/numbers/resolve_numbers.hpp"
#include "runtime/call.hpp"
#include "runtime/gradient/derivation.hpp"

namespace cellwise::runtime {

/// A plan, with a kernel for each of its launches.
struct PreparedPlan : passes::gradient::Plan {
  explicit PreparedPlan(Plan plan);

  std::vector<AnyKernel> stage_kernels;
  std::optional<AnyKernel> last_stage_kernel;
  std::vector<AnyKernel> kernels;
};

struct PlannedCall {
  std::shared_ptr<const PreparedPlan> plan;
  /// The sizes and integers of the call's open function.
  ir::Uniforms words;
};

class DerivativePlans {
 public:
  /// `varied` lists parameters of the open function.
  static PlannedCall for_call(const Call& call, Derivation::Mode mode,
                              const std::vector<int>& varied);
  static passes::gradient::Opening opening_of(const Call& call);

 private:
  /// All that a plan depends on, but for sizes and integers.
  struct Kind {
    Signature types;
    int rank = 0;
    bool has_region = false;
    MathMode math{};
    bool checked = false;
    bool is_drawn = false;
    double most_stored = 0;
    std::optional<int> loop_cap;
    Derivation::Mode mode{};
    std::vector<int> varied;

    friend bool operator==(const Kind&, const Kind&) = default;
  };

  struct Entry {
    passes::gradient::Ranges ranges;
    /// The words that it has been planned for, and those of the entries that it is more general
    /// than.
    passes::gradient::Ranges seen;
    passes::NumberPlan numbers;
    bool numbers_serve_all = false;
    std::shared_ptr<const PreparedPlan> plan;
  };

  struct Family {
    Kind kind;
    passes::gradient::Opening opening;
    ir::Function open;
    std::vector<Entry> entries{};

    std::shared_ptr<const PreparedPlan> find_or_make(const ir::Uniforms& words);
    passes::gradient::Ranges seen_with(const ir::Uniforms& words) const;
    /// With the coordinates anywhere in the grid.
    passes::gradient::Ranges over_grid(const passes::gradient::Ranges& ranges) const;
  };

  Family& family_for(const Call& call, Kind kind);

  std::mutex mutex_;
  std::list<Family> families_;
};

}  // namespace cellwise::runtime
