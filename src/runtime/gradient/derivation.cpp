#include "runtime/gradient/derivation.hpp"

#include <utility>

#include "cellwise/gradient.hpp"
#include "runtime/access.hpp"

namespace cellwise::runtime {
namespace {

thread_local Derivation* innermost_derivation = nullptr;

}  // namespace

Derivation::Scope::Scope(Derivation* visible)
    : hidden_(std::exchange(innermost_derivation, visible)) {}

Derivation::Scope::~Scope() { innermost_derivation = hidden_; }

Derivation* Derivation::innermost() { return innermost_derivation; }

Derivation* Derivation::of_loop() {
  for (Derivation* each = innermost_derivation; each != nullptr; each = each->outer_) {
    if (each->loops_ > 0) return each;
  }
  return nullptr;
}

const Memory* Derivation::open_alias(const AnyArray& array) {
  if (!array) return nullptr;
  for (const Memory* each = Access::memory(array).get(); each->base(); each = each->base().get()) {
    const std::shared_ptr<Derivation> owner = each->mark()->derivation.lock();
    if (owner && owner->is_open_) return each;
  }
  return nullptr;
}

Derivation* Derivation::watching(const AnyArray& array, Derivation* other) {
  const Memory* alias = open_alias(array);
  if (alias == nullptr) return other;
  const std::shared_ptr<Derivation> owner = alias->mark()->derivation.lock();
  for (Derivation* each = innermost_derivation; each != nullptr; each = each->outer_) {
    if (each == owner.get()) return other != nullptr && other->depth_ > each->depth_ ? other : each;
  }
  if (!alias->mark()->is_active) return watching(Access::with_memory(array, alias->base()), other);
  throw ArgumentError(
      "an array that is being differentiated is used where its derivative cannot follow: on "
      "another thread, as a kernel's constant, or captured by a function with a derivative of its "
      "own; pass it as an argument, or through stop_gradient");
}

std::vector<std::unique_ptr<LoopWatch>> Derivation::watch_loop() {
  std::vector<std::unique_ptr<LoopWatch>> watches;
  for (Derivation* each = innermost_derivation; each != nullptr; each = each->outer_) {
    if (auto watch = each->make_loop_watch()) watches.push_back(std::move(watch));
  }
  return watches;
}

const Memory* Derivation::own_alias(const AnyArray& array) const {
  for (const Memory* each = Access::memory(array).get(); each->base(); each = each->base().get()) {
    if (each->mark()->derivation.lock().get() == this) return each;
  }
  return nullptr;
}

bool Derivation::is_active(const AnyArray& array) const {
  const Memory* alias = own_alias(array);
  return alias != nullptr && alias->mark()->is_active && is_differentiable(array);
}

AnyArray Derivation::marked(const AnyArray& array, Mark mark) {
  mark.derivation = weak_from_this();
  return Access::with_memory(array,
                             std::make_shared<Memory>(Access::memory(array), std::move(mark)));
}

AnyArray Derivation::unmarked(const AnyArray& array) const {
  const Memory* alias = own_alias(array);
  return alias != nullptr ? Access::with_memory(array, alias->base()) : array;
}

Arrays Derivation::apply(std::shared_ptr<const Operation> operation, Arrays inputs) {
  const Arrays given = inputs;
  std::vector<const Mark*> marks;
  for (AnyArray& each : inputs) {
    const Memory* alias = own_alias(each);
    marks.push_back(alias != nullptr ? alias->mark() : nullptr);
    each = unmarked(each);
  }
  const Scope further_out(outer_);
  Arrays results = operation->run(inputs);
  // A mark is about all of an array's memory.
  for (AnyArray& each : results) each = each.materialized();
  return follow(std::move(operation), inputs, marks, std::move(results));
}

Arrays Derivation::watch(const std::function<Arrays(const Arrays&)>& function,
                         const Arrays& arguments) {
  outer_ = innermost_derivation;
  depth_ = outer_ != nullptr ? outer_->depth_ + 1 : 0;
  const Scope as_innermost(this);
  is_open_ = true;
  const auto close = [](Derivation* self) { self->is_open_ = false; };
  const std::unique_ptr<Derivation, decltype(close)> closing(this, close);
  return function(arguments);
}

bool is_tracked(const AnyArray& array) {
  const Memory* alias = Derivation::open_alias(array);
  return alias != nullptr &&
         (alias->mark()->is_active || is_tracked(Access::with_memory(array, alias->base())));
}

void require_untracked(const AnyArray& array) {
  if (!is_tracked(array)) return;
  throw ArgumentError(
      "this array is being differentiated, and its derivative would not follow its contents out of "
      "Cellwise; to look at them all the same, pass it through stop_gradient first");
}

}  // namespace cellwise::runtime

cellwise::AnyArray cellwise::stop_gradient(const AnyArray& array) {
  using namespace runtime;
  const std::shared_ptr<Memory>& memory = Access::memory(array);
  if (!memory->base()) return array;
  return with_faults(Access::with_memory(array, root_of(memory)), memory->faults);
}
