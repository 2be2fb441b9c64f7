// The readers of images: our parsers of JPEG's scans and of EXIF, and how we drive the libraries.
// What they accept must be an array that a device takes.

#include "io/files.hpp"
#include "io/formats.hpp"

namespace cw = cellwise;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const cw::Device device = cw::Device::open("reference");
  if (size == 0) return 0;
  const int orientation = cw::io::exif_orientation({data, size});
  if (orientation < 1 || orientation > 8) std::abort();
  const cw::io::Input input{cw::io::File(fmemopen(const_cast<std::uint8_t*>(data), size, "rb")),
                            size};
  try {
    const cw::io::HostArray image =
        data[0] == 0xFF ? cw::io::read_jpeg(input) : cw::io::read_png(input.file.get());
    device.upload(image.bytes, image.shape, image.element);
  } catch (const cw::io::FileProblem&) {
    return 0;
  }
  return 0;
}
