#include "passes/simplify/linear.hpp"

#include <algorithm>

namespace cellwise::passes {

Linear& Linear::add(const Linear& other, std::int32_t factor) {
  const auto accumulate = [&](std::int32_t& sum, std::int32_t term) {
    sum = static_cast<std::int32_t>(sum + std::int64_t{term} * factor);
  };
  accumulate(constant, other.constant);
  for (const Term& term : other.terms) {
    auto place = std::ranges::lower_bound(terms, term.atom, {}, &Term::atom);
    if (place == terms.end() || place->atom != term.atom)
      place = terms.insert(place, {term.atom, 0});
    accumulate(place->factor, term.factor);
    if (place->factor == 0) terms.erase(place);
  }
  return *this;
}

}  // namespace cellwise::passes
