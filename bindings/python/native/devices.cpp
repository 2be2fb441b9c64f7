#include "devices.hpp"

#include <deque>
#include <map>

#include "cellwise/cuda.hpp"
#include "module.hpp"
#include "runtime/access.hpp"
#include "runtime/device_state.hpp"
#include "system/system.hpp"

namespace cellwise::python {
namespace {

const Device& open_for_good(std::string_view name) {
  const Device device = [&] {
    const nb::gil_scoped_release without_gil;
    return Device::open(name == "auto" ? "fastest" : name);
  }();
  return keep_open(device);
}

}  // namespace

const Device& keep_open(const Device& device) {
  static auto& opened = *new std::deque<Device>;
  const auto known = std::ranges::find(opened, device);
  return known != opened.end() ? *known : opened.emplace_back(device);
}

const Device& host_device() {
  // Opening lets other threads run, and they must not wait for a static's guard with the GIL held.
  static const Device* device = nullptr;
  if (device == nullptr) {
    const bool is_chosen = !system::environment("CELLWISE_DEVICE").value_or("").empty();
    device = &open_for_good(is_chosen ? "auto" : "cpu");
  }
  return *device;
}

const Device& gpu_device(int ordinal) {
  static auto& known = *new std::map<int, const Device*>;
  if (!known.contains(ordinal)) {
    const Device& device = open_for_good(ordinal == 0 ? "cuda" : "cuda:" + std::to_string(ordinal));
    known[ordinal] = &device;
  }
  return *known[ordinal];
}

void define_devices(nb::module_& module) {
  nb::class_<DeviceInfo>(module, "DeviceInfo")
      .def_ro("name", &DeviceInfo::name)
      .def_ro("available", &DeviceInfo::available)
      .def_ro("hardware", &DeviceInfo::hardware)
      .def_ro("model", &DeviceInfo::model)
      .def_ro("reason", &DeviceInfo::reason)
      .def_ro("has_64_bits", &DeviceInfo::has_64_bits);
  nb::class_<Device>(module, "Device")
      .def_static("open", [](std::string_view name) { return open_for_good(name); })
      .def_static("for_host", [] { return host_device(); })
      .def_static("for_gpu", [](int ordinal) { return gpu_device(ordinal); })
      .def_static("list", &Device::list, kWithoutGil)
      .def_prop_ro("info", &Device::info)
      .def_prop_ro("has_64_bits", [](const Device& device) { return device.info().has_64_bits; })
      .def_prop_ro(
          "shares_host_memory",
          [](const Device& device) { return runtime::Access::state(device)->is_synchronous(); })
      .def_prop_ro("gpu",
                   [](const Device& device) {
                     return cuda::is_cuda(device) ? std::optional(cuda::ordinal_of(device))
                                                  : std::nullopt;
                   })
      .def("finish", &Device::finish, kWithoutGil)
      .def("time", &Device::time, kWithoutGil);
}

}  // namespace cellwise::python
