#include "measure.hpp"

#include <algorithm>
#include <cellwise/js_kernel.hpp>
#include <cmath>

#include "check.hpp"
#include "lambdas.hpp"
#include "support/files.hpp"
#include "support/kernel_timing.hpp"

namespace cellwise::bench {
namespace {

Shape shape_of(const Size& size, bool flat) {
  if (flat) return size.count();
  return std::vector<int>(size.extents.rbegin(), size.extents.rend());
}

AnyKernel kernel_of(const Case& subject, const Setup& setup) {
  const Shape grid = shape_of(subject.size, subject.flat);
  if (subject.lambda) return lambda_for(subject.base, grid, setup.device, setup.options);
  JsSource source{.text = tools::read_file(subject.kernel_file), .file = subject.kernel_file};
  for (const auto& [name, value] : subject.constants) source.constants.push_back({name, value});
  return js_kernel(source, setup.options).over(grid).on(setup.device);
}

AnyArray run(Row& row, const Case& subject, const Setup& setup, const Table& table) {
  std::vector<Argument> arguments;
  for (const Size& size : subject.arguments) {
    const std::span<const float> values = setup.inputs.of(subject, arguments.size());
    arguments.emplace_back(setup.device.upload(values, shape_of(size, subject.flat)));
  }
  const AnyKernel kernel = kernel_of(subject, setup);
  if (!table.timed) return kernel.call(arguments).front();

  const tools::KernelTiming timing =
      tools::time_kernel(kernel, arguments, setup.device, /*idle=*/table.rows.empty());
  row.compile_ms = timing.compile_ms;
  row.latency_ms = timing.latency_ms;
  row.median_ms = timing.median_ms;
  row.throughput = work_of(subject) / timing.median_ms;
  return timing.result;
}

void check(Row& row, const Checker& checker, const AnyArray& result) {
  const Mapped<float> output = result.map();
  if (const auto fault = checker.check_output({output.data(), output.size()})) {
    row.failures.push_back(*fault);
  }
  for (const PeerAnswer& answer : row.peers) {
    if (const auto fault = checker.check_sample(answer.values)) {
      row.failures.push_back(answer.peer + ": " + *fault);
    }
  }
}

std::optional<double> ratio_of(const Row& row, const Case& subject, const Table& table) {
  if (subject.is_variant()) {
    const Row& base = *std::ranges::find(table.rows, subject.base, &Row::name);
    return base.throughput > 0 ? std::optional(row.throughput / base.throughput) : std::nullopt;
  }
  std::optional<double> least;
  for (const PeerAnswer& answer : row.peers) {
    const double ratio = answer.median_ms / row.median_ms;
    if (answer.sets_ratio) least = std::min(ratio, least.value_or(ratio));
  }
  return least;
}

}  // namespace

std::optional<double> Table::geometric_mean() const {
  double sum = 0;
  int count = 0;
  for (const Row& row : rows) {
    if (row.variant) continue;
    if (!row.ratio) return std::nullopt;
    sum += std::log(*row.ratio);
    ++count;
  }
  return std::exp(sum / count);
}

void measure(Table& table, const Case& subject, const Setup& setup) {
  Row row{.name = subject.name, .variant = subject.is_variant()};
  std::ranges::copy_if(setup.answers, std::back_inserter(row.peers),
                       [&](const PeerAnswer& answer) { return answer.workload == subject.name; });
  try {
    const AnyArray result = run(row, subject, setup, table);
    if (table.checked) check(row, Checker(subject, setup.inputs), result);
  } catch (const Error& error) {
    row.failures.emplace_back(error.what());
  }
  if (row.failures.empty()) row.ratio = ratio_of(row, subject, table);
  table.rows.push_back(std::move(row));
}

}  // namespace cellwise::bench
