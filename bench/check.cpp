#include "check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "support/random.hpp"

namespace cellwise::bench {
namespace {

/// In rounds of a formula's loop.
constexpr double kFullCheckBudgetPerThread = 5e7;
constexpr double kSampleBudget = 3e7;

std::size_t thread_count() { return std::max(std::thread::hardware_concurrency(), 1U); }

Matrix matrix_of(const Case& subject, const Inputs& inputs, std::size_t position) {
  if (position >= subject.arguments.size()) return {};
  return {inputs.of(subject, position).data(), subject.arguments[position].width()};
}

struct Tally {
  std::size_t count = 0;
  std::size_t first = 0;
};

/// Of the indices below `end` that pass the test, using all cores.
Tally tally_where(std::size_t end, const auto& test) {
  const auto tally_share = [&, shares = thread_count()](std::size_t share) {
    Tally tally;
    for (std::size_t i = end * share / shares; i < end * (share + 1) / shares; ++i) {
      if (test(i) && tally.count++ == 0) tally.first = i;
    }
    return tally;
  };
  std::vector<Tally> tallies(thread_count());
  {
    std::vector<std::jthread> threads(tallies.size());
    for (std::size_t i = 0; i < threads.size(); ++i) {
      threads[i] = std::jthread([&, i] { tallies[i] = tally_share(i); });
    }
  }
  Tally total;
  for (const Tally& tally : tallies) {
    if (total.count == 0) total.first = tally.first;
    total.count += tally.count;
  }
  return total;
}

}  // namespace

std::size_t output_count(const Case& subject) {
  return subject.size.count() * formula_of(subject).components;
}

std::vector<std::size_t> sample_of(const Case& subject) {
  const std::size_t width = subject.size.width();
  const std::size_t height = subject.size.height();
  const std::size_t components = formula_of(subject).components;
  const double affordable = kSampleBudget * static_cast<double>(width * height) / work_of(subject);

  std::size_t draws = 0;
  const auto below = [&](std::size_t limit) { return tools::random_bits(1, draws++) % limit; };
  // One coordinate in eight is within four cells of an edge.
  const auto coordinate = [&](std::size_t extent) {
    if (below(8) != 0) return below(extent);
    const std::size_t depth = below(std::min<std::size_t>(extent, 4));
    return below(2) == 0 ? depth : extent - 1 - depth;
  };

  std::vector<std::size_t> sample = {0, (width - 1) * components, (height - 1) * width * components,
                                     output_count(subject) - 1};
  while (static_cast<double>(sample.size()) < std::clamp(affordable, 2048.0, 16384.0)) {
    const std::size_t y = coordinate(height);
    const std::size_t x = coordinate(width);
    sample.push_back((y * width + x) * components + below(components));
  }
  return sample;
}

Checker::Checker(const Case& subject, const Inputs& inputs)
    : subject_(subject),
      formula_(formula_of(subject)),
      context_{.width = subject.size.width(),
               .height = subject.size.height(),
               .n = subject.constants.contains("n") ? subject.constants.at("n") : 0,
               .a = matrix_of(subject, inputs, 0),
               .b = matrix_of(subject, inputs, 1)},
      sample_(sample_of(subject)) {}

Query Checker::query_at(std::size_t position) const {
  const int cell = static_cast<int>(position) / formula_.components;
  Query query = context_;
  query.x = cell % query.width;
  query.y = cell / query.width;
  query.component = static_cast<int>(position) % formula_.components;
  return query;
}

std::optional<std::string> Checker::judge(std::span<const float> values,
                                          const auto& position_of) const {
  const Tally wrong = tally_where(values.size(), [&](std::size_t i) {
    const Expected expected = formula_.evaluate(query_at(position_of(i)));
    return std::isnan(values[i]) || std::abs(values[i] - expected.value) > expected.tolerance;
  });
  if (static_cast<double>(wrong.count) <= formula_.allowance * static_cast<double>(values.size())) {
    return std::nullopt;
  }
  const Query cell = query_at(position_of(wrong.first));
  return fmt::format("{} of {} numbers are wrong; at x {}, y {} it gave {} for {:.9g}", wrong.count,
                     values.size(), cell.x, cell.y, values[wrong.first],
                     formula_.evaluate(cell).value);
}

std::optional<std::string> Checker::check_sample(std::span<const float> values) const {
  if (values.size() != sample_.size()) return "the sample has the wrong size";
  return judge(values, [&](std::size_t i) { return sample_[i]; });
}

std::optional<std::string> Checker::check_output(std::span<const float> output) const {
  if (output.size() != output_count(subject_)) return "the output has the wrong size";
  const double budget = kFullCheckBudgetPerThread * static_cast<double>(thread_count());
  if (work_of(subject_) * formula_.components <= budget) {
    return judge(output, [](std::size_t i) { return i; });
  }
  std::vector<float> values;
  values.reserve(sample_.size());
  for (const std::size_t position : sample_) values.push_back(output[position]);
  return check_sample(values);
}

}  // namespace cellwise::bench
