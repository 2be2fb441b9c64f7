#ifndef _WIN32
#include <sys/resource.h>
#endif

#include <bit>
#include <csignal>
#include <limits>

#include "io/fixture.hpp"

namespace cellwise::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsNan;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <typename T>
std::string bytes_of(std::initializer_list<T> values, std::endian order = std::endian::little) {
  std::string bytes;
  for (const T& value : values) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    if (order != std::endian::native) std::reverse(bytes.end() - sizeof value, bytes.end());
  }
  return bytes;
}

std::string with_header(const std::string& header, const std::string& data, char version = 1) {
  const std::string length = bytes_of({static_cast<std::uint32_t>(header.size())});
  return std::string("\x93NUMPY") + version + '\0' + length.substr(0, version == 1 ? 2 : 4) +
         header + data;
}

std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                const std::string& fortran = "False", char version = 1) {
  return with_header(
      "{'descr': '" + type + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n",
      data, version);
}

using Npy = FileTest;

TEST_F(Npy, ReadsEveryVersion) {
  for (const char version : {1, 2, 3}) {
    const AnyArray array = load(npy("<f4", "(1, 2)", bytes_of({1.5F, -2.0F}), "False", version));
    EXPECT_EQ(array.shape(), Shape(1, 2));
    EXPECT_THAT(array.read(), ElementsAre(1.5F, -2.0F));
  }
}

TEST_F(Npy, RoundsDoublesAndWidensHalves) {
  EXPECT_THAT(load(npy("<f8", "(2,)", bytes_of<double>({0.1, -kInfinity}))).read(),
              ElementsAre(0.1F, -kInfinity));
  const auto halves = bytes_of<std::uint16_t>({0x3c00, 0xc100, 0x0001, 0x7bff, 0xfc00, 0x7e00});
  EXPECT_THAT(load(npy("<f2", "(6,)", halves)).read(),
              ElementsAre(1, -2.5F, 0x1p-24F, 65504, -kInfinity, IsNan()));
}

TEST_F(Npy, KeepsIntegersExact) {
  EXPECT_THAT(load(npy("<i8", "(2,)", bytes_of<std::int64_t>({-2147483648, 16777217}))).read<int>(),
              ElementsAre(-2147483648, 16777217));
  EXPECT_THAT(load(npy("<u8", "(1,)", bytes_of<std::uint64_t>({4294967295}))).read<unsigned>(),
              ElementsAre(4294967295U));
  EXPECT_THAT(load(npy("|i1", "(1,)", "\xff")).read<std::int8_t>(), ElementsAre(-1));
  EXPECT_THAT(load(npy("|b1", "(2,)", {"\1\0", 2})).read<std::uint8_t>(), ElementsAre(1, 0));
}

TEST_F(Npy, RefusesValuesThatDoNotFit) {
  EXPECT_THAT(refusal_of(npy("<i8", "(1,)", bytes_of<std::int64_t>({2147483648}))),
              HasSubstr("2147483648 does not fit int32"));
  EXPECT_THAT(refusal_of(npy("<u8", "(1,)", bytes_of<std::uint64_t>({4294967296}))),
              HasSubstr("4294967296 does not fit uint32"));
  EXPECT_THAT(refusal_of(npy("<f8", "(1,)", bytes_of({1e39}))), HasSubstr("does not fit float32"));
}

TEST_F(Npy, ReadsBigEndianAndComplexNumbers) {
  EXPECT_THAT(load(npy(">i2", "(2,)", "\x01\x02\xff\xfe")).read<std::int16_t>(),
              ElementsAre(258, -2));
  const AnyArray complex = load(npy(">c16", "(1,)", bytes_of({3.0, -4.0}, std::endian::big)));
  EXPECT_EQ(complex.element().components, 2);
  EXPECT_THAT(complex.read(), ElementsAre(3, -4));
}

TEST_F(Npy, TurnsFortranOrderIntoRows) {
  const AnyArray array = load(npy("|u1", "(2, 3, 2)", "agciekbhdjfl", "True"));
  EXPECT_EQ(array.shape(), Shape(2, 3, 2));
  const std::vector<std::uint8_t> letters = array.read<std::uint8_t>();
  EXPECT_EQ(std::string(letters.begin(), letters.end()), "abcdefghijkl");
}

TEST_F(Npy, ReadsAScalarAsOneElement) {
  EXPECT_EQ(load(npy("<f4", "()", bytes_of({7.0F}))).shape(), Shape(1));
}

TEST_F(Npy, ReadsAScalarAsAnExactArgument) {
  const auto argument = [&](const std::string& type, const std::string& data,
                            const std::string& shape = "()") {
    tools::write_file(path("a.npy"), npy(type, shape, data));
    return io::load_argument(device, path("a.npy"));
  };
  EXPECT_THAT(argument("<f8", bytes_of({0.1})).numbers(), ElementsAre(0.1));
  EXPECT_THAT(argument("<f2", bytes_of<std::uint16_t>({0xc100})).numbers(), ElementsAre(-2.5));
  EXPECT_THAT(argument("<u4", bytes_of({4294967295U})).numbers(), ElementsAre(4294967295));
  EXPECT_THAT(argument(">i8", bytes_of<std::int64_t>({-1700000000123}, std::endian::big)).numbers(),
              ElementsAre(-1700000000123));
  EXPECT_THAT(argument("<c8", bytes_of({3.0F, -4.0F})).numbers(), ElementsAre(3, -4));
  EXPECT_EQ(argument("|b1", "\1").kind(), Argument::Kind::Boolean);
  EXPECT_EQ(argument("|u1", "\1", "(1,)").kind(), Argument::Kind::Array);
  for (const std::uint64_t inexact : {(1ULL << 53) + 1, ~0ULL}) {
    EXPECT_THAT(refusal([&] { argument("<u8", bytes_of({inexact})); }),
                HasSubstr(std::to_string(inexact) + " does not fit"));
  }
}

TEST_F(Npy, WarnsOfWholeDoublesThatAreRounded) {
  load(npy("<f8", "(5,)", bytes_of<double>({0.1, 123456789.5, 4294967296, 6.02e23, kInfinity})));
  EXPECT_THAT(warnings, IsEmpty());
  EXPECT_THAT(load(npy("<f8", "(3,)", bytes_of({0.5, -16777217.0, 123456789.0}))).read(),
              ElementsAre(0.5, -16777216, 123456792));
  EXPECT_THAT(warnings,
              ElementsAre(AllOf(HasSubstr(path("input")), HasSubstr("-16777217 to -16777216"))));
}

TEST_F(Npy, NamesWhatItCannotRead) {
  const std::pair<std::string, const char*> cases[] = {
      {npy("<U3", "(1,)", "abcdabcdabcd"), "type '<U3'"},
      {npy("|O", "(1,)", "pickle"), "type '|O'"},
      {npy("<f4", "(1, 1, 1, 1, 1, 1, 1)", "1234"), "7 axes"},
      {npy("<f4", "(-1,)", "1234"), "header is damaged"},
      {npy("<f4", "(4611686018427387904, 4)", "1234"), "cut short"},
      {npy("<f4", "(0, 4611686018427387904)", ""), "extents are too large"},
      {npy("<f4", "(1,)", "1234", "False", 4), "version 4.0"},
      {with_header("{'descr': [('x', '<f4')]}", ""), "records"},
      {with_header("{'descr': '<f4'}", "1234"), "header is damaged"},
      {"1,2,3\n", "not a PNG, JPEG or .npy file"},
  };
  for (const auto& [contents, cause] : cases) {
    EXPECT_THAT(refusal_of(contents), AllOf(HasSubstr(path("input")), HasSubstr(cause)));
  }
}

TEST_F(Npy, AnEmptyArrayMayBeAsWideAsAnyOther) {
  tools::write_file(path("wide.npy"), npy("<f4", "(0, 1099511627776)", ""));
  EXPECT_EQ(io::load(device, path("wide.npy")).shape(), Shape({0, std::int64_t{1} << 40}));
}

TEST_F(Npy, RefusesEveryTruncation) {
  const std::string whole = npy("<f4", "(2,)", bytes_of({1.0F, 2.0F}));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT(refusal_of(whole.substr(0, size)), HasSubstr("cannot read")) << size;
  }
}

TEST_F(Npy, WritesTheBytesThatNumPyDoes) {
  io::save(path("née à.NPY"), device.upload<Vec<std::int16_t, 2>>({{1, -2}, {3, 4}, {5, 6}}));
  std::string header = "{'descr': '<i2', 'fortran_order': False, 'shape': (3, 2), }";
  header.resize(117, ' ');
  EXPECT_EQ(tools::read_file(path("née à.NPY")),
            with_header(header + '\n', bytes_of<std::int16_t>({1, -2, 3, 4, 5, 6})));
}

using Files = FileTest;

TEST_F(Files, NameAPathThatCannotBeUsed) {
  const AnyArray array = device.upload({1.0F});
  EXPECT_THAT(refusal([&] { io::load(device, path("no.npy")); }), HasSubstr("no.npy: No such"));
  EXPECT_THAT(refusal([&] { io::load(device, path("")); }), HasSubstr("not an ordinary file"));
  EXPECT_THAT(refusal([&] { io::save(path("no/a.npy"), array); }), HasSubstr("a.npy: No such"));
  EXPECT_THAT(refusal([&] { io::save(path("a.txt"), array); }), HasSubstr("must end in .npy"));
  EXPECT_EQ(file_count(), 0);
}

// Windows has no limit on the size of a file, and MinGW makes no links.
#ifndef _WIN32
TEST_F(Files, SurviveAWriteThatFailsHalfway) {
  std::vector<float> noise(100 * 100);
  for (std::size_t i = 0; i < noise.size(); ++i) noise[i] = static_cast<float>(i * i % 251) / 251;
  const AnyArray array = device.upload(noise, {100, 100});
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{100, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);

  for (const char* name : {"out.npy", "out.png", "out.jpg"}) {
    tools::write_file(path(name), "precious");
    setrlimit(RLIMIT_FSIZE, &small);
    const std::string message = refusal([&] { io::save(path(name), array); });
    setrlimit(RLIMIT_FSIZE, &usual);
    EXPECT_THAT(message, HasSubstr("cannot write " + path(name)));
    EXPECT_EQ(tools::read_file(path(name)), "precious");
  }
  EXPECT_EQ(file_count(), 3);
}

TEST_F(Files, KeepTheirLinksAndPermissions) {
  const fs::perms mode = fs::perms::owner_read | fs::perms::owner_write;
  tools::write_file(path("real.npy"), "old");
  fs::permissions(path("real.npy"), mode);
  fs::create_symlink("real.npy", path("link.npy"));
  io::save(path("link.npy"), device.upload({2.5F}));
  EXPECT_TRUE(fs::is_symlink(path("link.npy")));
  EXPECT_EQ(fs::status(path("real.npy")).permissions(), mode);
  EXPECT_THAT(io::load(device, path("real.npy")).read(), ElementsAre(2.5F));
}
#endif

}  // namespace
}  // namespace cellwise::testing
