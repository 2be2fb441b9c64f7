#include "check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "shares.hpp"
#include "support/random.hpp"

namespace cellwise::bench {
namespace {

/// In rounds of a formula's loop.
constexpr double kFullCheckBudgetPerThread = 5e7;
constexpr double kSampleBudget = 3e7;

Operand operand_of(const Case& subject, const Inputs& inputs, std::size_t position) {
  if (position >= subject.arguments.size()) return {};
  const Size& size = subject.arguments[position];
  return {inputs.of(subject, position).data(), size.width(), size.height(), size.depth()};
}

struct Tally {
  std::size_t count = 0;
  std::size_t first = 0;
};

/// Of the indices below `end` that pass the test, using all cores.
Tally tally_where(std::size_t end, const auto& test) {
  std::vector<Tally> tallies(thread_count());
  share_out(end, [&](std::size_t share, std::size_t first, std::size_t last) {
    Tally tally;
    for (std::size_t i = first; i < last; ++i) {
      if (test(i) && tally.count++ == 0) tally.first = i;
    }
    tallies[share] = tally;
  });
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
  const double affordable =
      kSampleBudget * static_cast<double>(subject.size.count()) / work_of(subject);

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
    const std::size_t z = coordinate(subject.size.depth());
    const std::size_t y = coordinate(height);
    const std::size_t x = coordinate(width);
    sample.push_back(((z * height + y) * width + x) * components + below(components));
  }
  return sample;
}

Checker::Checker(const Case& subject, const Inputs& inputs)
    : subject_(subject),
      formula_(formula_of(subject)),
      context_{.width = subject.size.width(),
               .height = subject.size.height(),
               .depth = subject.size.depth(),
               .n = subject.constants.contains("n") ? subject.constants.at("n") : 0,
               .a = operand_of(subject, inputs, 0),
               .b = operand_of(subject, inputs, 1),
               .c = operand_of(subject, inputs, 2),
               .d = operand_of(subject, inputs, 3)},
      sample_(sample_of(subject)),
      expected_in_sample_(sample_.size()) {
  share_out(sample_.size(), [&](std::size_t, std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      expected_in_sample_[i] = formula_.evaluate(query_at(sample_[i]));
    }
  });
}

Query Checker::query_at(std::size_t position) const {
  const int cell = static_cast<int>(position) / formula_.components;
  Query query = context_;
  query.x = cell % query.width;
  query.y = cell / query.width % query.height;
  query.z = cell / query.width / query.height;
  query.component = static_cast<int>(position) % formula_.components;
  return query;
}

std::optional<std::string> Checker::judge(std::span<const float> values, const auto& position_of,
                                          const auto& expected_of) const {
  const Tally wrong = tally_where(values.size(), [&](std::size_t i) {
    const Expected expected = expected_of(i);
    return std::isnan(values[i]) || std::abs(values[i] - expected.value) > expected.tolerance;
  });
  if (static_cast<double>(wrong.count) <= formula_.allowance * static_cast<double>(values.size())) {
    return std::nullopt;
  }
  const Query cell = query_at(position_of(wrong.first));
  return fmt::format("{} of {} numbers are wrong; at x {}, y {}, z {} it gave {} for {:.9g}",
                     wrong.count, values.size(), cell.x, cell.y, cell.z, values[wrong.first],
                     expected_of(wrong.first).value);
}

std::optional<std::string> Checker::check_sample(std::span<const float> values) const {
  if (values.size() != sample_.size()) return "the sample has the wrong size";
  const auto expected_of = [&](std::size_t i) {
    const Query q = query_at(sample_[i]);
    const int to_edge = std::min({q.x, q.y, q.width - 1 - q.x, q.height - 1 - q.y});
    const auto [value, tolerance] = expected_in_sample_[i];
    return Expected{value, to_edge < formula_.margin ? INFINITY : tolerance + formula_.peer_slack};
  };
  return judge(values, [&](std::size_t i) { return sample_[i]; }, expected_of);
}

std::optional<std::string> Checker::check_output(std::span<const float> output) const {
  if (output.size() != output_count(subject_)) return "the output has the wrong size";
  const double budget = kFullCheckBudgetPerThread * static_cast<double>(thread_count());
  if (work_of(subject_) * formula_.components <= budget) {
    return judge(output, std::identity(),
                 [&](std::size_t i) { return formula_.evaluate(query_at(i)); });
  }
  std::vector<float> values;
  values.reserve(sample_.size());
  for (const std::size_t position : sample_) values.push_back(output[position]);
  return judge(
      values, [&](std::size_t i) { return sample_[i]; },
      [&](std::size_t i) { return expected_in_sample_[i]; });
}

}  // namespace cellwise::bench
