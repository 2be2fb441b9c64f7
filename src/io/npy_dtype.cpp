#include "io/npy_dtype.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

namespace cellwise::io {
namespace {

/// Up to here a double holds every whole number. Beyond, each is whole only for lack of bits.
constexpr double kLargestExactDouble = 0x1p53;

std::uint8_t from_bool(std::uint8_t byte) { return byte != 0 ? 1 : 0; }

float from_half(std::uint16_t bits) { return std::bit_cast<Float16>(bits); }

float from_double(double value) {
  const auto rounded = static_cast<float>(value);
  if (std::isinf(rounded) && !std::isinf(value)) {
    throw FileProblem(fmt::format("the value {} does not fit float32", value));
  }
  return rounded;
}

template <typename To, typename From>
To from_long(From value) {
  if (!std::in_range<To>(value)) {
    throw FileProblem(fmt::format("the value {} does not fit {}; save floats to have it rounded",
                                  value, name_of(element_of<To>.storage)));
  }
  return static_cast<To>(value);
}

/// A file's number, in this machine's byte order.
template <typename Stored>
Stored number_at(const std::byte* bytes) {
  Stored number;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

/// Turns a file's numbers into ours.
template <typename To, typename From, To (*one)(From)>
std::vector<std::byte> convert(std::span<const std::byte> stored) {
  const std::size_t count = stored.size() / sizeof(From);
  std::vector<std::byte> bytes(count * sizeof(To));
  for (std::size_t i = 0; i < count; ++i) {
    const To to = one(number_at<From>(&stored[i * sizeof(From)]));
    std::memcpy(&bytes[i * sizeof to], &to, sizeof to);
  }
  return bytes;
}

/// For an argument, which is a double.
template <typename Stored>
double exactly(const std::byte* bytes) {
  const auto stored = number_at<Stored>(bytes);
  const auto number = static_cast<double>(stored);
  if constexpr (std::same_as<Stored, double>) {
    from_double(stored);  // Which refuses what float32 has no room for.
  } else if constexpr (sizeof(Stored) == sizeof(double)) {
    // The largest round up to a power of two, which cannot be converted back.
    if (number == static_cast<double>(std::numeric_limits<Stored>::max()) ||
        static_cast<Stored>(number) != stored) {
      throw FileProblem(fmt::format(
          "the value {} does not fit a number's 53 bits; save a float to have it rounded", stored));
    }
  }
  return number;
}

double half_exactly(const std::byte* bytes) { return from_half(number_at<std::uint16_t>(bytes)); }

using std::int16_t, std::int32_t, std::int64_t, std::int8_t;
using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

/// The first entry for each Storage is the one that we write.
constexpr Dtype kDtypes[] = {
    {"f4", 4, {Storage::Float32}, exactly<float>},
    {"i4", 4, {Storage::Int32}, exactly<int32_t>},
    {"u4", 4, {Storage::Uint32}, exactly<uint32_t>},
    {"i2", 2, {Storage::Int16}, exactly<int16_t>},
    {"u2", 2, {Storage::Uint16}, exactly<uint16_t>},
    {"i1", 1, {Storage::Int8}, exactly<int8_t>},
    {"u1", 1, {Storage::Uint8}, exactly<uint8_t>},
    {"b1", 1, {Storage::Uint8}, exactly<uint8_t>, convert<uint8_t, uint8_t, from_bool>},
    {"f2", 2, {Storage::Float32}, half_exactly, convert<float, uint16_t, from_half>},
    {"f8", 8, {Storage::Float32}, exactly<double>, convert<float, double, from_double>},
    {"i8", 8, {Storage::Int32}, exactly<int64_t>, convert<int32_t, int64_t, from_long>},
    {"u8", 8, {Storage::Uint32}, exactly<uint64_t>, convert<uint32_t, uint64_t, from_long>},
    {"c8", 4, {Storage::Float32, 2}, exactly<float>},
    {"c16", 8, {Storage::Float32, 2}, exactly<double>, convert<float, double, from_double>},
};

/// These take the place of the entries that narrow, under double precision and in writing.
constexpr Dtype kWideDtypes[] = {
    {"f2", 2, {Storage::Float16}, half_exactly},
    {"f8", 8, {Storage::Float64}, number_at<double>},
    {"i8", 8, {Storage::Int64}, exactly<int64_t>},
    {"u8", 8, {Storage::Uint64}, exactly<uint64_t>},
    {"c16", 8, {Storage::Float64, 2}, number_at<double>},
};

}  // namespace

const Dtype& dtype_named(std::string_view name, Precision precision) {
  const auto is_named = [&](const Dtype& dtype) {
    return name.find_first_of("<>|=") == 0 && name.substr(1) == dtype.code;
  };
  const auto* wide = std::ranges::find_if(kWideDtypes, is_named);
  if (precision == Precision::Double && wide != std::end(kWideDtypes)) return *wide;
  const auto* found = std::ranges::find_if(kDtypes, is_named);
  if (found == std::end(kDtypes)) {
    throw FileProblem(fmt::format(
        "its type '{}' is not one that can be read; convert it with astype('float32')", name));
  }
  return *found;
}

const Dtype& dtype_for(Storage storage) {
  const bool is_wide = size_of(storage) == 8 || is_half(storage);
  const auto dtypes = is_wide ? std::span<const Dtype>(kWideDtypes) : kDtypes;
  return *std::ranges::find(dtypes, Element{storage}, &Dtype::element);
}

Argument scalar_of(std::span<const std::byte> stored, const Dtype& dtype) {
  if (dtype.element.storage == Storage::Int64) return number_at<std::int64_t>(stored.data());
  if (dtype.element.storage == Storage::Uint64) return number_at<std::uint64_t>(stored.data());
  const double first = dtype.number(stored.data());
  if (dtype.code == "b1") return first != 0;
  if (dtype.element.components == 1) return first;
  return std::array{first, dtype.number(&stored[dtype.bytes])};
}

void warn_of_rounded_whole_numbers(std::span<const std::byte> doubles, const Warn& warn) {
  for (std::size_t at = 0; at < doubles.size(); at += sizeof(double)) {
    const auto number = number_at<double>(&doubles[at]);
    if (std::abs(number) > kLargestExactDouble || std::trunc(number) != number) continue;
    if (const auto rounded = static_cast<float>(number); rounded != number) {
      return warn(
          fmt::format("whole numbers are rounded to float32, such as {:.0f} to {:.0f}; integer "
                      "types stay exact",
                      number, rounded));
    }
  }
}

}  // namespace cellwise::io
