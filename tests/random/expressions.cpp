#include <bit>
#include <limits>

#include "random/generator.hpp"

namespace cellwise::testing {

using namespace ir;

Term Generator::any(Type type, int depth) {
  const Dice::Branch branch(dice_);
  if (type == kBool) return truth(depth);
  if (depth <= 0 || !dice_.percent(85)) return leaf(type);
  switch (dice_.weighted({12, 3, 2, 1})) {
    case 0: return type == kInt32 ? whole(depth - 1) : real(depth - 1);
    case 1: return convert(read(depth - 1), type);
    case 2:
      return out_.apply(Op::Select,
                        {any(kBool, depth - 1), any(type, depth - 1), any(type, depth - 1)});
    default: return convert(any(type == kInt32 ? kFloat32 : kInt32, depth - 1), type);
  }
}

Term Generator::leaf(Type type) {
  const auto weight = [](const auto& options, int usual) { return options.empty() ? 0 : usual; };
  switch (dice_.weighted({4, 4, type == kInt32 ? 4 : 1, weight(visible_.counters, 3),
                          weight(visible_.constants, 4), weight(visible_.places, 9), 1})) {
    case 0: return literal(type);
    case 1: return convert(read(0), type);
    case 2: return convert(dice_.pick(grid_).position, type);
    case 3: return convert(dice_.pick(visible_.counters).position, type);
    case 4: return convert(dice_.pick(visible_.constants), type);
    case 5: {
      const Place place = dice_.pick(visible_.places);
      return convert(place.length > 0 ? out_.get(place, local_index(place)) : out_.get(place),
                     type);
    }
    default:
      if (dice_.percent(30)) return convert(dice_.pick(grid_).length, type);
      return scalar(type, dice_.between(-4, 12));
  }
}

Term Generator::literal(Type type) {
  constexpr int kLeast = std::numeric_limits<std::int32_t>::min();
  if (type == kFloat32) {
    return out_.real(dice_.percent(50) ? 4 * dice_.between(-20, 20)
                                       : 16 * dice_.pick({1, 0, -1, 2}));
  }
  if (!dice_.percent(15)) return out_.integer(dice_.pick({1, 0, -1, 2, 3, 4, 5, 7, 8, 16, -3, 31}));
  return out_.integer(
      dice_.pick({255, 1000, 65536, 1 << 30, 1664525, kLeast, ~kLeast, -1640531527}));
}

Term Generator::whole(int depth) {
  Term a = any(kInt32, depth);
  const int kind = dice_.weighted({10, 3, 2, 4, 2, javascript_ ? 0 : 1});
  if (kind == 4) return out_.apply(dice_.pick({Op::Neg, Op::Abs, Op::Not, Op::Clz}), {a});

  Term b = kind >= 2 && dice_.percent(60) ? literal(kInt32) : any(kInt32, depth);
  switch (kind) {
    case 0: return out_.apply(dice_.pick({Op::Add, Op::Sub, Op::Mul}), {a, b});
    case 1: return out_.apply(dice_.pick({Op::Min, Op::Max}), {a, b});
    case 2:
      if (dice_.percent(50)) return out_.apply(Op::Rem, {a, b});
      // JavaScript divides floats first, whose truncation is right only for small numbers.
      if (javascript_) {
        if (specimen_.cell.math == MathMode::Fast) return a;
        a = fit(a, {kInt32, {-100000, 100000}});
        b = fit(b, {kInt32, {-100000, 100000}});
      }
      return out_.apply(Op::Div, {a, b});
    case 3:
      return out_.apply(dice_.pick({Op::And, Op::Or, Op::Xor, Op::Shl, Op::Shr, Op::UShr}), {a, b});
    default: return out_.apply(dice_.pick({Op::UDiv, Op::URem, Op::UMin, Op::UMax}), {a, b});
  }
}

Term Generator::real(int depth) {
  const int kind = dice_.weighted({14, 3, 3, 2});
  if (kind == 3) return real_quotient(depth);
  const Term a = any(kFloat32, depth);
  if (kind == 2) {
    return out_.apply(
        dice_.pick({Op::Neg, Op::Abs, Op::Floor, Op::Ceil, Op::Trunc, Op::Round, Op::Sign}), {a});
  }
  const Op op =
      kind == 0 ? dice_.pick({Op::Add, Op::Sub, Op::Mul}) : dice_.pick({Op::Min, Op::Max});
  return arithmetic(op, a, any(kFloat32, depth));
}

/// Division, remainder and square root, wherever the design promises every bit of them.
Term Generator::real_quotient(int depth) {
  const Term a = any(kFloat32, depth);
  const int promised = specimen_.cell.math == MathMode::Fast ? 0 : 1;
  const int rounded = exact_ || for_shader_ ? 0 : 3;
  const auto at_least_one = [&](const Term& term) {
    return arithmetic(Op::Add, out_.apply(Op::Abs, {term}), out_.real(16));
  };
  const auto small_whole = [&] {
    return convert(fit(any(kInt32, depth), {kInt32, {-999, 999}}), kFloat32);
  };
  switch (dice_.weighted({1, 1, promised, promised, rounded, rounded})) {
    case 0: {
      const int halvings = dice_.between(1, 2);
      Term quotient =
          out_.apply(Op::Div, {fit(a, {kFloat32, {-4096, 4096}, 6}), out_.real(16 << halvings)});
      quotient.fraction += halvings;
      return quotient;
    }
    case 1: {
      const Domain moderate{kFloat32, {-4096, 4096}, 4};
      return out_.apply(Op::Rem,
                        {fit(a, moderate), at_least_one(fit(any(kFloat32, depth), moderate))});
    }
    case 2: {
      const Term divisor = at_least_one(small_whole());
      return out_.apply(Op::Div, {out_.apply(Op::Mul, {small_whole(), divisor}), divisor});
    }
    case 3: {
      const Term root = small_whole();
      return out_.apply(Op::Sqrt, {out_.apply(Op::Mul, {root, root})});
    }
    case 4: {
      const Term divisor = any(kFloat32, depth);
      return out_.apply(Op::Div, {a, specials_ ? divisor : at_least_one(divisor)});
    }
    default: return out_.apply(Op::Sqrt, {specials_ ? a : out_.apply(Op::Abs, {a})});
  }
}

Term Generator::truth(int depth) {
  const int compound = depth > 0 ? 1 : 0;
  const int kind = dice_.weighted({3, 4, 4, 3 * compound, compound, specials_ ? 1 : 0, 1});
  switch (kind) {
    case 0: return edge_test();
    case 1:
    case 2: {
      const Type type = kind == 1 ? kInt32 : kFloat32;
      const Op op = kind == 1 && dice_.percent(10)
                        ? dice_.pick({Op::ULt, Op::ULe})
                        : dice_.pick({Op::Lt, Op::Le, Op::Lt, Op::Eq, Op::Ne});
      return out_.apply(op, {any(type, depth), any(type, depth - 1)});
    }
    case 3: {
      const Op op = dice_.pick({Op::And, Op::Or, Op::And, Op::Or, Op::Xor});
      return out_.apply(op, {any(kBool, depth - 1), any(kBool, depth - 1)});
    }
    case 4: return out_.apply(Op::Not, {any(kBool, depth - 1)});
    case 5: return out_.apply(Op::IsNan, {any(kFloat32, depth)});
    default:
      for (const Place& place : visible_.places) {
        if (place.type == kBool) return out_.get(place);
      }
      return out_.apply(
          Op::Eq, {out_.apply(Op::And, {any(kInt32, depth), out_.integer(1)}), out_.integer(0)});
  }
}

/// Whether a cell or a round is near one end of its axis, or on one side of a diagonal.
Term Generator::edge_test() {
  const bool of_loop = !visible_.counters.empty() && dice_.percent(35);
  const Axis axis = dice_.pick(of_loop ? visible_.counters : grid_);
  const Term position = offset(axis.position, dice_.pick({0, 0, 0, 1, -1, -2, 3}));
  Term edge;
  switch (dice_.weighted({4, 4, 1, 2})) {
    case 0: edge = out_.integer(dice_.between(0, 2)); break;
    case 1: edge = offset(axis.length, -dice_.between(0, 2)); break;
    case 2: edge = out_.integer(dice_.between(0, axis.length.range.high)); break;
    default: edge = dice_.pick(grid_).position;
  }
  const Op op = dice_.pick({Op::Eq, Op::Lt, Op::Le, Op::Ne, Op::Lt});
  return dice_.percent(50) ? out_.apply(op, {edge, position}) : out_.apply(op, {position, edge});
}

/// Floats are first made smaller, if need be, so that the result is exact or at least not huge.
Term Generator::arithmetic(Op op, Term a, Term b) {
  const auto is_safe = [&] {
    const Domain result = domain_of(op, {a, b});
    return result.type == kInt32 ||
           (exact_ ? result.is_exact_float() : result.magnitude() <= kExactLimit);
  };
  const Domain small =
      op == Op::Mul ? Domain{kFloat32, {-256, 256}, 4} : Domain{kFloat32, {-(1 << 18), 1 << 18}, 4};
  if (!is_safe()) a = fit(a, small);
  if (!is_safe()) b = fit(b, small);
  Term result = out_.apply(op, {a, b});
  if (!exact_) result.fraction = 0;
  return result;
}

Term Generator::convert(Term term, Type type) {
  if (term.type == type) return term;
  if (term.type == kBool) {
    return convert(out_.apply(Op::Select, {term, out_.integer(1), out_.integer(0)}), type);
  }
  if (type == kFloat32) {
    if (!exact_ && !javascript_ && dice_.percent(20)) {
      return fit(out_.apply(dice_.pick({Op::IntToFloat, Op::UintToFloat}), {term}),
                 {kFloat32, {-999, 999}});
    }
    return out_.apply(Op::IntToFloat, {fit(term, {kInt32, {-(1 << 16), 1 << 16}})});
  }
  const Op op = javascript_
                    ? Op::WrapToInt
                    : dice_.pick({Op::FloatToInt, Op::WrapToInt, Op::FloatToInt, Op::FloatToUint});
  Term whole = out_.apply(op, {term});
  if (exact_ && !specials_) whole.range = hull(term.range, Interval::point(0));
  return whole;
}

/// The term, or something within the domain that is made from it. The domain must hold 0 and 1.
Term Generator::fit(Term term, const Domain& domain) {
  const bool real = term.type == kFloat32;
  if (real && exact_ && term.fraction > domain.fraction) term = out_.apply(Op::Floor, {term});
  if (domain.range.contains(term.range)) return term;

  const auto number = [&](std::int64_t value) {
    return real ? out_.real(static_cast<int>(16 * value)) : out_.integer(static_cast<int>(value));
  };
  const auto [low, high] = domain.range;
  if (low < 0 && !dice_.percent(25)) {
    // Any other divisor of a float takes hundreds of instructions, which are slow to compile.
    const std::int64_t most = std::min(-low, high);
    const bool plain = real || most < 4 || dice_.percent(50);
    return out_.apply(Op::Rem, {term, number(plain ? std::bit_floor(most + 0ULL) : most - 1)});
  }
  if (!real && dice_.percent(60)) {
    return out_.apply(Op::And, {term, number(std::bit_floor(high + 1ULL) - 1)});
  }
  return clamp(term, number(low), number(high));
}

Term Generator::clamp(const Term& term, const Term& low, const Term& high) {
  if (dice_.percent(30)) return out_.apply(Op::Max, {low, out_.apply(Op::Min, {high, term})});
  return out_.apply(Op::Min, {out_.apply(Op::Max, {term, low}), high});
}

Term Generator::offset(const Term& term, int by) {
  if (by == 0) return term;
  return out_.apply(by > 0 ? Op::Add : Op::Sub, {term, out_.integer(std::abs(by))});
}

}  // namespace cellwise::testing
