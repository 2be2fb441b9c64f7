// Implements gl::Readback of cellwise/gl.hpp: reading texels without stalling the caller.

#include <algorithm>
#include <mutex>

#include "backends/gles/drawing.hpp"

namespace cellwise::gl {

struct Readback::State {
  Element texel;
  std::size_t count = 0;
  /// OpenGL ES 2.0 has no pack buffers, so there the context's thread fills `host`.
  std::optional<Buffer> pack;
  std::shared_ptr<std::vector<std::byte>> host = std::make_shared<std::vector<std::byte>>();
  std::optional<Fence> done;
  std::once_flag fetched;
  std::span<const std::byte> texels;

  void fetch() {
    texels = pack ? pack->map() : *host;
    if (texel.components == 4) return;
    const std::size_t bytes = size_of(texel);
    *host = backends::host_bytes(count * bytes);
    for (std::size_t i = 0; i < count; ++i) {
      std::copy_n(&texels[4 * i * bytes], bytes, &(*host)[i * bytes]);
    }
    texels = *host;
  }
};

Readback::Readback(const Texture& texture, std::optional<Rectangle> region)
    : state_(std::make_unique<State>()) {
  Driver& driver = texture.driver();
  const Context context(driver.shared_from_this());
  const Rectangle area = checked_region(region, texture.width(), texture.height());
  state_->texel = texture.texel();
  state_->count = std::size_t{1} * area.width * area.height;
  const std::size_t bytes = state_->count * 4 * size_of(texture.texel().storage);
  if (driver.capabilities().version == Version::Es20) {
    *state_->host = backends::host_bytes(bytes);
  } else {
    state_->pack.emplace(context, bytes, Buffer::Usage::Readback);
  }
  driver.post([&driver, from = Surface(texture), area, host = state_->host,
               buffer = state_->pack ? state_->pack->id() : 0] {
    read_texels(driver, from, area, buffer, buffer == 0 ? host->data() : nullptr);
  });
  state_->done.emplace(context);
}

Readback::Readback(Readback&& other) noexcept = default;
Readback& Readback::operator=(Readback&& other) noexcept = default;
Readback::~Readback() = default;

const Fence& Readback::fence() const {
  if (!state_ || !state_->done) throw ArgumentError("this OpenGL object was moved from");
  return *state_->done;
}

std::span<const std::byte> Readback::wait() const {
  fence().wait();
  std::call_once(state_->fetched, [&] { state_->fetch(); });
  return state_->texels;
}

}  // namespace cellwise::gl
