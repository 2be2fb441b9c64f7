#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "frontend/common/function_context.hpp"
#include "frontend/js/values/arithmetic.hpp"
#include "frontend/js/values/heap.hpp"
#include "frontend/js/values/inferences.hpp"
#include "frontend/js/values/inputs.hpp"
#include "frontend/js/values/objects.hpp"

namespace cellwise::js {

/// Keeps values that outlive a block: variables, the results of branches and calls, and fields that
/// change. It infers each slot's types and shape from what is stored in it.
///
/// A slot keeps its own copy of an array or object, which lets `z = square(z)` stay in registers.
/// Where CopyCheck finds that the copy would be observable, the slot points at the object instead.
class Slots {
 public:
  Slots(frontend::FunctionContext& context, Inferences& inferences, Arithmetic& arithmetic,
        Inputs& inputs, Heap& heap)
      : context_(context),
        inferences_(inferences),
        arithmetic_(arithmetic),
        inputs_(inputs),
        heap_(heap) {}

  Slot& create(Site site);
  /// Adds these Types to those that the slot can hold.
  void widen(Slot& slot, unsigned types);
  void store(Slot& slot, const Operand& operand);
  /// `reader` is the expression that asks for the value.
  Value load(Slot& slot, const Node& reader);

  Shape shape_of(const Value& value) const;
  /// Emits `use` once for each option, in a branch of its own, and merges the results.
  Value dispatch(const Choice& choice, const Node& node,
                 const std::function<Value(const Value&)>& use);
  /// Copies the whole of an array or object over another of the same shape.
  void overwrite(const Value& to, const Operand& from);
  /// Records that `reader` holds this reference. If an earlier attempt saw the object overwritten
  /// while the reference was live, this gives a snapshot of the object instead.
  Value borrow(Value reference, const Node& reader);

  /// Lowers one iteration of a loop, at whose end the closures over its variables expire.
  void iteration(const std::function<void()>& body);
  int loop_depth() const { return static_cast<int>(expiring_.size()); }

  /// Call this once all is lowered. Where a copy would be observable, it asks for another attempt,
  /// or refuses the kernel if that cannot help.
  void check_copies();

 private:
  /// Declares the variables for a reference, once its shape is known.
  void prepare_reference(Slot& slot);
  void store_reference(Slot& slot, const Operand& operand);
  void store_function(Slot& slot, const Operand& given);
  std::optional<Value> load_reference(Slot& slot, const Node& reader);

  frontend::FunctionContext& context_;
  ir::Builder& builder_ = context_.builder;
  frontend::Budget& budget_ = context_.budget;
  frontend::Sites& sites_ = context_.sites;
  frontend::Regions& regions_ = context_.regions;
  frontend::ControlFlow& flow_ = context_.flow;
  frontend::LocalArrays& local_arrays_ = context_.local_arrays;
  CopyCheck& copies_ = context_.copies;
  Inferences& inferences_;
  Arithmetic& arithmetic_;
  Inputs& inputs_;
  Heap& heap_;

  std::deque<Slot> slots_;
  /// For each running loop, the slots from outside it that were given a closure over its variables.
  std::vector<std::vector<Slot*>> expiring_;
};

}  // namespace cellwise::js
