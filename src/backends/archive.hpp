#pragma once

// Serialises compiled binaries. The layout is not stable: only the build that wrote it reads it.

#include <concepts>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "cellwise/error.hpp"
#include "codegen/fragment/draw_plan.hpp"
#include "codegen/launch_plan.hpp"

namespace cellwise::backends {
namespace archive {

template <typename T, typename Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

// Each of these lists a record's fields, for both writing and reading. They use structured
// bindings, so that adding a field to a record and not here fails to compile.

void fields(auto& archive, Is<ir::FaultSite> auto& site) {
  auto& [message] = site;
  archive(message);
}

void fields(auto& archive, Is<codegen::LaunchPlan> auto& plan) {
  auto& [bindings, first_group_slot, uniform_vectors, group, scratch_words] = plan;
  archive(bindings, first_group_slot, uniform_vectors, group, scratch_words);
}

void fields(auto& archive, Is<codegen::Draw> auto& draw) {
  auto& [source, outputs, inputs, can_fault] = draw;
  archive(source, outputs, inputs, can_fault);
}

void fields(auto& archive, Is<codegen::DrawPlan> auto& plan) {
  auto& [draws, outputs, parameters, whole_words] = plan;
  archive(draws, outputs, parameters, whole_words);
}

template <typename T>
concept Sequence = requires(T& sequence) { sequence.resize(0); };

template <typename T>
concept Bytewise = std::is_trivially_copyable_v<T>;

class Writer {
 public:
  void operator()(const auto&... values) { (write(values), ...); }

  std::vector<std::byte> bytes;

 private:
  template <typename T>
  void write(const T& value) {
    if constexpr (Bytewise<T>) {
      append(std::as_bytes(std::span(&value, 1)));
    } else if constexpr (Sequence<T>) {
      write(static_cast<std::uint32_t>(value.size()));
      if constexpr (Bytewise<typename T::value_type>) {
        append(std::as_bytes(std::span(value)));
      } else {
        for (const auto& item : value) write(item);
      }
    } else {
      fields(*this, value);
    }
  }

  void append(std::span<const std::byte> more) {
    bytes.insert(bytes.end(), more.begin(), more.end());
  }
};

class Reader {
 public:
  explicit Reader(std::span<const std::byte> bytes) : rest_(bytes) {}

  void operator()(auto&... values) { (read(values), ...); }

 private:
  template <typename T>
  void read(T& value) {
    if constexpr (Bytewise<T>) {
      fill(std::as_writable_bytes(std::span(&value, 1)));
    } else if constexpr (Sequence<T>) {
      std::uint32_t size = 0;
      read(size);
      require(size);
      value.resize(size);
      if constexpr (Bytewise<typename T::value_type>) {
        fill(std::as_writable_bytes(std::span(value)));
      } else {
        for (auto& item : value) read(item);
      }
    } else {
      fields(*this, value);
    }
  }

  void require(std::size_t bytes) const {
    if (bytes > rest_.size()) throw DeviceError("a compiled binary ends early");
  }

  void fill(std::span<std::byte> place) {
    if (place.empty()) return;
    require(place.size());
    std::memcpy(place.data(), rest_.data(), place.size());
    rest_ = rest_.subspan(place.size());
  }

  std::span<const std::byte> rest_;
};

}  // namespace archive

std::vector<std::byte> pack(const auto&... values) {
  archive::Writer writer;
  writer(values...);
  return std::move(writer.bytes);
}

/// Reads the first of the values that were packed. Throws a DeviceError if the bytes end early.
void unpack(std::span<const std::byte> bytes, auto&... values) {
  archive::Reader reader(bytes);
  reader(values...);
}

}  // namespace cellwise::backends
