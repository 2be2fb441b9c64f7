// A page has no disk and no drivers of ours. These take the place of cache_slot.cpp,
// device_table.cpp and src/system.

#include "runtime/cache_slot.hpp"
#include "runtime/device_table.hpp"
#include "system/system.hpp"

std::optional<std::string> cellwise::system::environment(const char* /*name*/) {
  return std::nullopt;
}

void cellwise::system::on_fork(void (* /*notify*/)()) {}

namespace cellwise::runtime {

CacheSlot::CacheSlot(const CompileRequest& request, DeviceState& device)
    : device_(device), shipped_(request.shipped) {}

std::optional<Compiled> CacheSlot::load() const { return std::nullopt; }

void CacheSlot::store(Compiled& /*compiled*/) const {}

std::vector<std::byte> encode(const Compiled& /*compiled*/) { return {}; }

Binaries unpack_binaries(std::span<const std::byte> /*bytes*/) { return {}; }

std::span<const DeviceKind> device_kinds() { return {}; }

std::unique_ptr<backends::Backend> open_group(std::string_view /*name*/) { return nullptr; }

}  // namespace cellwise::runtime
