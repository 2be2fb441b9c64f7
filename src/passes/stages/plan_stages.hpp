#pragma once

// A kernel as a graph of stages. Work that many cells would each do alike, such as the sum of their
// row, is done once by an earlier launch, and read from a temporary array. Each stage is a cell
// function, and gets a schedule of its own.

#include <functional>
#include <string_view>
#include <vector>

#include "passes/stages/cut.hpp"

namespace cellwise::passes {

struct Producer;

/// One launch, and the earlier ones whose results it reads.
struct Stage {
  ir::Function cell;
  Assumptions assumed;
  /// In order. Each adds its results to the parameters of those after it, and of `cell`.
  std::vector<Producer> producers;
  /// The cost model's time for them all, where it was asked.
  double seconds = 0;
};

struct Producer {
  Cut cut;
  Stage stage;
};

struct StageLimits {
  /// Of one result's array.
  double max_bytes = 0;
  /// Takes every cut that is found, whatever it costs. This is for tests.
  bool is_eager = false;
};

/// Moves work to earlier launches wherever the cost model finds that to be faster. A cell function
/// that gains nothing comes back as it is, with no producers.
Stage plan_stages(const ir::Function& cell, const Assumptions& assumed, const ir::Target& target,
                  StageLimits limits);

/// Calls `visit(stage, description)` for each launch in order. The last has an empty description.
void for_each_stage(const Stage& last,
                    const std::function<void(const Stage&, std::string_view)>& visit);

}  // namespace cellwise::passes
