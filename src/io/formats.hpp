#pragma once

// The file formats. Each function throws a FileProblem, to which the caller adds the file's name.

#include <cstdint>
#include <cstdio>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "cellwise/js_kernel.hpp"
#include "io/files.hpp"

namespace cellwise::io {

struct HostArray {
  Shape shape;
  Element element;
  std::vector<std::byte> bytes;
  /// The bytes are only this process's share.
  bool is_share = false;
};

/// Says how values were changed. The caller adds the file's name.
using Warn = std::function<void(const std::string&)>;

/// An array, or a number.
using Contents = std::variant<HostArray, Argument>;

struct NpyOptions {
  /// Whether an array of no axes is a number. If not, it has one element.
  bool scalar_as_number = false;
  Warn warn;
  Precision precision = Precision::Single;
  /// The device that the array is for, if reading only this process's share will do.
  std::optional<Device> device{};
};

/// An image to be written, with 1 to 4 channels: grey, grey and alpha, RGB or RGBA.
struct Pixels {
  int width = 0;
  int height = 0;
  int channels = 0;
  /// Bits a sample: 8, or 16 with the high byte first.
  int depth = 8;
  std::vector<std::uint8_t> bytes;
};

Contents read_npy(const ByteStream& stream, const NpyOptions& options);
/// Without a name, the archive must hold just one array.
Contents read_npz(Input input, const std::optional<std::string>& name, const NpyOptions& options);
HostArray read_png(std::FILE* file);
HostArray read_jpeg(const Input& input);
/// An image's floats as integers of 8 or 16 bits, if there is a depth.
HostArray at_depth(HostArray image, std::optional<int> depth, const Warn& warn);

void write_npy(std::FILE* file, const AnyArray& array);
/// Each process of the array's device writes its own share.
void write_npy_in_shares(const std::string& path, const AnyArray& array);
void write_png(std::FILE* file, const Pixels& pixels);
/// Takes grey or RGB, of 8 bits.
void write_jpeg(std::FILE* file, const Pixels& pixels);

JsKernel read_cwk(const Device& device, std::span<const std::byte> contents);
std::vector<std::byte> write_cwk(const AnyKernel& kernel);

/// The orientation, 1 to 8, that EXIF data gives. Without one it is 1, which is upright.
int exif_orientation(std::span<const std::uint8_t> tiff);

}  // namespace cellwise::io
