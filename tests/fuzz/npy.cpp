// The reader of .npy files. What it accepts must be an array that a device takes.

#include "io/files.hpp"
#include "io/formats.hpp"

namespace cw = cellwise;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const cw::Device device = cw::Device::open("reference");
  if (size == 0) return 0;
  const cw::io::Input input{cw::io::File(fmemopen(const_cast<std::uint8_t*>(data), size, "rb")),
                            size};
  try {
    const cw::io::Contents contents = cw::io::read_npy(
        cw::io::stream_of(input), {.scalar_as_number = size % 2 == 0, .warn = [](const auto&) {}});
    if (const auto* array = std::get_if<cw::io::HostArray>(&contents)) {
      device.upload(array->bytes, array->shape, array->element);
    }
  } catch (const cw::io::FileProblem&) {
    return 0;
  }
  return 0;
}
