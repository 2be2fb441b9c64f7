#include <png.h>

#include <array>
#include <cmath>
#include <cstdio>

#include "io/fixture.hpp"

// This needs <cstdio> before it.
#include <jpeglib.h>

namespace cellwise::testing {
namespace {

using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

using Rgba = std::array<float, 4>;

constexpr int kWidth = 11;
constexpr int kHeight = 9;

/// A PNG file whose samples follow a formula, written by libpng.
struct PngSample {
  int type = PNG_COLOR_TYPE_RGB;
  int depth = 8;
  bool interlaced = false;
  /// The first pixel's grey, or the palette's first entry, is transparent.
  bool keyed = false;
  png_uint_32 stated_size = 0;
  std::string exif{};

  int most() const { return (1 << depth) - 1; }
  int sample(int x, int y, int channel) const {
    return (x * 4099 + y * 7919 + channel * 20011) & most();
  }

  static png_color palette_entry(int index) {
    return {static_cast<png_byte>(index), static_cast<png_byte>(255 - index), 51};
  }

  Rgba pixel(int x, int y) const {
    const auto at = [&](int channel) { return 1.0F * sample(x, y, channel) / most(); };
    const float alpha = keyed && sample(x, y, 0) == 0 ? 0 : 1;
    const png_color entry = palette_entry(sample(x, y, 0));
    switch (type) {
      case PNG_COLOR_TYPE_GRAY: return {at(0), at(0), at(0), alpha};
      case PNG_COLOR_TYPE_GRAY_ALPHA: return {at(0), at(0), at(0), at(1)};
      case PNG_COLOR_TYPE_RGB: return {at(0), at(1), at(2), 1};
      case PNG_COLOR_TYPE_RGB_ALPHA: return {at(0), at(1), at(2), at(3)};
      default: return {entry.red / 255.0F, entry.green / 255.0F, entry.blue / 255.0F, alpha};
    }
  }

  void write_header(png_structp png, png_infop info) const {
    png_set_IHDR(png, info, stated_size > 0 ? stated_size : kWidth,
                 stated_size > 0 ? stated_size : kHeight, depth, type,
                 interlaced ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE, 0, 0);
    if (type == PNG_COLOR_TYPE_PALETTE) {
      std::vector<png_color> palette(most() + 1);
      for (int i = 0; i <= most(); ++i) palette[i] = palette_entry(i);
      png_set_PLTE(png, info, palette.data(), most() + 1);
    }
    const png_byte clear = 0;
    const png_color_16 black{};
    if (keyed) png_set_tRNS(png, info, &clear, 1, &black);
    std::vector<png_byte> tiff(exif.begin(), exif.end());
    if (!tiff.empty()) png_set_eXIf_1(png, info, tiff.size(), tiff.data());
    png_set_gAMA(png, info, 1.0);  // Which must change nothing.
    png_write_info(png, info);
  }

  void write_rows(png_structp png, int channels) const {
    png_set_packing(png);
    const int passes = png_set_interlace_handling(png);
    for (int y = 0; y < kHeight * passes; ++y) {
      std::vector<png_byte> row;
      for (int i = 0; i < kWidth * channels; ++i) {
        const int value = sample(i / channels, y % kHeight, i % channels);
        if (depth == 16) row.push_back(value >> 8);
        row.push_back(value & 255);
      }
      png_write_row(png, row.data());
    }
    png_write_end(png, nullptr);
  }

  std::string file() const {
    std::string bytes;
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_infop info = png_create_info_struct(png);
    const auto append = [](png_structp writer, png_bytep data, std::size_t count) {
      static_cast<std::string*>(png_get_io_ptr(writer))->append(data, data + count);
    };
    png_set_write_fn(png, &bytes, append, [](png_structp) {});
    write_header(png, info);
    if (stated_size > 0) {
      png_write_chunk(png, reinterpret_cast<png_const_bytep>("IDAT"), nullptr, 0);
    } else {
      write_rows(png, png_get_channels(png, info));
    }
    png_destroy_write_struct(&png, &info);
    return bytes;
  }
};

/// A JPEG file of 48 x 32 pixels, written by libjpeg. Its six squares, in reading order, have the
/// levels 0, 51 ... 255 in the first channel, and the other channels are full.
struct JpegSample {
  J_COLOR_SPACE space = JCS_GRAYSCALE;
  int channels = 1;
  bool progressive = false;
  std::string exif{};
  std::vector<jpeg_scan_info> scans{};
  /// Adds a texture, so that the blocks' codes differ in length as a photograph's do.
  bool noisy = false;
  unsigned restart_interval = 0;
  bool arithmetic = false;

  std::string file() const {
    jpeg_error_mgr errors;
    jpeg_compress_struct jpeg{};
    jpeg.err = jpeg_std_error(&errors);
    jpeg_create_compress(&jpeg);
    unsigned char* memory = nullptr;
    unsigned long size = 0;
    jpeg_mem_dest(&jpeg, &memory, &size);
    jpeg.image_width = 48;
    jpeg.image_height = 32;
    jpeg.input_components = channels;
    jpeg.in_color_space = space;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, 100, TRUE);
    jpeg.restart_interval = restart_interval;
    jpeg.arith_code = arithmetic ? TRUE : FALSE;
    if (progressive) jpeg_simple_progression(&jpeg);
    if (!scans.empty()) {
      jpeg.scan_info = scans.data();
      jpeg.num_scans = static_cast<int>(scans.size());
    }
    jpeg_start_compress(&jpeg, TRUE);
    jpeg_write_marker(&jpeg, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(exif.data()),
                      exif.size());
    std::vector<JSAMPLE> samples(48 * channels, 255);
    for (int y = 0; y < 32; ++y) {
      for (int x = 0; x < 48; ++x) samples[x * channels] = 51 * (y / 16 * 3 + x / 16);
      for (int x = 0; noisy && x < 48; ++x) samples[x * channels] ^= (x * x + y * 7) * y % 5;
      JSAMPROW row = samples.data();
      jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    std::string bytes(memory, memory + size);
    std::free(memory);
    return bytes;
  }
};

const std::vector<jpeg_scan_info> kScanEachComponent = {
    {1, {0}, 0, 63}, {1, {1}, 0, 63}, {1, {2}, 0, 63}};

std::string exif_with(char orientation, bool big_endian) {
  using namespace std::string_literals;
  return big_endian ? "Exif\0\0MM\0*\0\0\0\x08\0\1\x01\x12\0\3\0\0\0\1\0"s + orientation + "\0\0"s
                    : "Exif\0\0II*\0\x08\0\0\0\1\0\x12\x01\3\0\1\0\0\0"s + orientation + "\0\0\0"s;
}

/// The numbers of a JpegSample's squares, row by row, such as "012/345/".
std::string squares_of(const AnyArray& image) {
  const std::vector<Rgba> pixels = image.read<Rgba>();
  const std::int64_t width = image.shape()[1];
  std::string squares;
  for (int y = 8; y < image.shape()[0]; y += 16, squares += '/') {
    for (int x = 8; x < width; x += 16) {
      squares += std::to_string(std::lround(pixels[y * width + x][0] * 5));
    }
  }
  return squares;
}

class Images : public FileTest {
 protected:
  void expect_read_exactly(const PngSample& sample) const {
    const AnyArray image = load(sample.file());
    ASSERT_EQ(image.shape(), Shape(kHeight, kWidth));
    const std::vector<Rgba> pixels = image.read<Rgba>();
    for (int i = 0; i < kWidth * kHeight; ++i) {
      ASSERT_EQ(pixels[i], sample.pixel(i % kWidth, i / kWidth))
          << "type " << sample.type << ", depth " << sample.depth << ", pixel " << i;
    }
  }
};

TEST_F(Images, PngOfEveryTypeAndDepth) {
  const std::pair<int, std::vector<int>> kinds[] = {{PNG_COLOR_TYPE_GRAY, {1, 2, 4, 8, 16}},
                                                    {PNG_COLOR_TYPE_PALETTE, {1, 2, 4, 8}},
                                                    {PNG_COLOR_TYPE_GRAY_ALPHA, {8, 16}},
                                                    {PNG_COLOR_TYPE_RGB, {8, 16}},
                                                    {PNG_COLOR_TYPE_RGB_ALPHA, {8, 16}}};
  for (const auto& [type, depths] : kinds) {
    for (const int depth : depths) {
      expect_read_exactly({type, depth});
      expect_read_exactly({.type = type, .depth = depth, .interlaced = true});
      if (depths.size() > 2) expect_read_exactly({.type = type, .depth = depth, .keyed = true});
    }
  }
}

TEST_F(Images, PngIsTurnedUpright) {
  const PngSample sample{.exif = exif_with(6, true).substr(6)};
  const AnyArray image = load(sample.file());
  EXPECT_EQ(image.shape(), Shape(kWidth, kHeight));
  EXPECT_EQ(image.read<Rgba>()[0], sample.pixel(0, kHeight - 1));
}

TEST_F(Images, JpegInGreyColourAndInks) {
  for (const bool progressive : {false, true}) {
    for (const auto& [space, channels] :
         {std::pair(JCS_GRAYSCALE, 1), {JCS_RGB, 3}, {JCS_CMYK, 4}}) {
      const AnyArray image = load(JpegSample{space, channels, progressive}.file());
      EXPECT_EQ(squares_of(image), "012/345/");
      const float others = channels == 1 ? 0 : 1;
      EXPECT_THAT(image.read<Rgba>()[0], Pointwise(FloatNear(0.02F), Rgba{0, others, others, 1}));
    }
  }
}

TEST_F(Images, JpegIsTurnedUpright) {
  const char* upright[] = {"012/345/",  "210/543/",  "543/210/",  "345/012/",
                           "03/14/25/", "30/41/52/", "52/41/30/", "25/14/03/"};
  for (char orientation = 1; orientation <= 8; ++orientation) {
    for (const bool big_endian : {false, true}) {
      const std::string file = JpegSample{.exif = exif_with(orientation, big_endian)}.file();
      EXPECT_EQ(squares_of(load(file)), upright[orientation - 1]);
    }
  }
  EXPECT_EQ(squares_of(load(JpegSample{.exif = exif_with(6, true).substr(0, 19)}.file())),
            upright[0]);
}

TEST_F(Images, EveryTruncationIsRefused) {
  // A JPEG file's last two bytes only mark its end.
  for (const auto& [whole, spare] :
       {std::pair(PngSample().file(), 0),
        {JpegSample().file(), 2},
        {JpegSample{.restart_interval = 4}.file(), 2},
        {JpegSample{JCS_RGB, 3, true}.file(), 2},
        {JpegSample{JCS_RGB, 3, false, "", kScanEachComponent}.file(), 2},
        {JpegSample{.arithmetic = true}.file(), 0}}) {
    for (std::size_t size = 8; size < whole.size() - spare; ++size) {
      ASSERT_THAT(refusal_of(whole.substr(0, size)), HasSubstr("cut short")) << size;
    }
  }
}

TEST_F(Images, DamageAndAbsurdSizesAreRefused) {
  std::string png = PngSample().file();
  png[png.size() - 30] ^= 1;
  EXPECT_THAT(refusal_of(png), HasSubstr("the PNG data is damaged"));
  std::string jpeg = JpegSample().file();
  EXPECT_THAT(refusal_of(jpeg.erase(jpeg.size() - 22, 20)), HasSubstr("the JPEG data is damaged"));
  EXPECT_THAT(refusal_of(PngSample{.stated_size = 60000}.file()),
              HasSubstr("60000 x 60000 pixels is too large"));
}

/// Changes a JPEG file as cameras do, and as damage does.
class OddJpeg : public Images {
 protected:
  static constexpr std::string_view kEnd = "\xff\xd9";
  static constexpr std::string_view kJunk = "\x5a\xc3 what was left in the camera's buffer";

  /// Where the data of the first scan starts.
  static std::size_t data_of(const std::string& file) {
    const std::size_t scan = file.find("\xff\xda");
    return scan + 2 + file[scan + 3];
  }

  static std::string before(std::string_view marker, std::string_view bytes, std::string file) {
    return file.insert(file.rfind(marker), bytes);
  }

  void expect_same_pixels(const std::string& odd, const std::string& clean) const {
    EXPECT_NE(odd, clean);
    EXPECT_EQ(load(odd).read(), load(clean).read());
  }

  const std::string photograph = JpegSample{.space = JCS_RGB, .channels = 3, .noisy = true}.file();
};

TEST_F(OddJpeg, WrongFieldsThatNoPixelNeedsAreRead) {
  std::string odd = photograph;
  expect_same_pixels(odd.replace(data_of(odd) - 3, 3, 3, '\0'), photograph);
  odd = photograph;
  odd[odd.find("JFIF") + 5] = 2;
  expect_same_pixels(odd, photograph);

  const std::string inks = JpegSample{JCS_YCCK, 4}.file();
  odd = inks;
  odd[odd.find("Adobe") + 11] = 7;
  expect_same_pixels(odd, inks);
}

TEST_F(OddJpeg, PaddingAndAMissingEndAreRead) {
  for (const std::string& clean :
       {photograph, JpegSample{.progressive = true, .noisy = true}.file(),
        JpegSample{JCS_RGB, 3, false, "", kScanEachComponent}.file()}) {
    const std::string open_ended = clean.substr(0, clean.size() - kEnd.size());
    expect_same_pixels(open_ended, clean);
    for (const std::size_t count : {1, 9, 64, 5000}) {
      const std::string zeros(count, '\0');
      expect_same_pixels(before(kEnd, zeros, clean), clean);
      expect_same_pixels(before("\xff\xda", zeros, clean), clean);
      expect_same_pixels(open_ended + zeros, clean);
    }
  }
}

TEST_F(OddJpeg, JunkAfterAWholeScanIsRead) {
  expect_same_pixels(before(kEnd, kJunk, photograph), photograph);
  expect_same_pixels(before(kEnd, "\xff\x4c, which is no marker", photograph), photograph);
  const std::string restarting = JpegSample{.noisy = true, .restart_interval = 4}.file();
  expect_same_pixels(before("\xff\xd2", kJunk, restarting), restarting);
}

TEST_F(OddJpeg, BlocksThatAreLeftOverAreDamage) {
  // Each pair of intervals has twice the blocks that belong between two restart markers.
  std::string doubled = JpegSample{.noisy = true, .restart_interval = 4}.file();
  doubled[doubled.find("\xff\xdd") + 5] = 2;
  doubled[doubled.find("\xff\xc0") + 6] = 16;
  EXPECT_THAT(refusal_of(doubled), HasSubstr("a scan does not end where its pixels do"));

  for (const std::string& clean :
       {photograph, JpegSample{.progressive = true, .noisy = true}.file()}) {
    std::string repeated = clean;
    repeated.insert(data_of(clean), clean, data_of(clean), clean == photograph ? 400 : 16);
    EXPECT_THAT(refusal_of(repeated), HasSubstr("the JPEG data is damaged"));
  }
}

TEST_F(OddJpeg, ZerosInPlaceOfLostDataAreNoPadding) {
  for (const std::string& clean :
       {photograph, JpegSample{.progressive = true, .noisy = true}.file()}) {
    for (const std::size_t lost : {30, 100, 300}) {
      const std::string filled = clean.substr(0, clean.size() - lost) + std::string(20000, '\0');
      EXPECT_THAT(refusal_of(filled), HasSubstr("the JPEG data is")) << lost;
      EXPECT_THAT(refusal_of(filled + std::string(kEnd)), HasSubstr("damaged")) << lost;
    }
  }
}

TEST_F(OddJpeg, WarningsThatLosePixelsAreErrors) {
  std::string odd = JpegSample{.restart_interval = 4}.file();
  odd[odd.rfind("\xff\xd1") + 1] = '\xd2';
  EXPECT_THAT(refusal_of(odd), HasSubstr("instead of RST1"));
  odd = photograph;
  EXPECT_THAT(refusal_of(odd.insert(data_of(odd), "\xff\0\xff\0\xff\0", 6)),
              HasSubstr("bad Huffman code"));
  odd = JpegSample{.progressive = true}.file();
  odd[data_of(odd) - 1] = 2;
  EXPECT_THAT(refusal_of(odd), HasSubstr("Inconsistent progression"));
}

TEST_F(Images, EndlessScansAreRefused) {
  std::string jpeg = JpegSample{.scans = {{.comps_in_scan = 1}}}.file();
  const std::size_t start = jpeg.rfind("\xff\xda");
  const std::string scan = jpeg.substr(start, jpeg.size() - 2 - start);
  for (int i = 0; i < 500; ++i) jpeg.insert(start, scan);
  EXPECT_THAT(refusal_of(jpeg), HasSubstr("more than 500 scans"));
}

}  // namespace
}  // namespace cellwise::testing
