#pragma once

#include <string>
#include <vector>

#include "codegen/fragment/draw_plan.hpp"

namespace cellwise::codegen {

/// The part of a program that one draw runs.
struct Stage {
  /// The function's body is the code of this draw only.
  const ir::Function& program;
  const Draw& draw;
  /// For each of the program's buffers, its sampler or its attachment.
  std::vector<int> places;
  /// For each sampler, how its texture holds numbers.
  std::vector<ir::Buffer> samplers;
};

std::string print_glsl300(const Stage& stage, const ir::Target& target);
std::string print_glsl100(const Stage& stage);

/// The start of a shader in GLSL ES 1.00, with functions for packing and for the IR's operations.
/// Every Int is held in a float.
std::string prologue100();

}  // namespace cellwise::codegen
