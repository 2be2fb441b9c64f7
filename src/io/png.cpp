#include <png.h>

#include <bit>
#include <memory>
#include <string>

#include "io/image.hpp"

namespace cellwise::io {
namespace {

// libpng asks only that this does not return, and an exception runs our destructors too.
[[noreturn]] void fail(png_structp /*png*/, png_const_charp message) {
  throw FileProblem(std::string("the PNG data is damaged (") + message + ")");
}

[[noreturn]] void fail_to_write(png_structp /*png*/, png_const_charp message) {
  throw FileProblem(message);
}

void ignore_warning(png_structp /*png*/, png_const_charp /*message*/) {}

void read_bytes(png_structp png, png_bytep bytes, std::size_t count) {
  if (std::fread(bytes, 1, count, static_cast<std::FILE*>(png_get_io_ptr(png))) != count) {
    throw FileProblem("the PNG data is cut short");
  }
}

struct PngReader {
  PngReader() = default;
  PngReader(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }

  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, ignore_warning);
  png_infop info = png_create_info_struct(png);
};

struct PngWriter {
  PngWriter() = default;
  PngWriter(const PngWriter&) = delete;
  ~PngWriter() { png_destroy_write_struct(&png, &info); }

  png_structp png =
      png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, fail_to_write, ignore_warning);
  png_infop info = png_create_info_struct(png);
};

}  // namespace

// libpng's simplified reader would convert between gammas, so this asks for each step by itself.
HostArray read_png(std::FILE* file) {
  const PngReader reader;
  png_structp png = reader.png;
  if (reader.info == nullptr) throw std::bad_alloc();
  png_set_read_fn(png, file, read_bytes);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_read_info(png, reader.info);

  const std::int64_t width = png_get_image_width(png, reader.info);
  const std::int64_t height = png_get_image_height(png, reader.info);
  check_image_size(width, height);

  png_set_expand_16(png);
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, 0xffff, PNG_FILLER_AFTER);
  if constexpr (std::endian::native == std::endian::little) png_set_swap(png);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, reader.info);

  const auto rgba = std::make_unique_for_overwrite<std::uint16_t[]>(width * height * 4);
  for (int pass = 0; pass < passes; ++pass) {
    for (std::int64_t y = 0; y < height; ++y) {
      png_read_row(png, reinterpret_cast<png_bytep>(&rgba[y * width * 4]), nullptr);
    }
  }
  png_read_end(png, reader.info);

  png_bytep exif = nullptr;
  png_uint_32 exif_bytes = 0;
  png_get_eXIf_1(png, reader.info, &exif_bytes, &exif);
  return image_from(rgba.get(), width, height, exif_orientation({exif, exif_bytes}));
}

// The simplified writer would take 16-bit samples to be linear and multiplied by alpha.
void write_png(std::FILE* file, const Pixels& pixels) {
  constexpr int kTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                            PNG_COLOR_TYPE_RGB_ALPHA};
  const PngWriter writer;
  png_structp png = writer.png;
  if (writer.info == nullptr) throw std::bad_alloc();
  png_init_io(png, file);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_IHDR(png, writer.info, pixels.width, pixels.height, pixels.depth,
               kTypes[pixels.channels - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
               PNG_FILTER_TYPE_DEFAULT);
  png_set_sRGB(png, writer.info, PNG_sRGB_INTENT_PERCEPTUAL);
  png_write_info(png, writer.info);
  const std::size_t row_bytes = pixels.bytes.size() / pixels.height;
  for (int y = 0; y < pixels.height; ++y) png_write_row(png, &pixels.bytes[y * row_bytes]);
  png_write_end(png, writer.info);
}

}  // namespace cellwise::io
