#pragma once

// The derivative of one call, as launches of ordinary cell functions. They share one table of
// parameters, which begins with those of the kernel's open function, and so one table of uniforms.

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "ir/interval.hpp"
#include "ir/uniforms.hpp"
#include "passes/gradient/open_cell.hpp"

namespace cellwise::passes::gradient {

using Ranges = std::vector<ir::Interval>;
/// The slots of the uniforms that hold some extents, outermost first.
using Extents = std::vector<int>;

inline constexpr int kNone = -1;

struct Request {
  /// Open, and without Numbers.
  ir::Function cell;
  Opening opening;
  /// The plan is right for all uniforms in these ranges, and is chosen for the typical ones.
  Ranges ranges;
  ir::Uniforms typical;
  /// For each parameter, whether the derivative is with respect to it.
  std::vector<bool> is_varied;
  /// The launches will be fragment shaders, which cannot yield an axis of numbers.
  bool is_drawn = false;
  /// The most numbers of one array that is stored only to save computing them again.
  double most_stored = 1 << 26;
};

struct Launch {
  /// A parameter of the table, or else one of the uniforms as an integer.
  struct Source {
    int parameter = kNone;
    int slot = kNone;
  };

  /// An array that has no contents yet counts as zeros.
  ir::Function cell;
  Extents grid;
  std::vector<Source> arguments;
  /// The parameter that each output replaces, or kNone.
  std::vector<int> results;
  /// If there are any, the outputs are counts, and these slots get the greatest of each.
  std::vector<int> measured{};
};

/// A uniform that follows from earlier ones. For wider ranges, `bound` never gives less.
struct Size {
  int slot = 0;
  std::function<std::int64_t(const Ranges&)> bound;
};

/// An array of derivatives that goes with a parameter or with an output of the kernel.
struct Port {
  int array = kNone;
  /// In reverse mode, what it holds at the start is added to.
  bool accumulates = false;
};

struct Plan {
  ir::Declarations table;
  /// The typical ones, among which only `sizes` can differ in another call.
  ir::Uniforms uniforms;
  std::vector<Size> sizes;
  /// Beyond the ranges that were asked for, it needs the uniforms of each pair to be equal.
  std::vector<std::pair<int, int>> equal_slots;

  /// These run with the call itself, and give the arrays in `kept`, which the derivative needs.
  std::vector<Launch> stages;
  std::vector<int> kept;
  /// If there is one, it computes the kernel's outputs from those, so that the kernel need not run.
  std::optional<Launch> last_stage;

  std::vector<Launch> launches;
  std::vector<Port> of_parameters;
  std::vector<Port> of_outputs;
};

/// From the tangents of the parameters to those of the outputs.
Plan plan_forward(const Request& request);
/// From the cotangents of the outputs to those of the parameters.
Plan plan_reverse(const Request& request);

}  // namespace cellwise::passes::gradient
