#pragma once

#include "frontend/common/function_context.hpp"
#include "frontend/js/lower/control.hpp"
#include "frontend/js/lower/operands.hpp"
#include "frontend/js/script.hpp"
#include "frontend/js/values/arrays.hpp"

namespace cellwise::js {

/// What every part of one attempt at lowering works with: its inputs, and the operations on values.
/// Each member uses only those above it.
struct Context : frontend::FunctionContext {
  Context(const Program& program, const Signature& signature, Inferences& inferences,
          Evaluator& evaluator)
      : FunctionContext(inferences.sites),
        program(program),
        signature(signature),
        inferences(inferences),
        evaluator(evaluator) {}

  const Program& program;
  const Signature& signature;
  Inferences& inferences;
  Evaluator& evaluator;

  Arithmetic arithmetic{builder};
  Inputs inputs{*this, arithmetic};
  Heap heap{*this, arithmetic, inputs};
  Slots slots{*this, inferences, arithmetic, inputs, heap};
  Arrays arrays{*this, arithmetic, inputs, heap, slots};
  Operands operands{evaluator, arithmetic, inputs, arrays};
  Control control{*this, inferences, arithmetic, heap, slots, arrays, operands};
};

}  // namespace cellwise::js
