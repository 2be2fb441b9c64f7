#include <algorithm>
#include <memory>
#include <string>

#include "io/image.hpp"
#include "io/jpeg_scan.hpp"

// These need <cstdio> before them.
#include <jerror.h>
#include <jpeglib.h>

namespace cellwise::io {
namespace {

constexpr int kQuality = 95;
/// Encoders write about ten. Each costs a pass over the image, however few bytes it has.
constexpr int kMaxScans = 500;

/// Bytes that libjpeg passed over on its way to a marker.
struct Leftover {
  /// Where in the file that marker is.
  std::size_t end = 0;
  std::size_t count = 0;
};

/// What cameras write in sound files, but what is also all that some damage shows.
struct Oddities {
  const Input& input;
  std::vector<Leftover> leftovers{};
  /// The file ended with no marker to say so.
  bool lacks_end = false;
  /// What follows the last pixel is no JPEG data.
  bool has_bad_trailer = false;

  bool any() const { return !leftovers.empty() || lacks_end || has_bad_trailer; }

  /// How far libjpeg has come.
  std::size_t offset(const jpeg_decompress_struct& jpeg) const {
    return lacks_end ? input.bytes : std::ftell(input.file.get()) - jpeg.src->bytes_in_buffer;
  }

  FileProblem as_damage(const std::string& sign) const {
    return FileProblem{lacks_end ? "the JPEG data is cut short"
                                 : "the JPEG data is damaged or unsupported (" + sign + ")"};
  }
};

// libjpeg asks only that this does not return, and an exception runs our destructors too.
[[noreturn]] void fail(j_common_ptr codec) {
  char message[JMSG_LENGTH_MAX];
  codec->err->format_message(codec, message);
  if (codec->is_decompressor == FALSE) throw FileProblem(message);
  throw static_cast<Oddities*>(codec->client_data)->as_damage(message);
}

void judge_warning(j_common_ptr codec, int level) {
  if (level >= 0) return;  // It is only a trace.
  if (codec->is_decompressor == FALSE) fail(codec);
  const jpeg_decompress_struct& jpeg = *reinterpret_cast<j_decompress_ptr>(codec);
  Oddities& oddities = *static_cast<Oddities*>(codec->client_data);
  const bool in_header = jpeg.input_scan_number == 0;
  switch (codec->err->msg_code) {
    case JWRN_JFIF_MAJOR:      // Nothing depends on the version.
    case JWRN_NOT_SEQUENTIAL:  // A sequential scan has no use for the fields that are wrong.
    case JWRN_ADOBE_XFORM:     // The colours are transformed, and there is only one way to do so.
      return;
    case JWRN_EXTRANEOUS_DATA:
      if (in_header) return;
      oddities.leftovers.push_back(
          {oddities.offset(jpeg), static_cast<std::size_t>(codec->err->msg_parm.i[0])});
      return;
    case JWRN_JPEG_EOF:
      oddities.lacks_end = true;
      // An arithmetic decoder makes up what is missing, with no further warning.
      if (in_header || jpeg.arith_code == TRUE) fail(codec);
      return;
    default:
      // After a bad code, an early marker, a lost restart marker or scans out of order, libjpeg
      // would go on with pixels of its own invention.
      fail(codec);
  }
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
    errors.emit_message = judge_warning;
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

/// Whether every component has had its scans, down to the last bit.
bool has_every_scan(const jpeg_decompress_struct& jpeg) {
  for (int i = 0; i < jpeg.num_components; ++i) {
    if (jpeg.comp_info[i].quant_table == nullptr) return false;
    if (jpeg.progressive_mode == TRUE && std::ranges::count(jpeg.coef_bits[i], 0) < DCTSIZE2) {
      return false;
    }
  }
  return true;
}

/// Whether the bytes are zeros, and none of a longer run that was decoded in place of lost data.
bool is_padding(const Leftover& leftover, std::span<const std::byte> contents) {
  // libjpeg does not count the 8 bytes that it may have read ahead, and data can end in a few
  // zeros.
  constexpr std::size_t kUncounted = 12;
  std::string_view before(reinterpret_cast<const char*>(contents.data()),
                          std::min(leftover.end, contents.size()));
  before = before.substr(0, before.find_last_not_of('\xff') + 1);
  const std::size_t zeros = before.size() - (before.find_last_not_of('\0') + 1);
  return zeros >= leftover.count && zeros <= leftover.count + kUncounted;
}

/// Reads to the end, once every pixel is decoded, and throws unless the oddities lost none. A file
/// of one scan, as cameras write, can be checked whatever is left over in it.
void check_oddities(jpeg_decompress_struct& jpeg, Oddities& oddities,
                    const std::optional<HuffmanScan>& only_scan) {
  try {
    while (jpeg_input_complete(&jpeg) == FALSE) jpeg_consume_input(&jpeg);
  } catch (const FileProblem&) {
    if (!only_scan) throw;
    oddities.has_bad_trailer = true;
  }
  if (!oddities.any()) return;

  const std::vector<std::byte> contents = contents_of(oddities.input);
  const auto is_harmless = [&](const Leftover& each) { return is_padding(each, contents); };
  const bool is_sound =
      only_scan ? only_scan->is_intact(contents)
                : has_every_scan(jpeg) && std::ranges::all_of(oddities.leftovers, is_harmless);
  if (!is_sound) throw oddities.as_damage("a scan does not end where its pixels do");
}

}  // namespace

HostArray read_jpeg(const Input& input) {
  Oddities oddities{input};
  Codec<jpeg_decompress_struct> jpeg;
  jpeg.client_data = &oddities;
  jpeg_create_decompress(&jpeg);
  jpeg_progress_mgr progress{.progress_monitor = limit_scans};
  jpeg.progress = &progress;
  jpeg_stdio_src(&jpeg, input.file.get());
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
  std::optional<HuffmanScan> only_scan;
  if (jpeg_has_multiple_scans(&jpeg) == FALSE && jpeg.arith_code == FALSE) {
    only_scan.emplace(jpeg, oddities.offset(jpeg));
  }
  while (jpeg.output_scanline < jpeg.output_height) {
    JSAMPROW row = &rgba[jpeg.output_scanline * width * 4];
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  check_oddities(jpeg, oddities, only_scan);
  if (cmyk) cmyk_to_rgba({rgba.get(), count});
  return image_from(rgba.get(), width, height, orientation);
}

void write_jpeg(std::FILE* file, const Pixels& pixels) {
  Codec<jpeg_compress_struct> jpeg;
  jpeg_create_compress(&jpeg);
  jpeg_stdio_dest(&jpeg, file);
  jpeg.image_width = pixels.width;
  jpeg.image_height = pixels.height;
  jpeg.input_components = pixels.channels;
  jpeg.in_color_space = pixels.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, kQuality, TRUE);

  jpeg_start_compress(&jpeg, TRUE);
  const std::size_t row_bytes = pixels.bytes.size() / pixels.height;
  for (int y = 0; y < pixels.height; ++y) {
    auto* row = const_cast<JSAMPROW>(&pixels.bytes[y * row_bytes]);
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
}

}  // namespace cellwise::io
