#include "formulas.hpp"

#include "formulas/terms.hpp"

namespace cellwise::bench {

const Formula& formula_of(const Case& subject) {
  static const Formulas formulas = [] {
    Formulas all = workload_formulas();
    all.merge(everyday_formulas());
    all.merge(assorted_formulas());
    all.merge(pipeline_formulas());
    return all;
  }();
  return formulas.at(subject.formula);
}

double work_of(const Case& subject) {
  const Formula& formula = formula_of(subject);
  const auto n = subject.constants.find("n");
  double rounds = n != subject.constants.end() ? n->second : formula.rounds;
  if (formula.along) rounds *= subject.arguments.at(0).along(*formula.along);
  return static_cast<double>(subject.size.count()) * rounds;
}

}  // namespace cellwise::bench
