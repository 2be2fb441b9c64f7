#include "passes/analysis/divisible_loops.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "passes/analysis/offsets.hpp"
#include "passes/analysis/variance.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

class StoringLoop {
 public:
  StoringLoop(const Function& function, Value loop)
      : function_(function),
        body_(function[loop].body),
        variances_(analyze_variance(function, {loop}, {.iterations_of = {loop}})),
        computable_(function, true) {
    walk(function, body_, [&](Value value, const Inst& inst) {
      computable_[value] =
          (is_elementwise(inst.op) || info(inst.op).family == Family::Leaf) &&
          std::ranges::all_of(inst.operands, [&](Value each) { return computable_[each]; });
      if (inst.op == Op::Load || inst.op == Op::Store) accesses_.push_back(value);
    });
  }

  std::optional<DivisibleLoop> analyze() {
    if (accesses_.size() > kMaxAccesses) return std::nullopt;
    for (const Value store : accesses_) {
      if (function_[store].op != Op::Store) continue;
      for (const Value other : accesses_) {
        if (!may_be_apart(function_[store], function_[other])) return std::nullopt;
      }
    }
    // The mask of a store in a branch may well fail, as may that of a load of a neighbour.
    for (const Value value : body_) {
      const Inst& inst = function_[value];
      if (inst.op != Op::Store || !mask_of(inst)) continue;
      const std::size_t before = found_.tests.size();
      if (add_tests(mask_of(inst), 0)) {
        found_.tested.push_back(value);
      } else {
        found_.tests.resize(before);
      }
    }
    for (const Value value : accesses_) {
      const Inst& inst = function_[value];
      if (inst.op == Op::Load && mask_of(inst) && is_tested(mask_of(inst), 0))
        found_.tested.push_back(value);
    }
    return std::move(found_);
  }

 private:
  /// Each pair of them may need a test.
  static constexpr std::size_t kMaxAccesses = 32;
  static constexpr int kMaxMaskDepth = 6;
  /// Accesses that are closer than this would meet in most vectors.
  static constexpr int kLeastDistance = 64;

  std::optional<std::int32_t> step_of(Value value) const {
    return computable_[value] ? variances_.values[value].stride[kPartAxis] : std::nullopt;
  }

  bool may_be_apart(const Inst& store, const Inst& other) {
    if (store.buffer() != other.buffer()) return true;
    const Value a = store.operands[0];
    const Value b = other.operands[0];
    if (function_[a].type != kInt32 || function_[b].type != kInt32 || step_of(a) != 1) return false;
    if (a == b) return true;
    if (step_of(b) != 1 && step_of(b) != 0) return false;
    const Offset first = split_offset(function_, a);
    const Offset second = split_offset(function_, b);
    if (first.base == second.base &&
        std::abs(std::int64_t{first.constant} - second.constant) < kLeastDistance) {
      return false;
    }
    found_.hazards.push_back({a, b, step_of(b) == 0});
    return true;
  }

  bool is_tested(Value condition, int depth) const {
    if (std::ranges::count(found_.tests, condition, &DivisibleLoop::Test::condition) > 0)
      return true;
    const Inst& inst = function_[condition];
    return inst.op == Op::And && depth < kMaxMaskDepth && is_tested(inst.operands[0], depth + 1) &&
           is_tested(inst.operands[1], depth + 1);
  }

  bool add_tests(Value condition, int depth) {
    const Inst& inst = function_[condition];
    if (step_of(condition) == 0) {
      found_.tests.push_back({condition});
      return true;
    }
    if (inst.op == Op::And) {
      return depth < kMaxMaskDepth && add_tests(inst.operands[0], depth + 1) &&
             add_tests(inst.operands[1], depth + 1);
    }
    if (inst.op != Op::Lt && inst.op != Op::Le && inst.op != Op::ULt) return false;
    for (const int side : {0, 1}) {
      const Value index = inst.operands[side];
      if (function_[index].type != kInt32 || step_of(inst.operands[1 - side]) != 0) continue;
      if (step_of(index) != 1 && step_of(index) != -1) continue;
      found_.tests.push_back({condition, index, step_of(index) == 1});
      return true;
    }
    return false;
  }

  const Function& function_;
  const Block& body_;
  Variances variances_;
  /// From the iteration, and from what stands before the loop.
  ValueMap<bool> computable_;
  Block accesses_;
  DivisibleLoop found_{.stores = true};
};

class DivisibleFinder {
 public:
  DivisibleFinder(const Function& function, bool among_lanes)
      : function_(function), liveness_(analyze_liveness(function)), among_lanes_(among_lanes) {}

  std::map<Value, DivisibleLoop> found;

  void visit(const Block& block) {
    for (const Value value : block) {
      const Inst& inst = function_[value];
      if (auto loop = inst.op == Op::For ? analyze(value) : std::nullopt) {
        found[value] = std::move(*loop);
      } else if (among_lanes_ || function_.writes_parameters()) {
        visit(inst.body);
        visit(inst.otherwise);
      }
    }
  }

 private:
  /// Each costs a walk of the whole function.
  static constexpr int kMaxStoringLoops = 16;

  std::optional<DivisibleLoop> analyze(Value loop) {
    const Block& body = function_[loop].body;
    if (function_.writes_parameters() && !among_lanes_) return as_scatter(loop);
    // Lanes that index a local array get a copy each, and would then all repeat the cell's writes.
    if (function_.writes_parameters() &&
        (contains(function_, body, Op::GetAt) || contains(function_, body, Op::Atomic))) {
      return std::nullopt;
    }
    if (auto sums = find_accumulators(function_, liveness_, loop))
      return DivisibleLoop{.sums = std::move(*sums)};
    if (!among_lanes_ || !only_stores(loop) || ++storing_loops_ > kMaxStoringLoops)
      return std::nullopt;
    return StoringLoop(function_, loop).analyze();
  }

  /// The threads of a cell that writes never meet, so they can join no sum and share no slice.
  std::optional<DivisibleLoop> as_scatter(Value loop) const {
    const auto is_slice = [](const Parameter& each) { return each.role == Parameter::Role::Slice; };
    if (std::ranges::any_of(function_.parameters, is_slice) ||
        !contains(function_, function_[loop].body, Op::Atomic) ||
        find_accumulators(function_, liveness_, loop) != Accumulators())
      return std::nullopt;
    return DivisibleLoop();
  }

  bool only_stores(Value loop) const {
    bool plain = contains(function_, function_[loop].body, Op::Store);
    walk(function_, function_[loop].body, [&](Value, const Inst& inst) {
      if (inst.op == Op::Set) {
        plain = plain && !holds(liveness_.beside_body[loop], inst.variable()) &&
                !holds(liveness_.read_first[loop], inst.variable());
      } else if (!is_elementwise(inst.op) && info(inst.op).family != Family::Leaf) {
        plain = plain && (inst.op == Op::Load || inst.op == Op::Store || inst.op == Op::Get ||
                          inst.op == Op::If);
      }
    });
    return plain;
  }

  const Function& function_;
  Liveness liveness_;
  bool among_lanes_;
  int storing_loops_ = 0;
};

}  // namespace

std::map<Value, DivisibleLoop> find_divisible_loops(const Function& function, const Block& block,
                                                    const Target& target) {
  DivisibleFinder finder(function, target.has_vectors());
  finder.visit(block);
  return std::move(finder.found);
}

}  // namespace cellwise::passes
