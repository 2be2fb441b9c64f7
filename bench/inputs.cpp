#include "inputs.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>
#include <system_error>

#include "shares.hpp"
#include "support/random.hpp"

namespace cellwise::bench {
namespace {

constexpr int kShortestRow = 8;
constexpr int kLongestRow = 47;
/// How far from the diagonal a sparse matrix has entries.
constexpr int kSparseReach = 2000;

std::uint32_t key_of(std::size_t position) { return tools::random_key("bench", position); }

void fill_each(std::size_t count, const auto& fill) {
  share_out(count, [&](std::size_t, std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) fill(i);
  });
}

/// A row's length and that of the row half the matrix away have a fixed sum, so that the count of
/// entries follows from the count of rows, which is even.
void fill_row_starts(std::span<int> starts, std::uint32_t key) {
  const std::size_t half = starts.size() / 2;
  starts[0] = 0;
  for (std::size_t row = 0; row + 1 < starts.size(); ++row) {
    const auto extra =
        static_cast<int>(tools::random_bits(key, row % half) % (kLongestRow - kShortestRow + 1));
    starts[row + 1] = starts[row] + (row < half ? kShortestRow + extra : kLongestRow - extra);
  }
}

void fill_indices(std::span<int> indices, const Case& subject, std::size_t position,
                  const Inputs& earlier) {
  const std::string& pattern = subject.indices.at(position);
  const std::uint32_t key = key_of(position);
  const auto column_near = [&](std::size_t row, std::size_t rows, std::size_t entry) {
    const auto offset = static_cast<int>(tools::random_bits(key, entry) % (2 * kSparseReach));
    return std::clamp(static_cast<int>(row) + offset - kSparseReach, 0, static_cast<int>(rows) - 1);
  };

  if (pattern == "row-starts") {
    fill_row_starts(indices, key);
  } else if (pattern == "row-columns") {
    const std::span<const int> starts = earlier.of<int>(subject, position - 1);
    const std::size_t rows = starts.size() - 1;
    if (starts.back() != std::ssize(indices)) {
      throw std::runtime_error(subject.name + " needs " + std::to_string(starts.back()) +
                               " columns");
    }
    fill_each(rows, [&](std::size_t row) {
      for (int i = starts[row]; i < starts[row + 1]; ++i) indices[i] = column_near(row, rows, i);
    });
  } else if (pattern == "slot-columns") {
    const std::size_t rows = subject.arguments[position].width();
    fill_each(indices.size(), [&](std::size_t i) { indices[i] = column_near(i % rows, rows, i); });
  } else {
    throw std::runtime_error("there is no pattern of indices named " + pattern);
  }
}

}  // namespace

SharedNumbers::SharedNumbers(std::size_t count)
    : count_(count), descriptor_(memfd_create("cellwise-bench", 0)) {
  const std::size_t bytes = count * sizeof(float);
  if (descriptor_ >= 0 && ftruncate(descriptor_, static_cast<off_t>(bytes)) == 0) {
    memory_ = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
    if (memory_ != MAP_FAILED) return;
  }
  const int error = errno;
  if (descriptor_ >= 0) close(descriptor_);
  throw std::system_error(error, std::generic_category(), "cannot make an argument");
}

SharedNumbers::~SharedNumbers() {
  munmap(memory_, count_ * sizeof(float));
  close(descriptor_);
}

Inputs::Inputs(const std::vector<Case>& cases) {
  std::map<std::size_t, std::size_t> longest;
  for (const Case& subject : cases) {
    for (std::size_t i = 0; i < subject.arguments.size(); ++i) {
      const std::size_t count = subject.arguments[i].count();
      if (subject.indices.contains(i)) {
        const SharedNumbers& numbers = arrays_.try_emplace({subject.name, i}, count).first->second;
        fill_indices(numbers.as<int>(), subject, i, *this);
      } else {
        longest[i] = std::max(longest[i], count);
      }
    }
  }
  for (const auto& [position, count] : longest) {
    const auto stream = arrays_.try_emplace({"", position}, count).first->second.as<float>();
    fill_each(count, [stream, key = key_of(position)](std::size_t i) {
      stream[i] = static_cast<float>(tools::random_bits(key, i) >> 8) * 0x1p-24F;
    });
  }
}

const SharedNumbers& Inputs::behind(const Case& subject, std::size_t position) const {
  return arrays_.at({subject.indices.contains(position) ? subject.name : "", position});
}

}  // namespace cellwise::bench
