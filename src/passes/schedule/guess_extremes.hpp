#pragma once

// JavaScript's min and max differ from the hardware's only for a NaN or a negative zero, and cost
// several instructions. A kernel that is mostly made of them guesses that it will meet neither,
// watches for both at far less cost, and computes a block again where it guessed wrong.

#include "ir/function.hpp"
#include "ir/target.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// For a program that has just been tiled. Where it pays, this marks the guesses, and adds the
/// exact version under an Op::Misguessed.
ir::Function guess_extremes(const ir::Function& program, const Assumptions& assumed,
                            const ir::Target& target);

/// Gives Op::Misguessed its meaning. It comes after block_cells, so that a value is watched once
/// however many cells use it.
ir::Function watch_guesses(const ir::Function& program, const ir::Target& target);

}  // namespace cellwise::passes
