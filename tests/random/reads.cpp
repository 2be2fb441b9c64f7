// Reads, and the arrays that are made to suit them.

#include <algorithm>

#include "random/generator.hpp"

namespace cellwise::testing {
namespace {

using namespace ir;

/// With three outputs and a fault buffer, that is as many as WebGPU promises.
constexpr int kMostArrays = 4;
constexpr int kMostElements = 60000;

}  // namespace

Term Generator::read(int depth) {
  const Dice::Branch branch(dice_);
  if (!visible_.accesses.empty() && dice_.percent(40)) {
    Access neighbour = dice_.pick(visible_.accesses);
    for (Term& index : neighbour.indices) index = offset(index, dice_.pick({0, 0, 1, -1, 2}));
    return read_array(std::move(neighbour));
  }

  std::vector<Axis> axes(grid_.rbegin(), grid_.rend());
  if (!visible_.counters.empty() && dice_.percent(70)) {
    const Axis counter = dice_.pick(visible_.counters);
    axes[dice_.between(0, std::ssize(axes) - 1)] = counter;
  }
  if (dice_.percent(35)) std::swap(axes.front(), axes.back());
  if (axes.size() > 1 && dice_.percent(20)) axes.pop_back();
  if (dice_.percent(10)) {
    const int length = dice_.between(1, 4);
    const Axis field{out_.integer(dice_.between(0, length - 1)), out_.integer(length)};
    axes.insert(dice_.percent(70) ? axes.end() : axes.begin(), field);
  }
  return read_along(axes, depth);
}

/// With a `depth` under zero, the indices are mostly the axes' own positions.
Term Generator::read_along(const std::vector<Axis>& axes, int depth) {
  std::vector<Term> indices;
  std::vector<int> extents;
  for (const Axis& axis : axes) {
    const Dice::Branch branch(dice_);
    indices.push_back(dice_.percent(depth < 0 ? 10 : 50) ? index_along(axis, depth)
                                                         : axis.position);
    const auto natural = std::max<std::int64_t>(axis.length.range.high, 1);
    const auto needed = std::clamp<std::int64_t>(indices.back().range.high + 1, 1, 3 * natural);
    const int unrelated = dice_.between(1, natural + 4);
    const std::array options{static_cast<int>(natural), static_cast<int>(needed), unrelated};
    extents.push_back(options[dice_.weighted({8, 4, 1})]);
  }

  const auto elements = [&] {
    std::int64_t count = 1;
    for (const int extent : extents) count *= extent;
    return count;
  };
  while (elements() > kMostElements) *std::ranges::max_element(extents) /= 2;

  if (indices.size() > 1 && dice_.percent(20)) {
    const Term width =
        extents[1] == axes[1].length.range.high ? axes[1].length : length(extents[1]);
    indices[1] = out_.apply(Op::Add, {out_.apply(Op::Mul, {indices[0], width}), indices[1]});
    extents[1] *= extents[0];
    indices.erase(indices.begin());
    extents.erase(extents.begin());
  }
  return read_array({array_for(extents), std::move(indices)});
}

Term Generator::read_array(Access access) {
  const Array array = arrays_[access.array];
  const Parameter parameter = specimen_.cell.parameters[array.parameter];
  if (javascript_ || parameter.boundary != Boundary::Flat) {
    while (access.indices.size() > array.extents.size())
      access.indices.erase(access.indices.begin());
    while (access.indices.size() < array.extents.size())
      access.indices.push_back(dice_.pick(grid_).position);
  }

  std::string text = parameter.name;
  std::vector<Value> values;
  for (const Term& index : access.indices) {
    text += "[" + index.text + "]";
    values.push_back(index.value);
  }
  const int component = dice_.between(0, parameter.element.components - 1);
  if (parameter.element.components > 1) text += "[" + std::to_string(component) + "]";
  if (parameter.element.storage == Storage::Uint32) text = "(" + text + " | 0)";

  // The text of an index that names a variable would mean another element later on.
  if (text.find_first_of("vl") == std::string::npos) visible_.accesses.push_back(std::move(access));
  return {array.contents, out_.builder().read(array.parameter, std::move(values), component), text};
}

Term Generator::index_along(const Axis& axis, int depth) {
  const Term& position = axis.position;
  Term index;
  switch (dice_.weighted({6, 2, 1, 2, 2, depth > 0 ? 4 : 0, 5, 1})) {
    case 0: index = offset(position, dice_.pick({1, -1, 2, -2, 4, -3, -4, 17})); break;
    case 1: {
      const Term scaled = out_.apply(Op::Mul, {position, out_.integer(dice_.pick({2, 3, 4, -1}))});
      index = offset(scaled, dice_.between(0, 3));
      break;
    }
    case 2: index = out_.apply(Op::Sub, {offset(axis.length, -1), position}); break;
    case 3: {
      const Op op = dice_.pick({Op::Shr, Op::Rem, Op::Xor, Op::And, Op::Div});
      const bool inexact = op == Op::Div && specimen_.cell.math == MathMode::Fast;
      index = out_.apply(inexact ? Op::Shr : op, {position, out_.integer(dice_.between(1, 4))});
      break;
    }
    case 4: {
      const bool of_loop = !visible_.counters.empty() && dice_.percent(70);
      const Term other = dice_.pick(of_loop ? visible_.counters : grid_).position;
      index = out_.apply(dice_.pick({Op::Add, Op::Sub}), {position, other});
      break;
    }
    case 5: index = any(kInt32, depth); break;
    case 6: index = coarse_index(axis); break;
    default: index = out_.apply(Op::Add, {position, scalar(kInt32, dice_.between(-5, 5))});
  }
  return dice_.percent(35) ? keep_inside(index, axis.length) : index;
}

/// An index that neighbouring cells share or repeat, as in enlarging and in tiling.
Term Generator::coarse_index(const Axis& axis) {
  Term line = axis.position;
  if (dice_.percent(25)) line = out_.apply(Op::Sub, {axis.length, line});
  if (dice_.percent(20)) line = out_.apply(Op::Mul, {line, out_.integer(dice_.pick({2, 3}))});
  line = offset(line, dice_.pick({0, 0, 1, 5, -1}));
  const int divisor = dice_.pick({2, 3, 4, 7, 8, 16, 40});
  const Term period = dice_.percent(20) ? length(divisor) : out_.integer(divisor);
  const int kind = dice_.weighted({specimen_.cell.math == MathMode::Fast ? 0 : 4, 2, 3, 2});
  if (kind == 0) return out_.apply(Op::Div, {line, period});
  if (kind == 1) return out_.apply(Op::Shr, {line, out_.integer(dice_.between(1, 5))});
  if (kind == 2) return out_.apply(Op::Rem, {line, period});
  const Term scaled = arithmetic(Op::Mul, convert(line, kFloat32), out_.real(dice_.between(1, 24)));
  return convert(out_.apply(Op::Floor, {scaled}), kInt32);
}

/// A clamp or a wrap, as kernels write them.
Term Generator::keep_inside(const Term& index, const Term& length) {
  switch (dice_.weighted({5, 3, 1})) {
    case 0: return clamp(index, out_.integer(0), offset(length, -1));
    case 1: return out_.apply(Op::Rem, {out_.apply(Op::Add, {index, length}), length});
    default: return out_.apply(Op::Abs, {index});
  }
}

int Generator::array_for(const std::vector<int>& extents) {
  const Dice::Branch branch(dice_);
  const bool full = std::ssize(arrays_) == kMostArrays;
  for (int i = 0; i < std::ssize(arrays_); ++i) {
    if (arrays_[i].extents == extents && (full || !dice_.percent(65))) return i;
  }
  return full ? dice_.between(0, kMostArrays - 1) : add_array(extents);
}

Term Generator::local_index(const Place& array) {
  const Dice::Branch branch(dice_);
  switch (dice_.weighted({3, visible_.counters.empty() ? 0 : 3, 3})) {
    case 0: return out_.integer(dice_.between(0, array.length - 1));
    case 1: return dice_.pick(visible_.counters).position;
    default: {
      const Term position = dice_.pick(grid_).position;
      const Term mixed = dice_.percent(50) ? convert(read(0), kInt32) : position;
      return out_.apply(Op::Rem, {mixed, out_.integer(array.length + dice_.between(0, 2))});
    }
  }
}

}  // namespace cellwise::testing
