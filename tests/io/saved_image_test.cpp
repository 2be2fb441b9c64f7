#include <array>
#include <cmath>

#include "io/fixture.hpp"

namespace cellwise::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pointwise;

using Rgba = std::array<float, 4>;

class SavedImages : public FileTest {
 protected:
  std::vector<float> saved_and_loaded(const std::string& name, const AnyArray& array,
                                      std::optional<int> depth = {}) {
    warnings.clear();
    io::save(path(name), array, {.png_depth = depth, .on_warning = note_warning});
    return io::load(device, path(name)).read();
  }

  /// The depth in the header of a grey PNG file of these values, and then its samples.
  template <typename Number>
  std::vector<long> png_of(const std::vector<Number>& values, std::optional<int> depth = {}) {
    const auto channels =
        saved_and_loaded("a.png", device.upload(values, {1, values.size()}), depth);
    std::vector<long> found{tools::read_file(path("a.png"))[24]};
    for (std::size_t i = 0; i < channels.size(); i += 4) {
      found.push_back(std::lround(channels[i] * ((1 << found[0]) - 1)));
    }
    return found;
  }
};

TEST_F(SavedImages, AreClampedFromAnyChannels) {
  EXPECT_THAT(saved_and_loaded("a.png", device.upload<Rgba>({{-1, 0.2F, NAN, 7}}, {1, 1})),
              ElementsAre(0, 0.2F, 0, 1));
  EXPECT_THAT(saved_and_loaded("a.png", device.upload({300, 51, -4}, {1, 1, 3})),
              ElementsAre(1, 0.2F, 0, 1));
  EXPECT_THAT(saved_and_loaded("a.png", device.upload({0.4F, 0.2F}, {1, 1, 2})),
              ElementsAre(0.4F, 0.4F, 0.4F, 0.2F));
  EXPECT_THAT(saved_and_loaded("a.png", device.upload({0.0F, 1.0F}, {2, 1})),
              ElementsAre(0, 0, 0, 1, 1, 1, 1, 1));
  EXPECT_THAT(saved_and_loaded("a.jpg", device.upload<Rgba>({{0.8F, 0.4F, 0.2F, 0}}, {1, 1})),
              Pointwise(FloatNear(0.02F), Rgba{0.8F, 0.4F, 0.2F, 1}));
}

TEST_F(SavedImages, NeedTwoAxes) {
  tools::write_file(path("a.png"), "precious");
  EXPECT_THAT(refusal([&] { io::save(path("a.png"), device.upload({1.0F, 2.0F})); }),
              HasSubstr("the shape is [2]"));
  EXPECT_EQ(tools::read_file(path("a.png")), "precious");
  EXPECT_EQ(file_count(), 1);
}

TEST_F(SavedImages, TakeSixteenBitsForIntegersThatNeedThem) {
  EXPECT_THAT(png_of<std::uint16_t>({0, 255, 256, 65535}), ElementsAre(16, 0, 255, 256, 65535));
  EXPECT_THAT(png_of<std::int16_t>({1, 32767}), ElementsAre(16, 1, 32767));
  EXPECT_THAT(png_of<std::int32_t>({1, 40000}), ElementsAre(16, 1, 40000));
  EXPECT_THAT(png_of<std::uint32_t>({1, 256}), ElementsAre(16, 1, 256));
  EXPECT_THAT(png_of<std::uint16_t>({0, 51, 255}), ElementsAre(8, 0, 51, 255));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(SavedImages, TakeSixteenBitsForFloatsThatAreSuchLevels) {
  std::vector<float> inverted;
  std::vector<long> expected{16};
  for (int level = 0; level <= 65535; ++level) {
    inverted.push_back(1 - level / 65535.0F);
    expected.push_back(65535 - level);
  }
  EXPECT_EQ(png_of(inverted), expected);
  EXPECT_THAT(png_of<float>({1 - 7 / 255.0F, 0.2F}), ElementsAre(8, 248, 51));
  EXPECT_THAT(png_of<float>({0.5F, 0.25F}), ElementsAre(8, 128, 64));
}

TEST_F(SavedImages, KeepEveryChannelOfSixteenBits) {
  const auto level = [](int sample) { return sample / 65535.0F; };
  const auto saved = [&](const std::vector<std::uint16_t>& pixel) {
    return saved_and_loaded("a.png", device.upload(pixel, {1, 1, pixel.size()}));
  };
  EXPECT_THAT(saved({258, 3}), ElementsAre(level(258), level(258), level(258), level(3)));
  EXPECT_THAT(saved({258, 3, 4}), ElementsAre(level(258), level(3), level(4), 1));
  EXPECT_THAT(saved({258, 3, 4, 0}), ElementsAre(level(258), level(3), level(4), 0));
}

TEST_F(SavedImages, TakeTheDepthThatIsAskedFor) {
  EXPECT_THAT(png_of<float>({0.25F, 1}, 16), ElementsAre(16, 16384, 65535));
  EXPECT_THAT(png_of<std::uint16_t>({7}, 16), ElementsAre(16, 7));
  EXPECT_THAT(png_of<std::int32_t>({-1, 4000, 70000}, 16), ElementsAre(16, 0, 4000, 65535));
  EXPECT_THAT(png_of<std::int32_t>({51, 300}, 8), ElementsAre(8, 51, 255));
  EXPECT_THAT(png_of<std::uint16_t>({257, 65535}, 8), ElementsAre(8, 1, 255));
  EXPECT_THAT(refusal([&] { png_of<float>({0}, 12); }), HasSubstr("must be 8 or 16, not 12"));
}

TEST_F(SavedImages, WarnOfClampedValues) {
  png_of<std::int16_t>({-1000, 0, 3000});
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr(path("a.png")), HasSubstr("outside 0 to 255"),
                                          HasSubstr("such as -1000 (2 in all)"))));
  png_of<std::uint32_t>({4000000000});
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("such as 4000000000 (1 in all)")));
  png_of<float>({0.5F, 200, NAN});
  EXPECT_THAT(warnings,
              ElementsAre(HasSubstr("outside 0 to 1 are clamped, such as 200 (2 in all)")));
  EXPECT_THAT(png_of<float>({-0.001F, 1.001F}), ElementsAre(8, 0, 255));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(SavedImages, WarnOfWhatJpegCannotHold) {
  EXPECT_THAT(saved_and_loaded("a.jpg", device.upload<std::uint16_t>({13107}, {1, 1})),
              Pointwise(FloatNear(0.005F), Rgba{0.2F, 0.2F, 0.2F, 1}));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("scaled to 8 bits")));
  saved_and_loaded("a.jpg", device.upload({300}, {1, 1}));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("clamped, such as 300")));
  saved_and_loaded("a.jpg", device.upload({0.4F, 0.9F}, {1, 1, 2}));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("alpha is dropped")));
  saved_and_loaded("a.jpg", device.upload<Rgba>({{0.8F, 0.4F, 0.2F, 1}}, {1, 1}));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(SavedImages, KeepTheOldFileWhereAWarningThrows) {
  tools::write_file(path("a.png"), "precious");
  const io::SaveOptions strict{.on_warning = [](const auto& text) { throw ArgumentError(text); }};
  EXPECT_THAT(refusal([&] { io::save(path("a.png"), device.upload({-1}, {1, 1}), strict); }),
              HasSubstr("clamped"));
  EXPECT_EQ(tools::read_file(path("a.png")), "precious");
}

}  // namespace
}  // namespace cellwise::testing
