#include "cellwise/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <optional>

#include "backends/host/host_backend.hpp"
#include "runtime/access.hpp"
#include "runtime/device_state.hpp"
#include "runtime/device_table.hpp"
#include "runtime/memory.hpp"
#include "system/system.hpp"

namespace cellwise {
namespace {

using runtime::Access;
using runtime::DeviceKind;
using runtime::DeviceState;

const DeviceKind& kind_named(std::string_view name) {
  std::string known;
  for (const DeviceKind& kind : runtime::device_kinds()) {
    if (kind.name == name) return kind;
    known += fmt::format(", {}", kind.name);
  }
  throw DeviceError(
      fmt::format("there is no such device; the names are auto, fastest, mpi{}", known));
}

/// On failure, the error gives only the reason. The caller adds the context.
Device open_or_share(std::string_view name) {
  // A group opens its members.
  static std::recursive_mutex mutex;
  static std::map<std::string, std::weak_ptr<DeviceState>> opened;
  const std::scoped_lock lock(mutex);
  const std::string key(name);
  if (const auto found = opened.find(key); found != opened.end()) {
    if (auto state = found->second.lock()) return Access::device(std::move(state));
  }
  const std::size_t colon = name.find(':');
  const std::string_view variety = colon == std::string_view::npos ? "" : name.substr(colon + 1);
  std::unique_ptr<backends::Backend> backend = runtime::open_group(name);
  if (!backend) backend = kind_named(name.substr(0, colon)).open(variety);
  Device device = Access::adopt(key, std::move(backend));
  opened[key] = Access::state(device);
  return device;
}

Device open_named(std::string_view name, std::string_view origin = "") {
  try {
    return open_or_share(name);
  } catch (const DeviceError& error) {
    throw DeviceError(fmt::format("cannot open device '{}'{}: {}", name, origin, error.what()));
  }
}

Device open_best() {
  std::optional<Device> software;
  for (const DeviceKind& kind : runtime::device_kinds()) {
    if (!kind.automatic) continue;
    try {
      Device device = open_or_share(kind.name);
      if (device.info().hardware) return device;
      if (!software) software = std::move(device);
    } catch (const DeviceError&) {
      continue;  // Device::list gives the reason.
    }
  }
  return *software;  // The interpreter always opens.
}

Device open_fastest() try { return open_or_share("cuda"); } catch (const DeviceError&) {
  return open_best();
}

void fill(const AnyArray& array, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  if (runtime::Distributor* group = Access::memory(array)->device()->distributor())
    return group->fill(array, bytes);
  Access::memory(array)->backend().upload_numbers(Access::buffer(array), bytes,
                                                  array.element().storage);
}

DeviceInfo probe(const std::string& name) {
  try {
    return open_or_share(name).info();
  } catch (const DeviceError& error) {
    return {.name = name, .reason = error.what()};
  }
}

}  // namespace

Device Access::open(std::string_view name) {
  return name == "fastest" ? open_fastest() : name == "auto" ? open_best() : open_named(name);
}

Device Device::open(std::string_view name) {
  const auto is_a_choice = [](std::string_view each) {
    return each == "auto" || each == "fastest";
  };
  if (!is_a_choice(name)) return open_named(name);
  const std::string chosen = system::environment("CELLWISE_DEVICE").value_or("");
  if (!chosen.empty() && !is_a_choice(chosen)) return open_named(chosen, " (from CELLWISE_DEVICE)");

  // Trying the drivers is slow, so it is done once.
  std::optional<Device> first;
  if (name == "fastest" || chosen == "fastest") {
    static const std::string fastest = first.emplace(open_fastest()).name();
    return open_named(fastest);
  }
  static const std::string best = first.emplace(open_best()).name();
  return open_named(best);
}

std::vector<DeviceInfo> Device::list() {
  std::vector<DeviceInfo> devices;
  for (const DeviceKind& kind : runtime::device_kinds()) {
    devices.push_back(probe(std::string(kind.name)));
    for (int number = 1; kind.numbered && devices.back().available; ++number) {
      DeviceInfo further = probe(fmt::format("{}:{}", kind.name, number));
      if (!further.available) break;
      devices.push_back(std::move(further));
    }
  }
  return devices;
}

const DeviceInfo& Device::info() const { return state_->info(); }

AnyArray Device::upload(std::span<const std::byte> bytes, const Shape& shape,
                        Element element) const {
  const std::size_t needed = runtime::checked_bytes(shape, element, "an array");
  if (bytes.size() != needed) {
    const bool whole = bytes.size() % size_of(element) == 0;
    const std::size_t unit = whole ? size_of(element) : 1;
    throw ArgumentError(fmt::format("the shape {} needs {} {}, but the data holds {}",
                                    to_string(shape), needed / unit, whole ? "elements" : "bytes",
                                    bytes.size() / unit));
  }
  AnyArray array = Access::allocate(*this, shape, element);
  fill(array, bytes);
  return array;
}

AnyArray Device::borrow(std::span<const std::byte> bytes, const Shape& shape,
                        Element element) const {
  return borrow(bytes, shape, element, nullptr);
}

AnyArray Device::borrow(std::span<const std::byte> bytes, const Shape& shape, Element element,
                        std::shared_ptr<const void> owner) const {
  if (state_->is_synchronous() && !bytes.empty() &&
      bytes.size() == runtime::checked_bytes(shape, element, "an array")) {
    if (auto view = backends::HostBackend::view(bytes, size_of(element.storage))) {
      return Access::array(std::make_shared<runtime::Memory>(state_, std::move(view), bytes.size(),
                                                             std::move(owner)),
                           shape, element);
    }
  }
  return upload(bytes, shape, element);
}

AnyArray Device::zeros(const Shape& shape, Element element) const {
  AnyArray array = Access::allocate(*this, shape, element);
  const std::size_t bytes = Access::memory(array)->bytes();
  if (state_->is_synchronous()) {
    std::fill_n(backends::HostBackend::bytes_of(Access::memory(array)->buffer()), bytes,
                std::byte{});
  } else if (runtime::Distributor* group = state_->distributor()) {
    group->fill(array, {});
  } else if (bytes > 0) {
    state_->backend().clear(Access::buffer(array), bytes, element.storage);
  }
  return array;
}

void Device::finish() const { state_->backend().finish(); }

double Device::time(const std::function<void()>& enqueue) const {
  return state_->backend().time(enqueue);
}

void detail::measure_row(Shape& shape, int axis, std::size_t length) {
  if (axis == shape.rank()) shape.append(length);
  if (std::cmp_not_equal(shape[axis], length)) {
    throw ArgumentError(
        fmt::format("the array is ragged: on axis {} one row has length {} and another {}", axis,
                    shape[axis], length));
  }
}

}  // namespace cellwise
