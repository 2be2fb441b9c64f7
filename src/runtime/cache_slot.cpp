#include "runtime/cache_slot.hpp"

#include <fmt/core.h>

#include "backends/archive.hpp"
#include "ir/text/printer.hpp"
#include "ir/text/target_text.hpp"
#include "runtime/build_identity.hpp"
#include "runtime/device_state.hpp"
#include "runtime/disk_cache.hpp"

namespace cellwise::runtime {
namespace {

std::optional<Compiled> decode(std::span<const std::byte> entry, const std::string& key,
                               DeviceState& device) try {
  Compiled compiled{.key = key};
  std::vector<std::vector<std::byte>> binaries;
  ConstantTables::Contents tables;
  backends::unpack(entry, compiled.can_fault, compiled.fault_sites, compiled.tuned_schedule,
                   binaries, tables.storages, tables.words);
  compiled.tables = {std::move(tables), device.backend()};
  for (const auto& binary : binaries) compiled.executables.push_back(device.backend().load(binary));
  return compiled;
} catch (const DeviceError&) {
  return std::nullopt;
}

}  // namespace

CacheSlot::CacheSlot(const CompileRequest& request, DeviceState& device)
    : device_(device), shipped_(request.shipped) {
  if (device.target().interprets) return;
  std::string facts =
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", kBuildIdentity, device.info().name,
                  device.info().model, device.backend().description().driver_identity,
                  ir::print(device.target()), request.schedule, ir::print(request.cell));
  for (std::size_t slot = 0; slot < request.assumed.ranges.size(); ++slot) {
    const auto [low, high] = request.assumed.ranges[slot];
    facts += fmt::format("{} {} {}\n", low, high, request.assumed.typical[slot]);
  }
  key_ = digest(facts);
}

std::optional<Compiled> CacheSlot::load() const {
  if (key_.empty()) return std::nullopt;
  if (shipped_ != nullptr && shipped_->contains(key_)) {
    if (auto compiled = decode(shipped_->at(key_), key_, device_)) return compiled;
  }
  const auto cache = DiskCache::from_environment();
  const auto entry = cache ? cache->load(key_) : std::nullopt;
  return entry ? decode(*entry, key_, device_) : std::nullopt;
}

void CacheSlot::store(Compiled& compiled) const {
  compiled.key = key_;
  if (key_.empty()) return;
  if (const auto cache = DiskCache::from_environment()) cache->store(key_, encode(compiled));
}

std::vector<std::byte> encode(const Compiled& compiled) {
  std::vector<std::vector<std::byte>> binaries;
  binaries.reserve(compiled.executables.size());
  for (const auto& part : compiled.executables) binaries.push_back(part->binary());
  const auto& [storages, words] = compiled.tables.contents();
  return backends::pack(compiled.can_fault, compiled.fault_sites, compiled.tuned_schedule, binaries,
                        storages, words);
}

std::vector<std::byte> pack_binaries(const Binaries& binaries) {
  if (binaries.empty()) return {};
  std::vector<std::string> keys;
  std::vector<std::vector<std::byte>> entries;
  for (const auto& [key, entry] : binaries) {
    keys.push_back(key);
    entries.push_back(entry);
  }
  return backends::pack(std::string(kBuildIdentity), keys, entries);
}

Binaries unpack_binaries(std::span<const std::byte> bytes) try {
  if (bytes.empty()) return {};
  std::string build;
  backends::unpack(bytes, build);
  if (build != kBuildIdentity) return {};

  std::vector<std::string> keys;
  std::vector<std::vector<std::byte>> entries;
  backends::unpack(bytes, build, keys, entries);
  entries.resize(keys.size());
  Binaries binaries;
  for (std::size_t i = 0; i < keys.size(); ++i) binaries[keys[i]] = std::move(entries[i]);
  return binaries;
} catch (const DeviceError&) {
  return {};
}

}  // namespace cellwise::runtime
