#include "backends/gpu/shader_device.hpp"

#include <fmt/core.h>

#include <utility>

#include "cellwise/error.hpp"

namespace cellwise::backends {
namespace {

bool mentions(std::string_view text, std::string_view word) {
  return text.find(word) != std::string_view::npos;
}

}  // namespace

bool is_software_renderer(std::string_view name) {
  return mentions(name, "llvmpipe") || mentions(name, "softpipe") || mentions(name, "SwiftShader");
}

Description describe_adapter(const ir::Target& language, std::string model,
                             std::string driver_identity, bool hardware) {
  using ir::targets::Driver;
  const Driver driver = mentions(model, "llvmpipe")           ? Driver::MesaSoftware
                        : !hardware                           ? Driver::OtherSoftware
                        : mentions(driver_identity, "NVIDIA") ? Driver::Nvidia
                                                              : Driver::OtherHardware;
  return {.model = std::move(model),
          .driver_identity = std::move(driver_identity),
          .hardware = hardware,
          .driver = driver,
          .target = on_driver(language, driver)};
}

Buffer& bound_buffer(const codegen::Binding& binding, const Launch& launch) {
  using Source = codegen::Binding::Source;
  if (binding.source == Source::Faults) return *launch.faults;
  return *(binding.source == Source::Input ? launch.inputs : launch.outputs)[binding.index];
}

void throw_refused(const ir::Function& program, std::string_view log) {
  if (program.natives.empty()) {
    throw DeviceError(fmt::format("the driver refused kernel '{}': {}", program.name, log));
  }
  throw CompileError(fmt::format(
      "the driver refused kernel '{}'; check its native functions and their declared types: {}",
      program.name, log));
}

}  // namespace cellwise::backends
