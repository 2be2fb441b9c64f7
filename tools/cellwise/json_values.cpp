#include "json_values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "rounding.hpp"
#include "warning.hpp"

namespace cellwise::command {
namespace {

using nlohmann::json;

std::optional<double> special_number(std::string_view name) {
  if (name == "NaN") return std::numeric_limits<double>::quiet_NaN();
  if (name == "Infinity") return std::numeric_limits<double>::infinity();
  if (name == "-Infinity") return -std::numeric_limits<double>::infinity();
  return std::nullopt;
}

double number_of(const json& value, Precision precision) {
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  if (value.is_string()) {
    if (const auto number = special_number(value.get<std::string>())) return *number;
  }
  if (!value.is_number()) {
    throw ArgumentError(fmt::format("expected a number, but found {}",
                                    value.is_primitive() ? value.dump() : "an object"));
  }
  const auto number = value.get<double>();
  if (precision == Precision::Single && std::isinf(static_cast<float>(number))) {
    throw ArgumentError(fmt::format("{} does not fit float32", number));
  }
  // The parser takes an integer for signed only where it has a minus sign.
  return value.type() == json::value_t::number_integer ? std::copysign(number, -1) : number;
}

/// As the first item at each depth has it.
Shape shape_of(const json& array) {
  Shape shape;
  for (const json* row = &array; row->is_array(); row = &row->front()) {
    shape.append(row->size());
    if (row->empty()) break;
  }
  return shape;
}

void flatten(const json& value, const Shape& shape, int axis, const std::string& position,
             std::vector<const json*>& leaves) {
  const auto describe = [](std::int64_t length) {
    return length < 0 ? "a number" : fmt::format("a row of {}", length);
  };
  const std::int64_t length = value.is_array() ? std::ssize(value) : -1;
  const std::int64_t expected = axis < shape.rank() ? shape[axis] : -1;
  if (length != expected) {
    throw ArgumentError(fmt::format("the array is ragged: {} is {}, but the first is {}", position,
                                    describe(length), describe(expected)));
  }
  if (!value.is_array()) leaves.push_back(&value);
  for (std::int64_t i = 0; i < length; ++i) {
    flatten(value[i], shape, axis + 1, fmt::format("{}[{}]", position, i), leaves);
  }
}

std::vector<const json*> leaves_of(const json& rows) {
  std::vector<const json*> leaves;
  flatten(rows, shape_of(rows), 0, "", leaves);
  return leaves;
}

bool is_beyond_doubles(const json* value) {
  const bool is_negative = value->type() == json::value_t::number_integer;
  if (!value->is_number_integer()) return false;
  const std::uint64_t size =
      is_negative ? -value->get<std::uint64_t>() : value->get<std::uint64_t>();
  return size != 0 && (size >> std::countr_zero(size)) >> std::numeric_limits<double>::digits != 0;
}

template <typename Number>
bool all_fit(const std::vector<double>& numbers) {
  return std::ranges::all_of(numbers, [](double number) {
    return number >= std::numeric_limits<Number>::lowest() &&
           number <= std::numeric_limits<Number>::max() && static_cast<Number>(number) == number;
  });
}

void warn_of_rounded_whole_numbers(const std::vector<double>& numbers, const std::string& name) {
  const auto rounded = std::ranges::find_if(numbers, [](double number) {
    return is_exact_whole(number) && static_cast<float>(number) != number;
  });
  if (rounded == numbers.end()) return;
  warn(
      fmt::format("the value of '{}': whole numbers are rounded to float32, such as {:.0f} to "
                  "{:.0f}, since no 32-bit type holds all of the array",
                  name, *rounded, static_cast<float>(*rounded)));
}

/// Of floats, unless only integers hold every number exactly.
AnyArray array_of(const json& rows, const std::string& name, const Device& device,
                  Precision precision) {
  const Shape shape = shape_of(rows);
  std::vector<double> numbers;
  const std::vector<const json*> leaves = leaves_of(rows);
  numbers.reserve(leaves.size());
  for (const json* each : leaves) numbers.push_back(number_of(*each, precision));
  if (const auto rounded = std::ranges::find_if(leaves, is_beyond_doubles);
      rounded != leaves.end()) {
    warn(fmt::format(
        "the value of '{}': whole numbers are rounded, such as {}; a .npy file keeps them", name,
        (*rounded)->dump()));
  }
  const auto upload_as = [&]<typename Number>(Number) {
    return AnyArray(device.upload(std::vector<Number>(numbers.begin(), numbers.end()), shape));
  };
  if (precision == Precision::Double) return upload_as(double{});
  if (all_fit<float>(numbers)) return upload_as(float{});
  if (all_fit<std::int32_t>(numbers)) return upload_as(std::int32_t{});
  if (all_fit<std::uint32_t>(numbers)) return upload_as(std::uint32_t{});
  warn_of_rounded_whole_numbers(numbers, name);
  return upload_as(float{});
}

/// The fewest digits that give this float again, but a whole number in full.
std::string text_of(std::floating_point auto number) {
  if (std::isnan(number)) return R"("NaN")";
  if (std::isinf(number)) return number > 0 ? R"("Infinity")" : R"("-Infinity")";
  if (number == 0) return std::signbit(number) ? "-0.0" : "0";
  const bool whole = std::trunc(number) == number && std::abs(number) < 1e21F;
  return whole ? fmt::format("{:.0f}", number) : fmt::format("{}", number);
}

std::string text_of(HalfFloat auto number) { return text_of(float{number}); }

std::string text_of(std::integral auto number) { return std::to_string(number); }

/// The first `lined_axes` put each item on a line of its own.
template <typename Number>
void print_nested(std::span<const std::int64_t> extents, int lined_axes, int depth,
                  const Number*& next) {
  if (extents.empty()) {
    std::fputs(text_of(*next++).c_str(), stdout);
    return;
  }
  std::fputs("[", stdout);
  const std::string separator = depth < lined_axes ? ",\n" + std::string(depth + 1, ' ') : ", ";
  for (std::int64_t i = 0; i < extents.front(); ++i) {
    if (i > 0) std::fputs(separator.c_str(), stdout);
    print_nested(extents.subspan(1), lined_axes, depth + 1, next);
  }
  std::fputs("]", stdout);
}

template <typename Number>
void print_as(const AnyArray& array) {
  std::vector<std::int64_t> extents(array.shape().begin(), array.shape().end());
  if (array.element().components > 1) extents.push_back(array.element().components);
  const Mapped<Number> numbers = array.map<Number>();
  const Number* next = numbers.data();
  print_nested(extents, array.rank() - 1, 0, next);
  std::fputs("\n", stdout);
}

/// For text that is not valid JSON: whether it has an extension, or names an array after a colon.
bool is_file_name(const std::string& text) {
  if (std::isalpha(static_cast<unsigned char>(text.back())) != 0) return true;
  return text.find(':') != std::string::npos && !text.starts_with('[') && !text.starts_with('{');
}

}  // namespace

std::optional<Argument> from_json(const Assignment& assignment, const Device& device,
                                  Precision precision) {
  const auto& [name, text] = assignment;
  if (const auto number = special_number(text)) return *number;
  json value;
  try {
    value = json::parse(text);
  } catch (const json::exception& error) {
    if (is_file_name(text)) return std::nullopt;
    const std::string_view message = error.what();
    throw ArgumentError(fmt::format("invalid JSON:{}", message.substr(message.find(']') + 1)));
  }
  if (value.is_array()) return array_of(value, name, device, precision);
  if (value.is_boolean()) return value.get<bool>();
  return number_of(value, precision);
}

std::optional<Argument> integers_from_json(const std::string& text, const Device& device,
                                           Precision precision) {
  const json value = json::parse(text, nullptr, /*allow_exceptions=*/false);
  const auto is_int64 = [](const json* each) {
    return each->is_number_unsigned() ? std::in_range<std::int64_t>(each->get<std::uint64_t>())
                                      : each->is_number_integer();
  };
  if (is_int64(&value)) return value.get<std::int64_t>();
  if (!value.is_array()) return std::nullopt;
  const std::vector<const json*> leaves = leaves_of(value);
  const auto upload_as = [&]<typename Number>(Number) -> Argument {
    std::vector<Number> numbers;
    numbers.reserve(leaves.size());
    for (const json* each : leaves)
      numbers.push_back(
          static_cast<Number>(each->is_boolean() ? each->get<bool>() : each->get<std::int64_t>()));
    return AnyArray(device.upload(numbers, shape_of(value)));
  };
  if (leaves.empty()) return std::nullopt;
  if (std::ranges::all_of(leaves, &json::is_boolean)) return upload_as(std::uint8_t{});
  if (!std::ranges::all_of(leaves, is_int64)) return std::nullopt;
  const auto is_int32 = [](const json* each) {
    return std::in_range<std::int32_t>(each->get<std::int64_t>());
  };
  return precision == Precision::Single && std::ranges::all_of(leaves, is_int32)
             ? upload_as(std::int32_t{})
             : upload_as(std::int64_t{});
}

void print_json(const AnyArray& array) {
  with_number_type(array.element().storage,
                   [&]<typename Number>(Number) { print_as<Number>(array); });
}

}  // namespace cellwise::command
