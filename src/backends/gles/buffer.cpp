// Implements gl::Buffer of cellwise/gl.hpp.

#include <epoxy/gl.h>
#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "backends/gles/scoped_state.hpp"

namespace cellwise::gl {
namespace {

constexpr GLenum kTarget = GL_COPY_WRITE_BUFFER;
constexpr GLbitfield kPersistentRead =
    GL_MAP_READ_BIT | GL_MAP_PERSISTENT_BIT_EXT | GL_MAP_COHERENT_BIT_EXT;

const std::byte* map_bound(std::size_t bytes, GLbitfield access) {
  const void* mapping = glMapBufferRange(kTarget, 0, static_cast<GLsizeiptr>(bytes), access);
  if (mapping == nullptr) throw DeviceError("the driver could not map a buffer");
  return static_cast<const std::byte*>(mapping);
}

}  // namespace

Buffer::Buffer(const Context& context, std::size_t bytes, Usage usage)
    : Object(context, [](GLuint id) { glDeleteBuffers(1, &id); }), size_(bytes), usage_(usage) {
  if (bytes == 0 || bytes > std::numeric_limits<GLsizeiptr>::max()) {
    throw ArgumentError(fmt::format("a buffer cannot have {} bytes", bytes));
  }
  driver().run([&] {
    ScopedState state(driver());
    glGenBuffers(1, &id_);
    state.bind_buffer(kTarget, id_);
    const auto size = static_cast<GLsizeiptr>(bytes);
    if (!driver().capabilities().buffer_storage) {
      glBufferData(kTarget, size, nullptr,
                   usage == Usage::Storage ? GL_DYNAMIC_COPY : GL_STREAM_READ);
    } else if (usage == Usage::Storage) {
      glBufferStorageEXT(kTarget, size, nullptr, GL_DYNAMIC_STORAGE_BIT_EXT);
    } else {
      glBufferStorageEXT(kTarget, size, nullptr,
                         kPersistentRead | GL_CLIENT_STORAGE_BIT_EXT | GL_DYNAMIC_STORAGE_BIT_EXT);
      mapping_ = map_bound(bytes, kPersistentRead);
    }
  });
}

void Buffer::require_room(std::size_t offset, std::size_t bytes) const {
  if (offset <= size_ && bytes <= size_ - offset) return;
  throw ArgumentError(
      fmt::format("{} bytes at offset {} lie outside a buffer of {} bytes", bytes, offset, size_));
}

void Buffer::end_transient_mapping() {
  if (mapping_ == nullptr || driver().capabilities().buffer_storage) return;
  driver().run([&] {
    ScopedState state(driver());
    state.bind_buffer(kTarget, id_);
    glUnmapBuffer(kTarget);
    mapping_ = nullptr;
  });
}

void Buffer::write(std::span<const std::byte> data, std::size_t offset) {
  require_room(offset, data.size());
  end_transient_mapping();
  driver().run([&] {
    ScopedState state(driver());
    state.bind_buffer(kTarget, id_);
    driver().memory_barrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    glBufferSubData(kTarget, static_cast<GLintptr>(offset), std::ssize(data), data.data());
  });
}

void Buffer::copy_from(const Buffer& source, std::size_t bytes) {
  if (&source == this || &source.driver() != &driver()) {
    throw ArgumentError("a copy needs two buffers of one context");
  }
  require_room(0, bytes);
  source.require_room(0, bytes);
  // The driver would refuse later, when that could only be taken for the loss of the device.
  if (source.mapping_ != nullptr && !driver().capabilities().buffer_storage)
    throw ArgumentError("this driver cannot copy from a buffer that has been mapped");
  end_transient_mapping();
  driver().post([&driver = driver(), from = source.id_, to = id_, bytes] {
    ScopedState state(driver);
    state.bind_buffer(GL_COPY_READ_BUFFER, from);
    state.bind_buffer(kTarget, to);
    driver.memory_barrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    glCopyBufferSubData(GL_COPY_READ_BUFFER, kTarget, 0, 0, static_cast<GLsizeiptr>(bytes));
  });
}

std::span<const std::byte> Buffer::map() {
  Driver& owner = driver();
  if (usage_ != Usage::Readback) throw ArgumentError("only a Readback buffer can be mapped");
  if (mapping_ == nullptr) {
    owner.run([&] {
      ScopedState state(owner);
      state.bind_buffer(kTarget, id_);
      mapping_ = map_bound(size_, GL_MAP_READ_BIT);
    });
  }
  return {mapping_, size_};
}

void Buffer::read_into(std::span<std::byte> destination) const {
  if (mapping_ != nullptr && !driver().capabilities().buffer_storage) {
    std::copy_n(mapping_, destination.size(), destination.begin());
    return;
  }
  const Context context(driver().shared_from_this());
  Buffer staging(context, size_, Usage::Readback);
  staging.copy_from(*this, size_);
  Fence(context).wait();
  std::copy_n(staging.map().begin(), destination.size(), destination.begin());
}

}  // namespace cellwise::gl
