#include "rounding.hpp"

#include <algorithm>
#include <utility>

#include "warning.hpp"

namespace cellwise::command {
namespace {

/// From here on, float32 lacks some whole numbers.
constexpr double kFirstGap = 0x1p24;

bool is_large(double number) { return std::abs(number) >= kFirstGap && is_exact_whole(number); }

bool may_hold_large_integers(const Argument& input) {
  if (!is_array(input)) return std::ranges::any_of(input.numbers(), is_large);
  const Storage storage = input.array().element().storage;
  return storage == Storage::Int32 || storage == Storage::Uint32;
}

/// What one component of the results is like, over all cells.
struct Survey {
  bool has_fraction = false;
  bool has_large = false;
};

std::vector<Survey> survey(const Mapped<float>& stored, int components) {
  std::vector<Survey> surveys(components);
  for (const float* next = stored.begin(); next != stored.end();) {
    for (Survey& component : surveys) {
      const float number = *next++;
      component.has_fraction |= std::isfinite(number) && std::trunc(number) != number;
      component.has_large |= is_large(number);
    }
  }
  return surveys;
}

/// The low 32 bits of each result, which are exact for whole numbers of any size.
Mapped<std::uint32_t> low_bits_of_results(const Job& job) {
  JsSource source = source_of(job.kernel);
  source.result = Storage::Uint32;
  Options options = job.kernel.options();
  options.tune = false;
  AnyKernel kernel = js_kernel(source, options).on(job.device);
  if (job.kernel.grid()) kernel = kernel.over(*job.kernel.grid());
  return kernel.call(job.arguments).front().map<std::uint32_t>();
}

/// The number nearest to `stored` that has these low bits.
std::int64_t with_low_bits(std::int64_t stored, std::uint32_t bits) {
  return stored + static_cast<std::int32_t>(bits - static_cast<std::uint32_t>(stored));
}

bool was_rounded(std::int64_t exact, std::int64_t stored, bool has_large_inputs) {
  if (static_cast<std::int64_t>(static_cast<float>(exact)) != exact) return true;
  // A small result is off where large operands were rounded before they cancelled. But a quotient
  // just short of a whole number rounds up as a float, and down as an integer.
  return has_large_inputs && exact != stored && std::abs(stored) - std::abs(exact) != 1;
}

struct Comparison {
  /// The first result that was rounded, and what it became.
  std::optional<std::pair<std::int64_t, std::int64_t>> example;
  bool all_fit_int32 = true;
  bool all_fit_uint32 = true;

  std::string remedy() const {
    if (!all_fit_int32 && !all_fit_uint32) return "no output type holds all of the results";
    return fmt::format("--output-type {} keeps them", all_fit_int32 ? "int32" : "uint32");
  }
};

Comparison compare(const Mapped<float>& stored, const Mapped<std::uint32_t>& bits,
                   const std::vector<Survey>& surveys, bool has_large_inputs) {
  Comparison comparison;
  for (std::size_t i = 0; i < stored.size(); ++i) {
    if (surveys[i % surveys.size()].has_fraction || !is_exact_whole(stored[i])) {
      comparison.all_fit_int32 = comparison.all_fit_uint32 = false;
      continue;
    }
    const auto whole = static_cast<std::int64_t>(stored[i]);
    const std::int64_t exact = with_low_bits(whole, bits[i]);
    comparison.all_fit_int32 &= std::in_range<std::int32_t>(exact);
    comparison.all_fit_uint32 &= std::in_range<std::uint32_t>(exact);
    if (!comparison.example && was_rounded(exact, whole, has_large_inputs)) {
      comparison.example = {exact, whole};
    }
  }
  return comparison;
}

}  // namespace

void warn_of_rounded_results(const Job& job, const AnyArray& result) {
  // gles20 has no integers that a float would round.
  if (result.element().storage != Storage::Float32 || job.device.name() == "gles20") return;
  const Mapped<float> stored = result.map();
  const std::vector<Survey> surveys = survey(stored, result.element().components);
  const bool has_large_inputs = std::ranges::any_of(inputs_of(job), may_hold_large_integers);
  const auto is_suspect = [&](const Survey& component) {
    return !component.has_fraction && (component.has_large || has_large_inputs);
  };
  if (std::ranges::none_of(surveys, is_suspect)) return;

  try {
    const Comparison found = compare(stored, low_bits_of_results(job), surveys, has_large_inputs);
    if (!found.example) return;
    warn(fmt::format("whole results are rounded to float32, such as {} to {}; {}",
                     found.example->first, found.example->second, found.remedy()));
  } catch (const Error& error) {
    warn(fmt::format("whole results may be rounded to float32, but checking them failed: {}",
                     error.what()));
  }
}

}  // namespace cellwise::command
