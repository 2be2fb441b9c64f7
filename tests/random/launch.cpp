#include "random/launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <deque>
#include <memory>

#include "backends/host/host_backend.hpp"
#include "cellwise/error.hpp"
#include "random/fenced.hpp"
#include "runtime/built_kernel.hpp"
#include "runtime/constant_tables.hpp"
#include "runtime/stage_launches.hpp"
#include "support/devices.hpp"

namespace cellwise::testing {
namespace {

using namespace ir;

/// Around the data, so that a stray read or write shows. As a float it is about -3e19.
constexpr std::byte kFiller{0xDF};
constexpr std::size_t kGuardBytes = 256;

std::size_t padded(std::size_t bytes) { return (bytes + 15) / 16 * 16; }

std::size_t output_bytes(const Specimen& specimen, Element element) {
  const std::int32_t* size = &specimen.uniforms[slot::kSize];
  return size_of(element) * size[0] * size[1] * size[2];
}

std::string describe_cell(const Specimen& specimen, std::size_t cell) {
  const std::int32_t* size = &specimen.uniforms[slot::kSize];
  return fmt::format("x={} y={} z={}", cell % size[0], cell / size[0] % size[1],
                     cell / size[0] / size[1]);
}

std::optional<std::string> compare_number(Storage storage, const std::byte* actual,
                                          const std::byte* expected, bool signed_zeros) {
  std::int64_t words[2]{};
  std::memcpy(&words[0], actual, size_of(storage));
  std::memcpy(&words[1], expected, size_of(storage));
  if (words[0] == words[1]) return std::nullopt;
  if (!is_float(storage)) return fmt::format("{}, not {}", words[0], words[1]);
  const auto real_of = [&](std::int64_t word) {
    return storage == Storage::Float64 ? std::bit_cast<double>(word)
                                       : std::bit_cast<float>(static_cast<std::int32_t>(word));
  };
  const double got = real_of(words[0]);
  const double wanted = real_of(words[1]);
  if (std::isnan(got) ? std::isnan(wanted) : got == wanted && !signed_zeros) return std::nullopt;
  return fmt::format("{}, not {}", got, wanted);
}

Argument argument_for(const Device& device, const Function& cell, const Specimen& specimen, int i) {
  const Parameter& parameter = cell.parameters[i];
  const auto words = std::span(specimen.uniforms).subspan(slot::of_parameter(cell, i));
  if (parameter.rank > 0) {
    const Shape shape(words.first(parameter.rank));
    return device.upload(
        std::span(specimen.inputs[i]).first(shape.count() * size_of(parameter.element)), shape,
        parameter.element);
  }
  std::vector<double> numbers;
  for (const std::int32_t word : words.first(parameter.element.components)) {
    const bool is_real = parameter.element.storage == Storage::Float32;
    numbers.push_back(is_real ? std::bit_cast<float>(word) : static_cast<double>(word));
  }
  return Argument(std::span<const double>(numbers));
}

}  // namespace

Results call(const Device& device, const Function& cell, const Specimen& specimen) {
  const auto along_axes = [&](int first) {
    const std::int32_t* words = &specimen.uniforms[first];
    return std::array{words[2], words[1], words[0]};
  };
  const Shape grid = along_axes(slot::kSize);
  std::array extents = along_axes(slot::kEnd);
  std::ranges::transform(extents, along_axes(slot::kBegin), extents.begin(), std::minus());
  std::uint64_t seed = 0;
  std::memcpy(&seed, &specimen.uniforms[slot::kSeed], sizeof seed);

  std::vector<Argument> arguments;
  arguments.reserve(cell.parameters.size());
  for (int i = 0; i < std::ssize(cell.parameters); ++i)
    arguments.push_back(argument_for(device, cell, specimen, i));
  std::vector<AnyArray> outputs(cell.outputs.size());
  std::vector<AnyArray*> targets;
  for (const Element element : cell.outputs) {
    targets.push_back(&outputs[targets.size()]);
    *targets.back() = device.upload(Bytes(output_bytes(specimen, element), kFiller), grid, element);
  }
  runtime::kernel_of(cell)
      .also({.seed = seed})
      .into(targets, Region{along_axes(slot::kBegin), extents})
      .call(arguments);

  Results results;
  try {
    for (const AnyArray& output : outputs) {
      Bytes& bytes = results.outputs.emplace_back(output.read<std::byte>());
      bytes.resize(padded(bytes.size()) + kGuardBytes, kFiller);
    }
  } catch (const KernelFault&) {
    results.faulted = true;
  }
  return results;
}

Results launch(backends::Backend& backend, const Function& program, const Specimen& specimen) {
  return launch(backend, {}, {program}, specimen).value();
}

std::optional<Results> launch(backends::Backend& backend, const passes::Stage& last,
                              const std::vector<Function>& programs, const Specimen& specimen) {
  std::vector<std::unique_ptr<backends::Buffer>> owned;
  const auto upload = [&](Bytes bytes, Element element) {
    bytes.resize(padded(bytes.size()), kFiller);
    owned.push_back(backend.allocate(bytes.size()));
    backend.upload_numbers(*owned.back(), bytes, element.storage);
    return owned.back().get();
  };
  const auto download = [&](backends::Buffer* buffer, std::size_t size) {
    const auto transfer = backend.download(*buffer, size);
    const std::span<const std::byte> bytes = transfer->wait();
    return Bytes(bytes.begin(), bytes.end());
  };
  const auto guarded_size = [&](std::size_t output) {
    return padded(output_bytes(specimen, specimen.cell.outputs[output])) + kGuardBytes;
  };

  std::vector<backends::Buffer*> inputs;
  inputs.reserve(specimen.inputs.size());
  std::deque<Fenced> fenced;
  // This reads the caller's memory in place, as a call on a NumPy array does.
  const auto borrow = [&](const Bytes& bytes) {
    const auto side = static_cast<Fenced::Side>(programs.back().insts.size() % 2);
    owned.push_back(backends::HostBackend::view(fenced.emplace_back(bytes, side).bytes(), 1));
    return owned.back().get();
  };
  const bool is_host = dynamic_cast<backends::HostBackend*>(&backend) != nullptr;
  for (const Bytes& bytes : specimen.inputs) {
    const Element element = specimen.cell.parameters[inputs.size()].element;
    inputs.push_back(bytes.empty() ? nullptr : is_host ? borrow(bytes) : upload(bytes, element));
  }
  std::vector<backends::Buffer*> outputs(specimen.cell.outputs.size());
  for (std::size_t i = 0; i < outputs.size(); ++i)
    outputs[i] = upload(Bytes(guarded_size(i), kFiller), specimen.cell.outputs[i]);

  Results results;
  const auto launch_one = [&](int stage, backends::Launch own) {
    const Function& program = programs[stage];
    if (contains(program, program.body, Op::Fault))
      own.faults = upload(Bytes(sizeof(FaultRecord)), {Storage::Int32});
    const auto executable = backend.compile(program);
    const runtime::ConstantTables tables(runtime::ConstantTables::of(program), backend);
    tables.bind(own, [&](const backends::Launch& whole) { backend.launch(*executable, whole); });
    if (own.faults == nullptr) return;

    FaultRecord record;
    std::memcpy(static_cast<void*>(&record), download(own.faults, sizeof record).data(),
                sizeof record);
    if (record.raised == 0) return;
    const std::string& message = program.fault_sites.at(record.site).message;
    if (is_refusal(message)) throw KernelFault(message);
    results.faulted = true;
  };
  runtime::BufferPool pool(backend);
  if (!runtime::launch_stages(last, {inputs, outputs, nullptr, specimen.uniforms}, pool,
                              kMostTemporaryBytes, launch_one)) {
    return std::nullopt;
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    results.outputs.push_back(download(outputs[i], guarded_size(i)));
    // A draw fills whole rows of a texture, and cannot leave it.
    if (backend.description().target.draws()) {
      std::fill(results.outputs[i].end() - kGuardBytes, results.outputs[i].end(), kFiller);
    }
  }
  return results;
}

std::optional<std::string> compare(const Results& actual, const Results& expected,
                                   const Specimen& specimen, bool signed_zeros) {
  if (actual.faulted != expected.faulted) {
    return actual.faulted ? "it raised a fault" : "it missed a fault";
  }
  for (std::size_t output = 0; output < expected.outputs.size() && !expected.faulted; ++output) {
    const Element element = specimen.cell.outputs[output];
    const std::size_t end = output_bytes(specimen, element);
    const std::size_t step = size_of(element.storage);
    for (std::size_t at = 0; at < expected.outputs[output].size(); at += step) {
      if (at >= end && at < padded(end)) continue;
      const auto difference = compare_number(element.storage, &actual.outputs[output][at],
                                             &expected.outputs[output][at], signed_zeros);
      if (!difference) continue;
      if (at >= end) return fmt::format("it wrote past the end of output {}", output);
      return fmt::format("output {}, component {}, at {} is {}", output,
                         at / step % element.components,
                         describe_cell(specimen, at / size_of(element)), *difference);
    }
  }
  return std::nullopt;
}

}  // namespace cellwise::testing
