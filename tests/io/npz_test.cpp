// tests/project has the archives that NumPy itself writes.

#include <zip.h>

#include <cstring>

#include "io/fixture.hpp"

namespace cellwise::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Npz : public FileTest {
 protected:
  std::string member(const std::vector<int>& values) const {
    io::save(path("member.npy"), device.upload(values));
    return tools::read_file(path("member.npy"));
  }

  std::string archive(const std::vector<std::pair<std::string, std::string>>& members,
                      int method = ZIP_CM_DEFLATE) const {
    zip_t* zip = zip_open(path("archive").c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const auto& [name, bytes] : members) {
      zip_source_t* source = zip_source_buffer(zip, bytes.data(), bytes.size(), 0);
      zip_set_file_compression(zip, zip_file_add(zip, name.c_str(), source, 0), method, 0);
    }
    EXPECT_EQ(zip_close(zip), 0);
    return tools::read_file(path("archive"));
  }

  /// With another unpacked size for the last member, in the archive's directory.
  static std::string claiming(std::uint32_t size, std::string archive) {
    std::memcpy(&archive[archive.rfind("PK\1\2") + 24], &size, sizeof size);
    return archive;
  }

  std::vector<int> numbers_in(const std::string& name) const {
    return io::load(device, path(name)).read<int>();
  }
};

TEST_F(Npz, NeedsNoNameForItsOnlyArray) {
  for (const int method : {ZIP_CM_STORE, ZIP_CM_DEFLATE}) {
    const std::string file = archive({{"notes.txt", "hello"}, {"a.npy", member({1, 2})}}, method);
    EXPECT_THAT(load(file).read<int>(), ElementsAre(1, 2));
  }
}

TEST_F(Npz, PicksByNameOrListsTheNames) {
  tools::write_file(path("12:00.npz"),
                    archive({{"a.npy", member({1})}, {"b/é:c.npy", member({2})}}));
  EXPECT_THAT(numbers_in("12:00.npz:a"), ElementsAre(1));
  EXPECT_THAT(numbers_in("12:00.npz:b/é:c"), ElementsAre(2));
  EXPECT_THAT(refusal([&] { numbers_in("12:00.npz"); }), HasSubstr(R"(arrays "a", "b/é:c"; pick)"));
  EXPECT_THAT(refusal([&] { numbers_in("12:00.npz:z"); }),
              HasSubstr(R"(no array "z", only "a", "b/é:c")"));
  EXPECT_THAT(refusal([&] { numbers_in("member.npy:a"); }), HasSubstr("is not a .npz file"));

  tools::write_file(path("12:00.npz:a"), member({3}));
  EXPECT_THAT(numbers_in("12:00.npz:a"), ElementsAre(3));
}

TEST_F(Npz, RefusesWhatIsNoArray) {
  EXPECT_THAT(refusal_of(archive({{"a.txt", "hello"}})), HasSubstr("no .npy file in it"));
  EXPECT_THAT(refusal_of(archive({{"a.npy", "not an array"}})),
              HasSubstr("not in the .npy format"));
  EXPECT_THAT(refusal_of(archive({{"a.npy", member({1}) + "more"}})), HasSubstr("past its end"));
}

TEST_F(Npz, GivesNoWrongNumberAfterDamage) {
  for (const int method : {ZIP_CM_STORE, ZIP_CM_DEFLATE}) {
    const std::string whole = archive({{"a.npy", member({1, 2, 3})}}, method);
    for (std::size_t at = 2; at < whole.size(); ++at) {
      EXPECT_THAT(refusal_of(whole.substr(0, at)), HasSubstr("cut short")) << at;
      std::string damaged = whole;
      damaged[at] ^= 4;
      refusal([&] { EXPECT_THAT(load(damaged).read<int>(), ElementsAre(1, 2, 3)) << at; });
    }
  }
}

TEST_F(Npz, BelievesNoAbsurdSize) {
  std::string bytes = member({1});
  EXPECT_THAT(refusal_of(claiming(3'000'000'000, archive({{"a.npy", bytes}}))),
              HasSubstr("unpacks to 3000000000 bytes, and the limit"));
  const std::string shape = "(400000000,), }";
  bytes.replace(bytes.find("(1,)"), shape.size(), shape);
  EXPECT_THAT(refusal_of(claiming(2'000'000'000, archive({{"a.npy", bytes}}))),
              HasSubstr("the archive is damaged"));
}

}  // namespace
}  // namespace cellwise::testing
