// The reader of .cwk files, with the checksum mended so that damage gets past it. What it accepts
// must be written and read again unchanged.

#include <zlib.h>

#include <cstring>

#include "cellwise/io.hpp"
#include "io/formats.hpp"

namespace cw = cellwise;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const cw::Device device = cw::Device::open("reference");
  constexpr std::size_t kChecksum = 8, kBody = 16;
  std::vector<std::uint8_t> file(data, data + size);
  if (size >= kBody) {
    const std::uint64_t checksum = crc32_z(0, data + kBody, size - kBody);
    std::memcpy(&file[kChecksum], &checksum, sizeof checksum);
  }

  std::optional<cw::JsKernel> kernel;
  try {
    kernel = cw::io::load_kernel(device, std::as_bytes(std::span(file)));
    const std::vector<cw::Argument> arguments(kernel->parameters().size(), device.zeros(4));
    kernel->listing(cw::Listing::Ir, arguments);
  } catch (const cw::UserError&) {
    if (!kernel) return 0;
  }
  const std::vector<std::byte> written = cw::io::write_cwk(*kernel);
  if (cw::io::write_cwk(cw::io::load_kernel(device, written)) != written) std::abort();
  return 0;
}
