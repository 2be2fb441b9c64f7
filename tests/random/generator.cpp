// A kernel's setting: its grid, arguments and results.

#include "random/generator.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cstring>
#include <limits>

namespace cellwise::testing {
namespace {

using namespace ir;

constexpr int kMostCells = 6000;

int choose_extent(Dice& dice, int most) {
  const Dice::Branch branch(dice);
  switch (dice.weighted({2, 5, 4, 2})) {
    case 0: return dice.between(1, std::min(most, 9));
    case 1: return dice.between(1, std::min(most, 75));
    case 2:
      return std::min<int>(dice.pick({4, 8, 16, 32, 48, 64, 128, 256}), std::bit_floor(most + 0U));
    default: return dice.between(1, std::min(most, 700));
  }
}

Element choose_element(Dice& dice) {
  const Dice::Branch branch(dice);
  const auto storage = static_cast<Storage>(dice.weighted({24, 5, 1, 1, 1, 1, 3}));
  return {storage, 1 + dice.weighted({14, 1, 2, 3})};
}

Interval range_of(Storage storage) {
  if (size_of(storage) == 4) return {};
  const int values = 1 << (8 * size_of(storage));
  return is_unsigned(storage) ? Interval{0, values - 1} : Interval{-values / 2, values / 2 - 1};
}

}  // namespace

Specimen generate_specimen(Dice& dice, bool for_shader) {
  return Generator(dice, for_shader).run();
}

Specimen Generator::run() {
  specimen_.cell.name = "kernel";
  specimen_.uniforms.resize(slot::kFirstParameter);
  choose_arithmetic();
  choose_grid();
  choose_region();
  choose_outputs();
  write_body();
  if (javascript_) {
    std::string names;
    for (const Parameter& each : specimen_.cell.parameters) {
      names += (names.empty() ? "" : ", ") + each.name;
    }
    specimen_.javascript = fmt::format("function kernel({}) {{\n{}}}\n", names, out_.text());
  }
  return std::move(specimen_);
}

void Generator::choose_arithmetic() {
  const auto math = static_cast<MathMode>(dice_.weighted({13, 6, 1}));
  specimen_.cell.math = math;
  specimen_.is_exact = exact_ = math != MathMode::Strict;
  javascript_ = dice_.percent(50);
  const Dice::Branch branch(dice_);
  // A GPU may take x * 0 to be 0, and JavaScript's whole numbers have no -0 to divide by.
  specials_ = dice_.percent(for_shader_ ? 75 : 25) && math != MathMode::Fast &&
              (exact_ ? !for_shader_ : !javascript_);
}

void Generator::choose_grid() {
  const int rank = 1 + dice_.weighted({3, 7, 2});
  const bool flattened = rank == 2 && dice_.percent(20);
  Extent3 size{1, 1, 1};
  for (int axis = 0; axis < rank; ++axis) {
    size[axis] = choose_extent(dice_, kMostCells / cells_);
    cells_ *= size[axis];
  }

  const Extent3 rows = size;
  if (flattened) {
    const int missing = dice_.percent(25) ? dice_.between(0, size[0] - 1) : 0;
    size = {cells_ - missing, 1, 1};
  }
  for (int axis = 0; axis < 3; ++axis) {
    specimen_.uniforms[slot::kSize + axis] = specimen_.uniforms[slot::kEnd + axis] = size[axis];
    if (axis >= (flattened ? 1 : rank)) continue;
    const std::string name(1, "xyz"[axis]);
    grid_.push_back(
        {{{kInt32, {0, size[axis] - 1}}, out_.builder().cell(axis), "this.thread." + name},
         {{kInt32, Interval::point(size[axis])},
          out_.builder().size(axis),
          "this.output." + name}});
  }
  if (!flattened) return;

  const Term index = grid_[0].position;
  const Term width = length(rows[0]);
  const Term row = out_.named(out_.apply(Op::Div, {index, width}));
  Term column = dice_.percent(30) ? out_.apply(Op::Sub, {index, out_.apply(Op::Mul, {row, width})})
                                  : out_.apply(Op::Rem, {index, width});
  column.range = {0, rows[0] - 1};
  grid_ = {{out_.named(column), width}, {row, length(rows[1])}};
  visible_.constants.push_back(index);
}

void Generator::choose_region() {
  const Dice::Branch branch(dice_);
  if (!dice_.percent(15)) return;
  for (int axis = 0; axis < 3; ++axis) {
    std::int32_t& begin = specimen_.uniforms[slot::kBegin + axis];
    std::int32_t& end = specimen_.uniforms[slot::kEnd + axis];
    if (dice_.percent(70)) begin = dice_.between(0, end / 2);
    if (dice_.percent(30)) begin -= begin % 4;
    if (dice_.percent(70)) end = dice_.between(begin + 1, end);
  }
}

void Generator::choose_outputs() {
  const Dice::Branch branch(dice_);
  const int count = javascript_ ? 1 : 1 + dice_.weighted({6, 3, 1});
  for (int output = 0; output < count; ++output) {
    const Element element = choose_element(dice_);
    specimen_.cell.outputs.push_back(element);
    for (int i = 0; i < element.components; ++i) {
      result_variables_.push_back(out_.builder().variable(type_of(element.storage)));
    }
  }
}

void Generator::write_body() {
  Builder& builder = out_.builder();
  whole_body_ = builder.open(Op::Scope);
  const int family = dice_.weighted({5, 9, 7, 3});
  if (family == 0) {
    rearrangement();
  } else if (family == 1) {
    // With little around it, so that the passes for long sums and for stencils take it.
    if (dice_.percent(30)) statements(2);
    reduction();
    if (dice_.percent(25)) statements(2);
  } else if (family == 3) {
    array_work();
    if (dice_.percent(25)) statements(2);
  } else {
    for (int count = dice_.between(1, 3); count > 0; --count) declaration();
    statements(6);
  }
  write_return();
  builder.close();

  std::vector<Value> components;
  components.reserve(result_variables_.size());
  for (const int variable : result_variables_) components.push_back(builder.get(variable));
  builder.yield(std::move(components));
}

/// Everything in sight goes into some component, so that no wrong value stays hidden.
std::vector<Term> Generator::result() {
  std::vector<Term> components;
  for (const int variable : result_variables_) {
    const Type type = specimen_.cell.variables[variable].type;
    components.push_back(any(type, dice_.between(0, 2)));
  }
  std::vector<Term> ingredients = visible_.constants;
  for (const Place& place : visible_.places) {
    ingredients.push_back(place.length > 0 ? out_.get(place, local_index(place)) : out_.get(place));
  }
  for (std::size_t i = 0; i < ingredients.size(); ++i) {
    const Dice::Branch branch(dice_);
    if (!dice_.percent(95)) continue;
    Term& component = components[i % components.size()];
    component = arithmetic(Op::Add, component, convert(ingredients[i], component.type));
  }
  return components;
}

void Generator::write_return() {
  const std::vector<Term> components = result();
  for (std::size_t i = 0; i < components.size(); ++i) {
    out_.builder().set(result_variables_[i], components[i].value);
  }
  const std::string list = list_text(components);
  out_.jump(
      {whole_body_, components.size() > 1 ? "return [" + list + "];" : "return " + list + ";"});
}

int Generator::add_parameter(Element element, int rank, const std::vector<std::int32_t>& words) {
  std::vector<Parameter>& parameters = specimen_.cell.parameters;
  const int index = static_cast<int>(parameters.size());
  parameters.push_back({fmt::format("{}{}", rank > 0 ? 'a' : 's', index), element, rank});
  specimen_.uniforms.insert(specimen_.uniforms.end(), words.begin(), words.end());
  specimen_.inputs.emplace_back();
  return index;
}

/// A new argument. A Float one is a quarter more than `value`.
Term Generator::scalar(Type type, int value) {
  const bool whole = type == kInt32;
  const std::int32_t word = whole ? value : std::bit_cast<std::int32_t>(value + 0.25F);
  const int parameter = add_parameter({whole ? Storage::Int32 : Storage::Float32}, 0, {word});
  return {{type, {value, whole ? value : value + 1}, whole ? 0 : 2},
          out_.builder().scalar(parameter),
          specimen_.cell.parameters[parameter].name};
}

/// One of the ways in which a kernel learns a size.
Term Generator::length(int value) {
  const Dice::Branch branch(dice_);
  switch (dice_.weighted({4, 3, 2})) {
    case 0: return out_.integer(value);
    case 1: return scalar(kInt32, value);
    default: {
      const Array& array = arrays_[array_for({value})];
      const std::string& name = specimen_.cell.parameters[array.parameter].name;
      if (array.extents[0] != value) return out_.integer(value);
      return {{kInt32, Interval::point(value)},
              out_.builder().extent(array.parameter, 0),
              name + ".length"};
    }
  }
}

int Generator::add_array(const std::vector<int>& extents) {
  const Element element = choose_element(dice_);
  Array array{add_parameter(element, static_cast<int>(extents.size()), extents), extents};
  {
    const Dice::Branch branch(dice_);
    specimen_.cell.parameters.back().boundary = static_cast<Boundary>(dice_.weighted({6, 2, 2, 1}));
  }
  fill(array, element);
  arrays_.push_back(std::move(array));
  return static_cast<int>(arrays_.size()) - 1;
}

void Generator::fill(Array& array, Element element) {
  const Interval whole = range_of(element.storage);
  if (element.storage == Storage::Float32) {
    array.contents = {kFloat32, {-8, 8}, 2};
  } else {
    array.contents = {kInt32, dice_.percent(40) ? whole : intersection(whole, {-5, 40})};
  }

  Dice data(dice_.next(), {});
  std::size_t count = element.components;
  for (const int extent : array.extents) count *= extent;
  const bool only_zeros = specials_ && dice_.percent(25);
  const auto draw_float = [&] {
    if (only_zeros) return data.pick({0.0F, 0.0F, 0.0F, -0.0F});
    constexpr float kInfinity = std::numeric_limits<float>::infinity();
    if (specials_ && data.between(0, 150) == 0) {
      return data.pick({kInfinity, -kInfinity, -0.0F, std::numeric_limits<float>::quiet_NaN()});
    }
    return exact_ ? data.between(-32, 32) * 0x1p-2F : data.between(-(1 << 30), 1 << 30) * 0x1p-27F;
  };

  const auto [low, high] = array.contents.range;
  const std::size_t size = size_of(element.storage);
  Bytes& bytes = specimen_.inputs[array.parameter];
  bytes.resize(count * size);
  for (std::size_t i = 0; i < count; ++i) {
    const std::int32_t word = array.contents.type == kFloat32
                                  ? std::bit_cast<std::int32_t>(draw_float())
                              : data.percent(3) ? static_cast<std::int32_t>(data.pick({low, high}))
                                                : data.between(low, high);
    std::memcpy(&bytes[i * size], &word, size);
  }
}

}  // namespace cellwise::testing
