// Sorts, rankings and histograms in a small local array.

#include <algorithm>

#include "random/generator.hpp"

namespace cellwise::testing {

using namespace ir;

void Generator::array_work() {
  const Dice::Branch own(dice_);
  const Domain domain =
      dice_.percent(70) ? Domain{kFloat32, {-128, 128}, 2} : Domain{kInt32, {-100, 100}};
  int count = dice_.pick({2, 3, 5, 9, 12, 17});
  while (count > 2 && count * count > most_rounds()) --count;
  const auto sample = [&] { return out_.named(fit(convert(read(0), domain.type), domain)); };
  const Place array = out_.declare_array(domain, std::vector<Term>(count, sample()));
  const auto times = [&](int rounds, const std::function<void(const Term&)>& body) {
    counted_loop(out_.integer(rounds), 0, 1,
                 [&] { body(Term(visible_.counters.back().position)); });
  };
  const auto fill_array = [&] {
    times(count, [&](const Term& i) { out_.set(array, i, sample()); });
  };
  const int long_count = std::clamp(most_rounds() / count, 1, 40);

  switch (dice_.weighted({3, 2, 2, 2, 2})) {
    case 0: times(count, [&](const Term& i) { insert(array, i, sample()); }); break;
    case 1:
      times(long_count, [&](const Term&) { insert(array, out_.integer(count - 1), sample()); });
      break;
    case 2:
      fill_array();
      bubble_sort(array);
      break;
    case 3:
      fill_array();
      selection_sort(array);
      break;
    default:
      times(long_count, [&](const Term&) {
        const Term bin = out_.named(fit(convert(read(0), kInt32), {kInt32, {0, count - 1}}));
        const Term one = convert(out_.integer(1), domain.type);
        out_.set(array, bin, out_.apply(Op::Add, {out_.get(array, bin), one}));
      });
      visible_.places.push_back(array);
      visible_.places.back().range.high += long_count;
      return;
  }
  visible_.places.push_back(array);
  visible_.constants.push_back(out_.named(out_.get(array, out_.integer(count / 2))));
}

/// Moves the greater elements before `end` up by one, and puts the value in the gap.
void Generator::insert(const Place& array, const Term& end, const Term& value) {
  const Place gap = out_.declare({kInt32, {0, array.length - 1}}, end);
  const auto before_gap = [&] { return offset(out_.get(gap), -1); };
  const auto goes_on = [&] {
    return out_.apply(Op::And, {out_.apply(Op::Lt, {out_.integer(0), out_.get(gap)}),
                                out_.apply(Op::Lt, {value, out_.get(array, before_gap())})});
  };
  out_.conditional_loop(goes_on, array.length, [&](const Term&, const Jump& leave, const Jump&) {
    out_.set(array, out_.get(gap), out_.get(array, before_gap()));
    out_.set(gap, before_gap());
    if (dice_.percent(20)) out_.branch(any(kBool, 0), [&] { out_.jump(leave); });
  });
  out_.set(array, out_.get(gap), value);
}

void Generator::bubble_sort(const Place& array) {
  const Term last = out_.integer(array.length - 1);
  out_.counted_loop(last, 0, 1, [&](const Term& pass, const Jump& leave, const Jump&) {
    const Place swaps = out_.declare({kInt32, {0, 1}}, out_.integer(0));
    const Term rest = out_.named(out_.apply(Op::Sub, {last, pass}));
    out_.counted_loop(rest, 0, 1, [&](const Term& i, const Jump&, const Jump&) {
      const Term next = out_.named(offset(i, 1));
      out_.branch(out_.apply(Op::Lt, {out_.get(array, next), out_.get(array, i)}), [&] {
        swap_elements(array, i, next);
        out_.set(swaps, out_.integer(1));
      });
    });
    if (!dice_.percent(40)) return;
    out_.branch(out_.apply(Op::Eq, {out_.get(swaps), out_.integer(0)}), [&] { out_.jump(leave); });
  });
}

void Generator::selection_sort(const Place& array) {
  const Term all = out_.integer(array.length);
  out_.counted_loop(all, 0, 1, [&](const Term& first, const Jump&, const Jump&) {
    const Place least = out_.declare({kInt32, {0, array.length - 1}}, first);
    out_.counted_loop(all, 0, 1, [&](const Term& i, const Jump&, const Jump& skip) {
      out_.branch(out_.apply(Op::Le, {i, first}), [&] { out_.jump(skip); });
      out_.branch(out_.apply(Op::Lt, {out_.get(array, i), out_.get(array, out_.get(least))}),
                  [&] { out_.set(least, i); });
    });
    swap_elements(array, first, out_.named(out_.get(least)));
  });
}

void Generator::swap_elements(const Place& array, const Term& a, const Term& b) {
  const Term held = out_.named(out_.get(array, a));
  out_.set(array, a, out_.get(array, b));
  out_.set(array, b, held);
}

}  // namespace cellwise::testing
