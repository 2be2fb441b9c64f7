#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <set>
#include <utility>
#include <vector>

namespace cellwise::testing {

/// Seeded choices that form a tree, so that one branch can be pruned while the others stay as they
/// were. In a pruned branch every choice is the first, which callers make the simplest.
///
/// Roll at most once among the arguments of a call, whose order differs between compilers.
class Dice {
 public:
  using BranchId = std::uint64_t;

  Dice(std::uint64_t seed, std::set<BranchId> pruned) : state_(seed), pruned_(std::move(pruned)) {}

  /// While this lives, choices come from a stream of its own.
  class Branch {
   public:
    explicit Branch(Dice& dice) : dice_(dice), was_idle_(dice.idle_) {
      const BranchId id = dice.next();
      resume_ = std::exchange(dice.state_, id);
      dice.idle_ = dice.idle_ || dice.pruned_.contains(id);
      if (!dice.idle_) dice.branches_.push_back(id);
    }

    Branch(const Branch&) = delete;
    Branch& operator=(const Branch&) = delete;

    ~Branch() {
      dice_.state_ = resume_;
      dice_.idle_ = was_idle_;
    }

   private:
    Dice& dice_;
    bool was_idle_;
    std::uint64_t resume_;
  };

  /// SplitMix64.
  std::uint64_t next() {
    std::uint64_t word = state_ += 0x9E3779B97F4A7C15;
    word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9;
    word = (word ^ (word >> 27)) * 0x94D049BB133111EB;
    return word ^ (word >> 31);
  }

  int between(std::int64_t low, std::int64_t high) {
    const auto choices = static_cast<std::uint64_t>(std::max(high, low) - low + 1);
    return static_cast<int>(idle_ ? low : low + static_cast<std::int64_t>(next() % choices));
  }

  bool percent(int chance) { return between(1, 100) > 100 - chance; }

  template <typename T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[between(0, std::ssize(options) - 1)];
  }

  template <typename T>
  T pick(const std::vector<T>& options) {
    return options[between(0, std::ssize(options) - 1)];
  }

  /// The index of one weight.
  int weighted(std::initializer_list<int> weights) {
    int total = 0;
    for (const int weight : weights) total += weight;
    int index = 0;
    for (int rest = between(0, total - 1); (rest -= weights.begin()[index]) >= 0;) ++index;
    return index;
  }

  /// Those that were entered and not pruned, each before its own branches.
  const std::vector<BranchId>& branches() const { return branches_; }

 private:
  std::uint64_t state_;
  bool idle_ = false;
  std::set<BranchId> pruned_;
  std::vector<BranchId> branches_;
};

}  // namespace cellwise::testing
