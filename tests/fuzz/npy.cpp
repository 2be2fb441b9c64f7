// The reader of .npy files. What it accepts must be an array that a device takes.

#include "io/files.hpp"
#include "io/formats.hpp"

namespace cw = cellwise;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const cw::Device device = cw::Device::open("reference");
  if (size == 0) return 0;
  const cw::io::File file(fmemopen(const_cast<std::uint8_t*>(data), size, "rb"));
  try {
    const cw::io::HostArray array = cw::io::read_npy(file.get(), size);
    device.upload(array.bytes, array.shape, array.element);
  } catch (const cw::io::FileProblem&) {
    return 0;
  }
  return 0;
}
