#include "passes/schedule/schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "cellwise/error.hpp"
#include "ir/function.hpp"

namespace cellwise::passes {
namespace {

constexpr std::array<std::string_view, ir::kAxes> kAxisNames{"x", "y", "z", "parts"};

[[noreturn]] void refuse(std::string_view field) {
  throw ArgumentError(
      fmt::format("cannot read '{}' in the schedule; its fields are block=XxYxZ, group=XxY, run=N, "
                  "lanes=x|y|parts, parts=N, stage=N, unroll=N, matrix=y|z and launches=1, with "
                  "numbers from 1 to 65536",
                  field));
}

int parse_number(std::string_view text, std::string_view field) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (end != text.data() + text.size() || number < 1 || number > 65536) refuse(field);
  return number;
}

/// Such as `8x4`. Those that are left out are 1.
template <std::size_t kAxes>
void parse_sizes(std::string_view text, std::string_view field, std::array<int, kAxes>& sizes) {
  sizes.fill(1);
  for (std::size_t axis = 0; axis < kAxes; ++axis) {
    const std::size_t cross = axis + 1 < kAxes ? text.find('x') : std::string_view::npos;
    sizes[axis] = parse_number(text.substr(0, cross), field);
    if (cross == std::string_view::npos) break;
    text.remove_prefix(cross + 1);
  }
}

void parse_field(std::string_view field, Schedule& schedule) {
  const std::size_t equals = field.find('=');
  if (equals == std::string_view::npos) refuse(field);
  const std::string_view name = field.substr(0, equals);
  const std::string_view value = field.substr(equals + 1);
  if (name == "block") {
    parse_sizes(value, field, schedule.block);
  } else if (name == "group") {
    parse_sizes(value, field, schedule.group);
  } else if (name == "run") {
    schedule.run = parse_number(value, field);
  } else if (name == "lanes") {
    schedule.lane_axis = std::ranges::find(kAxisNames, value) - kAxisNames.begin();
    if (schedule.lane_axis == 2 || schedule.lane_axis == ir::kAxes) refuse(field);
  } else if (name == "parts") {
    schedule.parts = parse_number(value, field);
  } else if (name == "stage") {
    schedule.stage = value == "0" ? 0 : parse_number(value, field);
  } else if (name == "unroll") {
    schedule.unroll = parse_number(value, field);
  } else if (field == "matrix=y" || field == "matrix=z") {
    schedule.matrix_axis = value == "y" ? 1 : 2;
  } else if (field == "launches=1") {
    schedule.may_split = false;
  } else {
    refuse(field);
  }
}

}  // namespace

std::string print(const Schedule& schedule) {
  std::string text = fmt::format("block={}x{}", schedule.block[0], schedule.block[1]);
  if (schedule.block[2] > 1) text += fmt::format("x{}", schedule.block[2]);
  text += fmt::format(" group={}x{}", schedule.group[0], schedule.group[1]);
  if (schedule.run > 1) text += fmt::format(" run={}", schedule.run);
  if (schedule.lane_axis > 0) text += fmt::format(" lanes={}", kAxisNames[schedule.lane_axis]);
  if (schedule.parts > 1) text += fmt::format(" parts={}", schedule.parts);
  if (schedule.stage > 0) text += fmt::format(" stage={}", schedule.stage);
  if (schedule.unroll > 1) text += fmt::format(" unroll={}", schedule.unroll);
  if (schedule.matrix_axis > 0) text += fmt::format(" matrix={}", kAxisNames[schedule.matrix_axis]);
  if (!schedule.may_split) text += " launches=1";
  return text;
}

Schedule parse_schedule(std::string_view text) {
  Schedule schedule;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find(' '), text.size());
    if (length > 0) parse_field(text.substr(0, length), schedule);
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return schedule;
}

}  // namespace cellwise::passes
