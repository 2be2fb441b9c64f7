#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "cellwise/algorithms.hpp"
#include "cellwise/group.hpp"
#include "io/formats.hpp"
#include "io/npy_header.hpp"

namespace cellwise::io {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';
/// NumPy itself reads no more than 10,000.
constexpr std::uint32_t kMaxHeaderBytes = 1 << 20;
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

struct Dtype {
  std::string_view code;
  /// Of one number in the file.
  std::size_t bytes;
  Element element;
  double (*number)(const std::byte*);
  /// Null where the numbers are ours already.
  std::vector<std::byte> (*convert)(std::span<const std::byte>) = nullptr;
};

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

const Dtype& dtype_of(const NpyHeader& header, Precision precision) {
  const std::string_view name = header.dtype;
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

/// Never fills more memory than the stream has bytes, whatever its header or its archive claims.
class Reader {
 public:
  explicit Reader(const ByteStream& stream) : stream_(stream), left_(stream.size) {}

  void require(double count) const {
    if (count > static_cast<double>(left_)) {
      throw FileProblem(fmt::format("it is cut short ({:.0f} more bytes are needed, {} are there)",
                                    count, left_));
    }
  }

  std::vector<std::byte> take(std::size_t count) {
    constexpr std::size_t kStep = 1 << 20;
    require(static_cast<double>(count));
    std::vector<std::byte> bytes;
    bytes.reserve(count);
    for (std::size_t done = 0; done < count; done += kStep) {
      bytes.resize(std::min(done + kStep, count));
      stream_.read(std::span(bytes).subspan(done));
    }
    left_ -= count;
    return bytes;
  }

  void skip(std::size_t count) {
    if (count > 0) stream_.skip(count);
    left_ -= count;
  }

  std::uint32_t little_endian(int bytes) {
    std::uint32_t value = 0;
    for (int i = 0; i < bytes; ++i) value |= std::to_integer<std::uint32_t>(take(1)[0]) << 8 * i;
    return value;
  }

 private:
  const ByteStream& stream_;
  std::uintmax_t left_;
};

NpyHeader read_header(Reader& reader) {
  if (!std::ranges::equal(reader.take(kMagic.size()), std::as_bytes(std::span(kMagic)))) {
    throw FileProblem("it is not in the .npy format");
  }
  const std::uint32_t major = reader.little_endian(1);
  const std::uint32_t minor = reader.little_endian(1);
  if (major < 1 || major > 3) {
    throw FileProblem(fmt::format("version {}.{} of the .npy format is unknown", major, minor));
  }
  const std::uint32_t length = reader.little_endian(major == 1 ? 2 : 4);
  if (length > kMaxHeaderBytes) {
    throw FileProblem(fmt::format("the .npy header is damaged (it claims {} bytes)", length));
  }
  const std::vector<std::byte> text = reader.take(length);
  return parse_npy_header({reinterpret_cast<const char*>(text.data()), text.size()});
}

Shape shape_of(const NpyHeader& header) {
  if (header.shape.size() > Shape::kMaxRank) {
    throw FileProblem(
        fmt::format("it has {} axes, and the limit is {}", header.shape.size(), Shape::kMaxRank));
  }
  return header.shape.empty() ? Shape(1) : Shape(header.shape);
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

/// How many elements come before a process's share.
std::size_t start_of(const Region& share, const Shape& shape) {
  std::size_t start = 0;
  for (int axis = 0; axis < shape.rank(); ++axis) start = start * shape[axis] + share.offset[axis];
  return start;
}

/// The numbers as they are stored, but in this machine's byte order. With a device, only those of
/// this process's share.
std::vector<std::byte> read_numbers(Reader& reader, const NpyHeader& header, const Dtype& dtype,
                                    const Device* device) {
  // A double cannot overflow here, and is exact for any size that a file can have.
  double count = dtype.element.components;
  for (const std::int64_t extent : header.shape) count *= static_cast<double>(extent);
  reader.require(count * static_cast<double>(dtype.bytes));
  auto numbers = static_cast<std::size_t>(count);
  if (device != nullptr) {
    const Region share = group::share_of(*device, shape_of(header));
    reader.skip(start_of(share, shape_of(header)) * dtype.element.components * dtype.bytes);
    numbers = share.shape.count() * dtype.element.components;
  }
  std::vector<std::byte> bytes = reader.take(numbers * dtype.bytes);
  if (header.dtype[0] == (kNativeOrder == '<' ? '>' : '<')) {
    for (std::size_t at = 0; at < bytes.size(); at += dtype.bytes) {
      std::ranges::reverse(std::span(bytes).subspan(at, dtype.bytes));
    }
  }
  return bytes;
}

Argument scalar_of(std::span<const std::byte> stored, const Dtype& dtype) {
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

/// NumPy has no bfloat16, and a float32 holds each exactly.
AnyArray in_numpys_type(const AnyArray& array) {
  return array.element().storage == Storage::BFloat16 ? cast(array, Storage::Float32) : array;
}

/// All that comes before the numbers.
std::string start_of_file(const AnyArray& array) {
  const Element element = array.element();
  const bool is_wide = size_of(element.storage) == 8 || is_half(element.storage);
  const auto dtypes = is_wide ? std::span<const Dtype>(kWideDtypes) : kDtypes;
  const Dtype& dtype = *std::ranges::find(dtypes, Element{element.storage}, &Dtype::element);
  NpyHeader header{.dtype = (dtype.bytes == 1 ? '|' : kNativeOrder) + std::string(dtype.code),
                   .shape = {array.shape().begin(), array.shape().end()}};
  if (element.components > 1) header.shape.push_back(element.components);

  // Version 1.0, padded so that the numbers start at a multiple of 64 bytes.
  std::string text = print_npy_header(header);
  text.append(63 - (kMagic.size() + 4 + text.size()) % 64, ' ') += '\n';
  return std::string(kMagic) + '\1' + '\0' + static_cast<char>(text.size()) +
         static_cast<char>(text.size() >> 8) + text;
}

}  // namespace

Contents read_npy(const ByteStream& stream, const NpyOptions& options) {
  Reader reader(stream);
  const NpyHeader header = read_header(reader);
  const Dtype& dtype = dtype_of(header, options.precision);
  HostArray array{shape_of(header), dtype.element};
  array.is_share = options.device && stream.skip && !header.fortran_order && !header.shape.empty();
  array.bytes = read_numbers(reader, header, dtype, array.is_share ? &*options.device : nullptr);
  if (header.shape.empty() && options.scalar_as_number) return scalar_of(array.bytes, dtype);

  if (dtype.bytes == 8 && dtype.element.storage == Storage::Float32) {
    warn_of_rounded_whole_numbers(array.bytes, options.warn);
  }
  if (dtype.convert != nullptr) array.bytes = dtype.convert(array.bytes);
  if (header.fortran_order) array.bytes = to_row_major(array);
  return array;
}

void write_npy(std::FILE* file, const AnyArray& array) {
  const AnyArray stored = in_numpys_type(array);
  const std::string start = start_of_file(stored);
  const Mapped<std::byte> bytes = stored.map<std::byte>();
  std::fwrite(start.data(), 1, start.size(), file);
  std::fwrite(bytes.data(), 1, bytes.size(), file);
}

void write_npy_in_shares(const std::string& path, const AnyArray& array) {
  const AnyArray stored = in_numpys_type(array);
  const Device device = stored.device();
  const std::size_t first = start_of(group::share_of(device, stored.shape()), stored.shape());
  const Mapped<std::byte> bytes = group::own_share(stored).map<std::byte>();
  replace_file_together(device, path, start_of_file(stored), first * size_of(stored.element()),
                        bytes);
}

}  // namespace cellwise::io
