#include "passes/model/shifts.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>

#include "passes/analysis/offsets.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

/// No block is so large that cells further apart than this share anything.
constexpr std::int64_t kReach = 128;

class ShiftFinder {
 public:
  ShiftFinder(const Function& function, const ValueMap<Variance>& variances)
      : function_(function), variances_(variances), places_(function) {}

  std::vector<ShiftClass> run() {
    visit(function_.body, {});
    for (std::size_t i = 0; i < classes_.size(); ++i) {
      classes_[i].count = static_cast<int>(steps_[i].size());
      for (int axis = 0; axis < 3 && classes_[i].count > 1; ++axis) {
        std::set<int> along;
        for (const Extent3& step : steps_[i]) along.insert(step[axis]);
        classes_[i].spread[axis] = static_cast<int>(along.size());
      }
    }
    return std::move(classes_);
  }

 private:
  using Key = std::vector<std::int64_t>;

  struct Place {
    int shift_class = 0;
    /// Nothing for a value that is no other's shifted copy.
    std::optional<Extent3> step;
  };

  void visit(const Block& block, Value owner) {
    for (const Value value : block) {
      const Inst& inst = function_[value];
      Key key{owner.index, static_cast<int>(inst.op)};
      Place& place = places_[value];
      if (inst.op == Op::Load) place.step = step_of_load(inst, key);
      if (is_elementwise(inst.op)) place.step = step_of_result(inst, key);
      place.shift_class = static_cast<int>(classes_.size());
      if (place.step) place.shift_class = by_key_.try_emplace(key, place.shift_class).first->second;
      if (place.shift_class == std::ssize(classes_)) {
        classes_.push_back({value});
        steps_.emplace_back();
      }
      steps_[place.shift_class].push_back(place.step.value_or(Extent3{}));
      visit(inst.body, value);
      visit(inst.otherwise, value);
    }
  }

  /// Takes whole steps of the cell out of the address's constant, the longest strides first.
  std::optional<Extent3> step_of_load(const Inst& load, Key& key) const {
    const auto& strides = variances_[load.operands[0]].stride;
    if (!strides[0] || !strides[1] || !strides[2]) return std::nullopt;
    const auto [base, constant] = split_offset(function_, load.operands[0]);
    key.insert(key.end(), {load.buffer(), base.index});
    Extent3 axes{0, 1, 2};
    std::ranges::sort(axes, std::greater{},
                      [&](int axis) { return std::abs(std::int64_t{*strides[axis]}); });
    Extent3 step{};
    std::int64_t rest = constant;
    for (const int axis : axes) {
      if (*strides[axis] == 0) break;
      const std::int64_t whole = nearest_multiple(rest, *strides[axis]);
      rest -= whole * *strides[axis];
      key.push_back(nearest_multiple(whole, kReach));
      step[axis] = static_cast<int>(whole - key.back() * kReach);
    }
    key.push_back(rest);
    return step;
  }

  /// Of two that are as near, it takes the lower.
  static std::int64_t nearest_multiple(std::int64_t number, std::int64_t unit) {
    return static_cast<std::int64_t>(
        std::ceil(static_cast<double>(number) / static_cast<double>(unit) - 0.5));
  }

  /// The operands must lie alike around the first of them that has a step.
  std::optional<Extent3> step_of_result(const Inst& inst, Key& key) const {
    std::optional<Extent3> origin;
    for (const Value operand : inst.operands) {
      const Variance& variance = variances_[operand];
      if (!variance.varies(0) && !variance.varies(1) && !variance.varies(2)) {
        key.push_back(-1 - operand.index);
        continue;
      }
      const auto& [shift_class, step] = places_[operand];
      if (!step) return std::nullopt;
      if (!origin) origin = step;
      key.push_back(shift_class);
      for (int axis = 0; axis < 3; ++axis) key.push_back((*step)[axis] - (*origin)[axis]);
    }
    return origin;
  }

  const Function& function_;
  const ValueMap<Variance>& variances_;
  ValueMap<Place> places_;
  std::map<Key, int> by_key_;
  std::vector<ShiftClass> classes_;
  std::vector<std::vector<Extent3>> steps_;
};

}  // namespace

std::vector<ShiftClass> find_shift_classes(const Function& function,
                                           const ValueMap<Variance>& variances) {
  return ShiftFinder(function, variances).run();
}

}  // namespace cellwise::passes
