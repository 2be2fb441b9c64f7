#include "ir/uniforms.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "ir/wide.hpp"

namespace cellwise::ir {

double count_cells(std::span<const std::int32_t> uniforms) {
  double cells = 1;
  for (int axis = 0; axis < 3; ++axis) {
    cells *= uniforms[slot::kEnd + axis] - uniforms[slot::kBegin + axis];
  }
  return cells;
}

Extent3 count_groups(const WorkGroup& group, std::span<const std::int32_t> uniforms) {
  Extent3 counts;
  for (int axis = 0; axis < 3; ++axis) {
    counts[axis] = uniforms[slot::kEnd + axis] - uniforms[slot::kBegin + axis];
  }
  if (group.row_length != 0) counts = {group.row_length, counts[0] / group.row_length, 1};
  for (int axis = 0; axis < 3; ++axis) counts[axis] = (counts[axis] - 1) / group.cells[axis] + 1;
  return counts;
}

namespace slot {
namespace {

bool is_long(const Parameter& parameter) { return size_of(parameter.element.storage) == 8; }

int words_of_address(const Parameter& array) {
  return array.addressing == Parameter::Addressing::Long ? 2 : array.is_view() ? 1 : 0;
}

int words_of(const Parameter& parameter) {
  if (parameter.rank > 0)
    return parameter.rank + (parameter.rank + 1) * words_of_address(parameter);
  return parameter.element.components * (parameter.wide ? kWideParts : is_long(parameter) ? 2 : 1);
}

struct ParameterWord {
  const Parameter* parameter;
  int word;
};

ParameterWord locate(const Declarations& function, int slot) {
  const Parameter* parameter = function.parameters.data();
  int word = slot - kFirstParameter;
  for (; word >= words_of(*parameter); ++parameter) word -= words_of(*parameter);
  return {parameter, word};
}

}  // namespace

int of_parameter(const Declarations& function, int parameter) {
  int slot = kFirstParameter;
  for (int i = 0; i < parameter; ++i) slot += words_of(function.parameters[i]);
  return slot;
}

int count(const Declarations& function) {
  return of_parameter(function, static_cast<int>(function.parameters.size()));
}

bool is_positive(const Declarations& function, int slot) {
  if (slot < kFirstParameter) return slot < kSeed && (slot < kBegin || slot >= kEnd);
  const Parameter& parameter = *locate(function, slot).parameter;
  return parameter.rank > 0 && !parameter.is_view();
}

bool is_whole(const Declarations& function, int slot) {
  if (slot < kFirstParameter) return slot < kSeed;
  const Parameter& parameter = *locate(function, slot).parameter;
  return parameter.rank > 0 ||
         (parameter.element.storage != Storage::Float32 && !is_long(parameter));
}

Type type(const Declarations& function, int slot) {
  if (slot < kFirstParameter) return kInt32;
  const Parameter& parameter = *locate(function, slot).parameter;
  return parameter.rank > 0 || is_long(parameter) ? kInt32 : type_of(parameter.element.storage);
}

std::string name(const Declarations& function, int slot) {
  if (slot < kSeed) {
    constexpr std::array kNames{"size", "begin", "end"};
    return fmt::format("{}.{}", kNames[slot / 3], "xyz"[slot % 3]);
  }
  if (slot < kZero) return fmt::format("seed.{}", slot - kSeed);
  if (slot == kZero) return "zero";
  const auto [parameter, word] = locate(function, slot);
  if (word < parameter->rank) return fmt::format("{}.extent{}", parameter->name, word);
  if (parameter->rank > 0) {
    const auto [number, half] = std::div(word - parameter->rank, words_of_address(*parameter));
    return fmt::format("{}.{}{}", parameter->name,
                       number == 0 ? "offset" : fmt::format("stride{}", number - 1),
                       half > 0 ? "_high" : "");
  }
  if (words_of(*parameter) == 1) return parameter->name;
  return fmt::format("{}.{}", parameter->name, word);
}

}  // namespace slot
}  // namespace cellwise::ir
