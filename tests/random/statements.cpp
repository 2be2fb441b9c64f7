#include <algorithm>
#include <utility>

#include "random/generator.hpp"

namespace cellwise::testing {
namespace {

using namespace ir;

/// For all cells together, which keeps the interpreter quick.
constexpr int kMostRoundsInAll = 120000;
/// For one cell, which stays far from where Mesa cuts loops short.
constexpr int kMostRounds = 600;
constexpr int kMostDepth = 4;

}  // namespace

void Generator::nested(const Writer::Body& body) {
  const Visible outer = visible_;
  ++visible_.depth;
  body();
  visible_ = outer;
}

void Generator::statements(int most) {
  for (int count = dice_.between(1, most); count > 0; --count) statement();
}

void Generator::statement() {
  const Dice::Branch own(dice_);
  const int nests = visible_.depth < kMostDepth ? kMostDepth - visible_.depth : 0;
  const int loops = most_rounds() > 1 ? nests : 0;
  switch (dice_.weighted({1, 6, 4, 18, 2 * nests, 2 * loops, loops / 2, nests / 3,
                          visible_.jumps.empty() ? 2 : 7, javascript_ ? 0 : 1})) {
    case 0: return;
    case 1: return declaration();
    case 2: {
      const Type type = dice_.pick({kFloat32, kInt32});
      return visible_.constants.push_back(out_.named(any(type, 3)));
    }
    case 3: return assignment();
    case 4: return branch();
    case 5: return loop([&] { statements(4); });
    case 6: return reduction();
    case 7:
      return out_.scope([&](const Jump& leave) {
        nested([&] {
          visible_.jumps.push_back(leave);
          statements(4);
        });
      });
    case 8: return out_.branch(any(kBool, 1), [&] { nested([&] { jump(); }); });
    default: return fault();
  }
}

Domain Generator::variable_domain() {
  switch (dice_.weighted({5, 3, 3, 1})) {
    case 0: return {kFloat32, {-128, 128}, 2};
    case 1: return {kInt32, {-100, 100}};
    case 2: return {kInt32, {}};
    default: return {kBool, {0, 1}};
  }
}

void Generator::declaration() {
  const Dice::Branch own(dice_);
  const Domain domain = variable_domain();
  if (domain.type == kBool || !domain.is_exact_float() || !dice_.percent(30)) {
    const Term initial = any(domain.type, dice_.between(0, 2));
    return visible_.places.push_back(out_.declare(domain, fit(initial, domain)));
  }
  std::vector<Term> elements(dice_.pick({2, 3, 4, 5, 9, 20}));
  const bool table = elements.size() > 5 || dice_.percent(30);
  for (Term& element : elements)
    element = fit(table ? literal(domain.type) : any(domain.type, 0), domain);
  visible_.places.push_back(out_.declare_array(domain, elements));
}

void Generator::assignment() {
  if (visible_.places.empty()) return declaration();
  const Place place = dice_.pick(visible_.places);
  Term index = place.length > 0 ? local_index(place) : Term{};
  // In JavaScript, a write out of range is a fault.
  if (place.length > 0 && javascript_) index = fit(index, {kInt32, {0, place.length - 1}});
  Term value = place.type == kInt32 && dice_.percent(30) ? literal(kInt32) : any(place.type, 2);
  if (place.type != kBool && dice_.percent(65)) {
    const Term old = place.length > 0 ? out_.get(place, index) : out_.get(place);
    value = arithmetic(dice_.pick({Op::Add, Op::Add, Op::Sub, Op::Mul, Op::Max}), old, value);
  }
  value = fit(value, place);
  place.length > 0 ? out_.set(place, index, value) : out_.set(place, value);
}

void Generator::branch() {
  const Writer::Body arm = [&] {
    nested([&] {
      const Dice::Branch own(dice_);
      statements(3);
      if (dice_.percent(20)) jump();
    });
  };
  const Term condition = any(kBool, 2);
  out_.branch(condition, arm, dice_.percent(45) ? arm : Writer::Body{});
}

void Generator::jump() {
  if (visible_.jumps.empty() || dice_.percent(15)) return write_return();
  out_.jump(dice_.pick(visible_.jumps));
}

/// Most of these must stay silent, although a vector's idle lanes would meet their condition.
void Generator::fault() {
  const Axis axis = dice_.pick(grid_);
  const Term where = out_.integer(dice_.between(0, axis.length.range.high));
  const Term rare = dice_.percent(25) ? out_.apply(Op::Eq, {axis.position, where})
                                      : out_.apply(Op::Le, {axis.length, axis.position});
  const Term condition = out_.apply(Op::And, {rare, any(kBool, 1)});
  out_.builder().fault(condition.value, "a fault", axis.position.value);
}

int Generator::most_rounds() const {
  return std::min(kMostRounds, kMostRoundsInAll / cells_) / visible_.rounds;
}

Writer::Round Generator::round_of(const Term& count, const Writer::Body& body) {
  return [=, this](const Term& counter, const Jump& leave, const Jump& skip) {
    nested([&] {
      visible_.rounds *= static_cast<int>(std::max<std::int64_t>(count.range.high, 1));
      visible_.counters.push_back({counter, count});
      visible_.jumps.insert(visible_.jumps.end(), {leave, skip});
      body();
    });
  };
}

void Generator::counted_loop(const Term& count, int first, int step, const Writer::Body& body) {
  out_.counted_loop(count, first, step, round_of(count, body));
}

void Generator::loop(const Writer::Body& body) {
  const int most = dice_.between(1, std::min(most_rounds(), dice_.pick({3, 6, 20})));
  const int kind = dice_.weighted({4, 3, 3});
  if (kind == 2) {
    const Writer::Round round = round_of(out_.integer(most), body);
    return nested([&] { out_.conditional_loop([&] { return any(kBool, 1); }, most, round); });
  }
  const Domain counts{kInt32, {dice_.pick({0, -most}), most}};
  const Term count = kind == 0 ? length(most) : out_.named(fit(any(kInt32, 1), counts));
  const int first = dice_.pick({0, 0, 0, 1, -2, 7});
  counted_loop(count, first, dice_.pick({1, 1, 1, 1, 2, -1, -3}), body);
}

/// Up to the cell's position, as in a running total, or from there on, as in a triangular product.
void Generator::uneven_loop(const Term& length, const Writer::Body& body) {
  const Term position = offset(dice_.pick(grid_).position, dice_.pick({0, 1, 1, -3}));
  const Term reached = out_.named(clamp(position, out_.integer(0), length));
  const bool is_prefix = dice_.percent(60);
  const Term count =
      is_prefix ? (dice_.percent(50) && position.range.high <= most_rounds() ? position : reached)
                : out_.named(out_.apply(Op::Sub, {length, reached}));
  counted_loop(count, 0, 1, [&] {
    Axis& counter = visible_.counters.back();
    if (!is_prefix) counter.position = out_.named(out_.apply(Op::Add, {counter.position, reached}));
    counter.length = length;
    body();
  });
}

/// A few reads and no loop, as in a transposition or a step of a simulation.
void Generator::rearrangement() {
  for (int edges = dice_.weighted({6, 2, 1}); edges > 0; --edges) {
    out_.branch(any(kBool, 0), [&] { nested([&] { write_return(); }); });
  }
  for (int reads = dice_.between(1, 5); reads > 0; --reads) {
    visible_.constants.push_back(out_.named(read(-1)));
  }
}

/// Sums, minima and maxima over a long loop, or over a window around the cell.
void Generator::reduction() {
  const Dice::Branch own(dice_);
  const bool window = dice_.percent(30);
  std::vector<std::pair<Place, Op>> totals;
  for (int count = 1 + dice_.weighted({8, 1, 1}); count > 0; --count) {
    const Domain domain =
        dice_.percent(20) ? Domain{kInt32, {}} : Domain{kFloat32, {-(1 << 18), 1 << 18}, 4};
    const Term initial =
        dice_.percent(40) ? any(domain.type, 0) : convert(out_.integer(0), domain.type);
    const Place total = out_.declare(domain, fit(initial, {domain.type, {-999, 999}, 4}));
    // Special values matter most to minima and maxima.
    const bool extreme = dice_.percent(specials_ ? 60 : 20);
    totals.emplace_back(total, extreme ? dice_.pick({Op::Min, Op::Max})
                                       : dice_.pick({Op::Add, Op::Add, Op::Add, Op::Sub}));
  }

  const int outer_rounds = visible_.rounds;
  const auto accumulate = [&] {
    const std::int64_t share = ((1 << 18) - 999) / (visible_.rounds / outer_rounds);
    for (const auto& [total, op] : totals) {
      const Term raw = window ? stencil_term() : contraction_term();
      const Term term =
          fit(convert(raw, total.type),
              total.type == kInt32 ? Domain(total) : Domain{kFloat32, {-share, share}, 4});
      const bool swapped = op != Op::Sub && dice_.percent(15);
      out_.set(total, swapped ? out_.apply(op, {term, out_.get(total)})
                              : out_.apply(op, {out_.get(total), term}));
    }
  };
  const auto body = [&] {
    // A loop that looks at its total must add in order.
    if (dice_.percent(8)) visible_.constants.push_back(out_.named(out_.get(totals[0].first)));
    if (dice_.percent(15)) statements(2);
    // As the scores of an attention layer.
    if (most_rounds() >= 8 && dice_.percent(12)) reduction();
    if (!dice_.percent(15)) return accumulate();
    out_.branch(any(kBool, 1), [&] { nested(accumulate); });
  };

  const auto side = [&](const Writer::Body& inner) {
    const int count =
        std::clamp(dice_.pick({3, 2, 5, 7, 4, 17, 24}), 1, std::max(most_rounds(), 1));
    const Term rounds = dice_.percent(15) ? length(count) : out_.integer(count);
    counted_loop(rounds, dice_.percent(50) ? -count / 2 : 0, 1, inner);
  };
  const auto long_loop = [&] {
    const int most = std::max(most_rounds(), 1);
    int count = dice_.between(1, std::min(most, dice_.pick({20, 70, kMostRounds})));
    if (count > 16 && dice_.percent(40)) count -= count % dice_.pick({4, 16});
    Term rounds = length(count);
    if (dice_.percent(25)) return uneven_loop(rounds, body);
    counted_loop(rounds, dice_.percent(8) ? 1 : 0, 1, body);
  };
  const bool twice = dice_.percent(window ? 75 : 10);
  const Writer::Body innermost = [&] { window ? side(body) : long_loop(); };
  twice ? side(innermost) : innermost();

  for (const auto& [total, op] : totals) visible_.constants.push_back(out_.named(out_.get(total)));
}

/// As in a product of matrices, or of a matrix and a vector, with any operand transposed.
Term Generator::contraction_term() {
  const Dice::Branch own(dice_);
  const auto operand = [&](std::size_t grid_axis) {
    const Dice::Branch branch(dice_);
    std::vector<Axis> axes{visible_.counters.back()};
    if (grid_axis < grid_.size()) axes.push_back(grid_[grid_axis]);
    if (dice_.percent(50)) std::swap(axes.front(), axes.back());
    if (grid_.size() == 3 && dice_.percent(70)) axes.insert(axes.begin(), grid_[2]);
    return read_along(axes, -1);
  };
  // A whole row or column may share the sum, as in a normalisation.
  if (dice_.percent(20)) return operand(dice_.between(0, 3));
  Term a = operand(0);
  const Term b = operand(1);
  const Type type = a.type == kInt32 && b.type == kInt32 ? kInt32 : kFloat32;
  const Op op = dice_.pick({Op::Mul, Op::Mul, Op::Mul, Op::Add, Op::Sub, Op::Min});
  const Term left = convert(a, type);
  Term product = arithmetic(op, left, convert(b, type));
  if (!dice_.percent(25)) return product;
  const Term extra = any(type, 1);
  return arithmetic(dice_.pick({Op::Add, Op::Mul, Op::Max}), product, extra);
}

/// A neighbour of the cell, with or without a weight.
Term Generator::stencil_term() {
  const Dice::Branch own(dice_);
  std::vector<Axis> axes = grid_;
  std::vector<Axis> taps;
  const bool kept_inside = dice_.percent(60);
  for (std::size_t i = 0; i < std::min(axes.size(), visible_.counters.size()); ++i) {
    const Axis tap = visible_.counters.rbegin()[i];
    Term& position = axes[i].position;
    if (dice_.percent(10)) position = out_.apply(Op::Mul, {position, out_.integer(2)});
    position = out_.apply(Op::Add, {position, tap.position});
    position = offset(position, -dice_.between(0, 2));
    if (kept_inside) position = keep_inside(position, axes[i].length);
    taps.insert(taps.begin(),
                {offset(tap.position, static_cast<int>(-tap.position.range.low)), tap.length});
  }
  std::ranges::reverse(axes);
  Term neighbour = read_along(axes, -1);
  if (!dice_.percent(65)) return neighbour;
  return arithmetic(Op::Mul, neighbour, convert(read_along(taps, -1), neighbour.type));
}

}  // namespace cellwise::testing
