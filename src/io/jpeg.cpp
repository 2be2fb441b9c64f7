#include <memory>
#include <string>

#include "io/image.hpp"

// These need <cstdio> before them.
#include <jerror.h>
#include <jpeglib.h>

namespace cellwise::io {
namespace {

constexpr int kQuality = 95;
/// Encoders write about ten. Each costs a pass over the image, however few bytes it has.
constexpr int kMaxScans = 500;

// libjpeg asks only that this does not return, and an exception runs our destructors too.
[[noreturn]] void fail(j_common_ptr codec) {
  if (codec->err->msg_code == JWRN_JPEG_EOF) throw FileProblem("the JPEG data is cut short");
  char message[JMSG_LENGTH_MAX];
  codec->err->format_message(codec, message);
  if (codec->is_decompressor == FALSE) throw FileProblem(message);
  throw FileProblem(std::string("the JPEG data is damaged or unsupported (") + message + ")");
}

/// After most warnings libjpeg would go on, with pixels of its own invention.
void fail_on_warning(j_common_ptr codec, int level) {
  const int code = codec->err->msg_code;
  const bool in_header = codec->is_decompressor == TRUE &&
                         reinterpret_cast<j_decompress_ptr>(codec)->input_scan_number == 0;
  const bool harmless = code == JWRN_JFIF_MAJOR || (code == JWRN_EXTRANEOUS_DATA && in_header);
  if (level < 0 && !harmless) fail(codec);
}

void limit_scans(j_common_ptr codec) {
  if (reinterpret_cast<j_decompress_ptr>(codec)->input_scan_number > kMaxScans) {
    throw FileProblem("the JPEG data has more than " + std::to_string(kMaxScans) + " scans");
  }
}

/// Owns a jpeg_compress_struct or a jpeg_decompress_struct.
template <class State>
struct Codec : State {
  Codec() : State{} {
    this->err = jpeg_std_error(&errors);
    errors.error_exit = fail;
    errors.emit_message = fail_on_warning;
  }
  Codec(const Codec&) = delete;
  ~Codec() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<State*>(this))); }

  jpeg_error_mgr errors{};
};

int orientation_of(const jpeg_decompress_struct& jpeg) {
  constexpr std::string_view kSignature("Exif\0\0", 6);
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::span segment(marker->data, marker->data_length);
    const std::string_view text(reinterpret_cast<const char*>(segment.data()), segment.size());
    if (text.starts_with(kSignature)) return exif_orientation(segment.subspan(kSignature.size()));
  }
  return 1;
}

/// Files store inks as Adobe's programs do: 255 is none.
void cmyk_to_rgba(std::span<std::uint8_t> samples) {
  for (std::size_t at = 0; at < samples.size(); at += 4) {
    for (std::size_t ink = at; ink < at + 3; ++ink) {
      samples[ink] = static_cast<std::uint8_t>((samples[ink] * samples[at + 3] + 127) / 255);
    }
    samples[at + 3] = 255;
  }
}

}  // namespace

HostArray read_jpeg(std::FILE* file) {
  Codec<jpeg_decompress_struct> jpeg;
  jpeg_create_decompress(&jpeg);
  jpeg_progress_mgr progress{.progress_monitor = limit_scans};
  jpeg.progress = &progress;
  jpeg_stdio_src(&jpeg, file);
  jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xffff);
  jpeg_read_header(&jpeg, TRUE);

  const std::int64_t width = jpeg.image_width;
  const std::int64_t height = jpeg.image_height;
  check_image_size(width, height);
  const int orientation = orientation_of(jpeg);
  const bool cmyk = jpeg.out_color_space == JCS_CMYK;
  if (!cmyk) jpeg.out_color_space = JCS_EXT_RGBA;

  const auto count = static_cast<std::size_t>(width * height * 4);
  const auto rgba = std::make_unique_for_overwrite<std::uint8_t[]>(count);
  jpeg_start_decompress(&jpeg);
  while (jpeg.output_scanline < jpeg.output_height) {
    JSAMPROW row = &rgba[jpeg.output_scanline * width * 4];
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_decompress(&jpeg);
  if (cmyk) cmyk_to_rgba({rgba.get(), count});
  return image_from(rgba.get(), width, height, orientation);
}

void write_jpeg(std::FILE* file, const Pixels& pixels) {
  Codec<jpeg_compress_struct> jpeg;
  jpeg_create_compress(&jpeg);
  jpeg_stdio_dest(&jpeg, file);
  jpeg.image_width = pixels.width;
  jpeg.image_height = pixels.height;
  jpeg.input_components = pixels.channels < 3 ? 1 : 3;
  jpeg.in_color_space = pixels.channels < 3 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, kQuality, TRUE);

  jpeg_start_compress(&jpeg, TRUE);
  std::vector<std::uint8_t> without_alpha;
  for (auto pixel = pixels.samples.begin(); pixel != pixels.samples.end();) {
    without_alpha.clear();
    for (int x = 0; x < pixels.width; ++x, pixel += pixels.channels) {
      without_alpha.insert(without_alpha.end(), pixel, pixel + jpeg.input_components);
    }
    JSAMPROW row = without_alpha.data();
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
}

}  // namespace cellwise::io
