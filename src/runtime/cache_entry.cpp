#include "runtime/cache_entry.hpp"

#include <concepts>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "cellwise/error.hpp"

namespace cellwise::runtime {
namespace {

template <typename T, typename Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

// Each lists a record's fields, for writing and reading alike. They are structured bindings so
// that a field which is added to a record and not here fails to compile.

void fields(auto& archive, Is<ir::Inst> auto& inst) {
  auto& [op, type, operands, id, aux, native, body, otherwise] = inst;
  archive(op, type, operands, id, aux, native, body, otherwise);
}

void fields(auto& archive, Is<ir::Parameter> auto& parameter) {
  auto& [name, element, rank, boundary] = parameter;
  archive(name, element, rank, boundary);
}

void fields(auto& archive, Is<ir::FaultSite> auto& site) {
  auto& [message] = site;
  archive(message);
}

void fields(auto& archive, Is<ir::NativeFunction> auto& native) {
  auto& [name, language, source, parameters, result] = native;
  archive(name, language, source, parameters, result);
}

void fields(auto& archive, Is<ir::Declarations> auto& declarations) {
  auto& [name, parameters, outputs, math, variables, fault_sites, natives, scheduled, group,
         buffers, shapes, patterns] = declarations;
  archive(name, parameters, outputs, math, variables, fault_sites, natives, scheduled, group,
          buffers, shapes, patterns);
}

template <Is<ir::Function> Function>
void fields(auto& archive, Function& function) {
  using Base =
      std::conditional_t<std::is_const_v<Function>, const ir::Declarations, ir::Declarations>;
  archive(static_cast<Base&>(function), function.insts, function.body);
}

void fields(auto& archive, Is<CacheEntry> auto& entry) {
  auto& [program, binary, schedule, tuned] = entry;
  archive(program, binary, schedule, tuned);
}

template <typename T>
concept Sequence = requires(T& sequence) { sequence.resize(0); };

template <typename T>
concept Bytewise = std::is_trivially_copyable_v<T>;

template <typename T>
concept FlatSequence = Bytewise<typename T::value_type> && requires(T& items) { items.data(); };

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
      if constexpr (FlatSequence<T>) {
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
      value.resize(size);
      if constexpr (FlatSequence<T>) {
        fill(std::as_writable_bytes(std::span(value)));
      } else {
        for (auto& item : value) read(item);
      }
    } else {
      fields(*this, value);
    }
  }

  void fill(std::span<std::byte> place) {
    if (place.empty()) return;
    if (place.size() > rest_.size()) throw InternalError("a cache entry ends early");
    std::memcpy(place.data(), rest_.data(), place.size());
    rest_ = rest_.subspan(place.size());
  }

  std::span<const std::byte> rest_;
};

}  // namespace

std::vector<std::byte> encode(const CacheEntry& entry) {
  Writer writer;
  writer(entry);
  return std::move(writer.bytes);
}

CacheEntry decode(std::span<const std::byte> bytes) {
  CacheEntry entry;
  Reader reader(bytes);
  reader(entry);
  return entry;
}

}  // namespace cellwise::runtime
