#include "passes/pass.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cellwise/error.hpp"
#include "ir/verifier.hpp"

namespace cellwise::passes {

const Pass& find_pass(std::string_view name) {
  const std::span<const Pass> passes = all_passes();
  const auto found = std::ranges::find(passes, name, &Pass::name);
  if (found != passes.end()) return *found;
  std::string names;
  for (const Pass& pass : passes) names.append(names.empty() ? "" : ", ").append(pass.name);
  throw ArgumentError(fmt::format("there is no pass '{}'; there are {}", name, names));
}

PassRunner::PassRunner(Unit start, Observer observer)
    : unit(std::move(start)),
      observer_(std::move(observer)),
      traits_(ir::verify(unit.function, "the front end")) {}

bool PassRunner::run(std::string_view name, bool may_simplify) {
  const Pass& pass = find_pass(name);
  const auto require = [&](const Pass& step) {
    if (step.needs.admits(traits_)) return;
    throw ir::MalformedError(fmt::format("{} cannot take '{}', which {}", name, unit.function.name,
                                         step.needs.objection(traits_)));
  };
  const bool applies = pass.applies == nullptr || pass.applies(unit);
  if (applies) require(pass);
  const bool has_work = applies && (pass.acts_on == 0 || (traits_ & pass.acts_on) != 0);
  if (has_work) {
    apply(pass);
    if (pass.then_simplify && may_simplify) {
      static const Pass& simplify = find_pass("simplify");
      require(simplify);
      apply(simplify);
      if (observer_) observer_(simplify.name, unit);
    }
  }
  if (observer_) observer_(name, unit);
  return has_work;
}

void PassRunner::apply(const Pass& pass) {
  unit.function = pass.run(unit);
  traits_ = ir::verify(unit.function, pass.name, pass.leaves);
}

void PassRunner::replace(ir::Function function, std::string_view producer) {
  unit.function = std::move(function);
  traits_ = ir::verify(unit.function, producer);
}

}  // namespace cellwise::passes
