#pragma once

// The file formats. Each function throws a FileProblem, to which the caller adds the file's name.

#include <cstdint>
#include <cstdio>
#include <span>
#include <stdexcept>
#include <vector>

#include "cellwise/js_kernel.hpp"

namespace cellwise::io {

class FileProblem : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct HostArray {
  Shape shape;
  Element element;
  std::vector<std::byte> bytes;
};

/// An image to be written, with 1 to 4 channels: grey, grey and alpha, RGB or RGBA.
struct Pixels {
  int width = 0;
  int height = 0;
  int channels = 0;
  std::vector<std::uint8_t> samples;
};

HostArray read_npy(std::FILE* file, std::uintmax_t file_bytes);
HostArray read_png(std::FILE* file);
HostArray read_jpeg(std::FILE* file);

void write_npy(std::FILE* file, const AnyArray& array);
void write_png(std::FILE* file, const Pixels& pixels);
void write_jpeg(std::FILE* file, const Pixels& pixels);

JsKernel read_cwk(const Device& device, std::span<const std::byte> contents);
std::vector<std::byte> write_cwk(const AnyKernel& kernel);

/// The orientation, 1 to 8, that EXIF data gives. Without one it is 1, which is upright.
int exif_orientation(std::span<const std::uint8_t> tiff);

}  // namespace cellwise::io
