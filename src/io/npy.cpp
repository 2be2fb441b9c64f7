#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "io/formats.hpp"
#include "io/npy_header.hpp"

namespace cellwise::io {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';

std::uint8_t from_bool(std::uint8_t byte) { return byte != 0 ? 1 : 0; }

float from_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  const float magnitude = exponent == 0   ? std::ldexp(fraction, -24)
                          : exponent < 31 ? std::ldexp(fraction + 1024, exponent - 25)
                          : fraction == 0 ? INFINITY
                                          : NAN;
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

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

/// Turns a file's numbers, in this machine's byte order, into ours.
template <typename To, typename From, To (*one)(From)>
std::vector<std::byte> convert(std::span<const std::byte> stored) {
  const std::size_t count = stored.size() / sizeof(From);
  std::vector<std::byte> bytes(count * sizeof(To));
  for (std::size_t i = 0; i < count; ++i) {
    From from;
    std::memcpy(&from, &stored[i * sizeof from], sizeof from);
    const To to = one(from);
    std::memcpy(&bytes[i * sizeof to], &to, sizeof to);
  }
  return bytes;
}

struct Dtype {
  std::string_view code;
  /// Of one number in the file.
  std::size_t bytes;
  Element element;
  /// Null where the numbers are ours already.
  std::vector<std::byte> (*convert)(std::span<const std::byte>) = nullptr;
};

/// The first entry for each Storage is the one that we write.
constexpr Dtype kDtypes[] = {
    {"f4", 4, {Storage::Float32}},
    {"i4", 4, {Storage::Int32}},
    {"u4", 4, {Storage::Uint32}},
    {"i2", 2, {Storage::Int16}},
    {"u2", 2, {Storage::Uint16}},
    {"i1", 1, {Storage::Int8}},
    {"u1", 1, {Storage::Uint8}},
    {"b1", 1, {Storage::Uint8}, convert<std::uint8_t, std::uint8_t, from_bool>},
    {"f2", 2, {Storage::Float32}, convert<float, std::uint16_t, from_half>},
    {"f8", 8, {Storage::Float32}, convert<float, double, from_double>},
    {"i8", 8, {Storage::Int32}, convert<std::int32_t, std::int64_t, from_long>},
    {"u8", 8, {Storage::Uint32}, convert<std::uint32_t, std::uint64_t, from_long>},
    {"c8", 4, {Storage::Float32, 2}},
    {"c16", 8, {Storage::Float32, 2}, convert<float, double, from_double>},
};

const Dtype& dtype_of(const NpyHeader& header) {
  const std::string_view name = header.dtype;
  const auto* found = std::ranges::find_if(kDtypes, [&](const Dtype& dtype) {
    return name.find_first_of("<>|=") == 0 && name.substr(1) == dtype.code;
  });
  if (found == std::end(kDtypes)) {
    throw FileProblem(fmt::format(
        "its type '{}' is not one that can be read; convert it with astype('float32')", name));
  }
  return *found;
}

/// Never takes more memory than the file has bytes, whatever its header claims.
class Reader {
 public:
  Reader(std::FILE* file, std::uintmax_t file_bytes) : file_(file), left_(file_bytes) {}

  std::vector<std::byte> take(double count) {
    if (count > static_cast<double>(left_)) {
      throw FileProblem(fmt::format("it is cut short ({:.0f} more bytes are needed, {} are there)",
                                    count, left_));
    }
    std::vector<std::byte> bytes(static_cast<std::size_t>(count));
    if (std::fread(bytes.data(), 1, bytes.size(), file_) != bytes.size()) {
      throw FileProblem("reading it failed");
    }
    left_ -= bytes.size();
    return bytes;
  }

  std::uint32_t little_endian(int bytes) {
    std::uint32_t value = 0;
    for (int i = 0; i < bytes; ++i) value |= std::to_integer<std::uint32_t>(take(1)[0]) << 8 * i;
    return value;
  }

 private:
  std::FILE* file_;
  std::uintmax_t left_;
};

NpyHeader read_header(Reader& reader) {
  reader.take(kMagic.size());
  const std::uint32_t major = reader.little_endian(1);
  const std::uint32_t minor = reader.little_endian(1);
  if (major < 1 || major > 3) {
    throw FileProblem(fmt::format("version {}.{} of the .npy format is unknown", major, minor));
  }
  const std::vector<std::byte> text = reader.take(reader.little_endian(major == 1 ? 2 : 4));
  return parse_npy_header({reinterpret_cast<const char*>(text.data()), text.size()});
}

Shape shape_of(const NpyHeader& header) {
  if (header.shape.size() > Shape::kMaxRank) {
    throw FileProblem(
        fmt::format("it has {} axes, and the limit is {}", header.shape.size(), Shape::kMaxRank));
  }
  const Shape shape = header.shape.empty() ? Shape(1) : Shape(header.shape);
  if (std::ranges::count(shape, 0) > 0) {
    throw FileProblem("it is empty (its shape is " + to_string(shape) + ")");
  }
  return shape;
}

/// From the order in which the first index changes fastest.
std::vector<std::byte> to_row_major(const HostArray& array) {
  const std::size_t size = size_of(array.element);
  std::vector<std::byte> bytes(array.bytes.size());
  for (std::size_t from = 0; from < array.shape.count(); ++from) {
    std::size_t to = 0;
    std::size_t rest = from;
    for (const std::size_t extent : array.shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(&bytes[to * size], &array.bytes[from * size], size);
  }
  return bytes;
}

}  // namespace

HostArray read_npy(std::FILE* file, std::uintmax_t file_bytes) {
  Reader reader(file, file_bytes);
  const NpyHeader header = read_header(reader);
  const Dtype& dtype = dtype_of(header);
  HostArray array{shape_of(header), dtype.element};

  // A double cannot overflow here, and is exact for any size that a file can have.
  auto bytes = static_cast<double>(dtype.bytes * dtype.element.components);
  for (const std::int64_t extent : array.shape) bytes *= static_cast<double>(extent);
  array.bytes = reader.take(bytes);

  if (header.dtype[0] == (kNativeOrder == '<' ? '>' : '<')) {
    for (std::size_t at = 0; at < array.bytes.size(); at += dtype.bytes) {
      std::ranges::reverse(std::span(array.bytes).subspan(at, dtype.bytes));
    }
  }
  if (dtype.convert != nullptr) array.bytes = dtype.convert(array.bytes);
  if (header.fortran_order) array.bytes = to_row_major(array);
  return array;
}

void write_npy(std::FILE* file, const AnyArray& array) {
  const Element element = array.element();
  const Dtype& dtype = *std::ranges::find(kDtypes, Element{element.storage}, &Dtype::element);
  NpyHeader header{.dtype = (dtype.bytes == 1 ? '|' : kNativeOrder) + std::string(dtype.code),
                   .shape = {array.shape().begin(), array.shape().end()}};
  if (element.components > 1) header.shape.push_back(element.components);

  // Version 1.0, padded so that the numbers start at a multiple of 64 bytes.
  std::string text = print_npy_header(header);
  text.append(63 - (kMagic.size() + 4 + text.size()) % 64, ' ') += '\n';
  const std::string start = std::string(kMagic) + '\1' + '\0' + static_cast<char>(text.size()) +
                            static_cast<char>(text.size() >> 8) + text;
  const Mapped<std::byte> bytes = array.map<std::byte>();
  std::fwrite(start.data(), 1, start.size(), file);
  std::fwrite(bytes.data(), 1, bytes.size(), file);
}

}  // namespace cellwise::io
