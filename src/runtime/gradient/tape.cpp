#include "runtime/gradient/tape.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "cellwise/algorithms.hpp"
#include "runtime/access.hpp"
#include "runtime/gradient/rule.hpp"
#include "runtime/gradient/spread.hpp"

namespace cellwise::runtime {

/// Ends a stretch every so many rounds. On the way back, a stretch is held whole beside the
/// checkpoints before it. So the later ones are shorter, and the most that is ever held is the
/// square root of twice the rounds, times the bytes of a state, times those of a round.
class Tape::Checkpoints final : public LoopWatch {
 public:
  explicit Checkpoints(Tape& tape) : tape_(tape) {
    ++tape.loops_;
    begin_stretch();
  }
  Checkpoints(const Checkpoints&) = delete;
  Checkpoints& operator=(const Checkpoints&) = delete;
  ~Checkpoints() override { --tape_.loops_; }

  void after_round(const Arrays& state, int done, int left) override {
    // Computing a few rounds again would save little.
    constexpr int kMostKeptWhole = 16;
    ++rounds_;
    if (left == 0 || done + std::max(left, 0) <= kMostKeptWhole) return;
    double checkpoint = 0;
    for (const AnyArray& each : state) checkpoint += static_cast<double>(Access::bytes(each));
    const double round = (tape_.bytes_ - first_bytes_) / rounds_;
    const int horizon = left < 0 ? done : left + rounds_;
    if (round == 0 || rounds_ < std::sqrt(2 * horizon * checkpoint / round)) return;
    tape_.close_stretch(first_entry_);
    begin_stretch();
  }

 private:
  void begin_stretch() {
    first_entry_ = static_cast<int>(tape_.entries_.size());
    first_bytes_ = tape_.bytes_;
    rounds_ = 0;
  }

  Tape& tape_;
  int first_entry_ = 0;
  double first_bytes_ = 0;
  int rounds_ = 0;
};

class Tape::Sweep {
 public:
  Sweep(const Tape& tape, Arrays values)
      : tape_(tape), values_(std::move(values)), sums_(values_.size()) {}

  Arrays run(const Arrays& cotangents) && {
    for (int i = 0; const Operand& each : tape_.results_) add(each, cotangents[i++]);
    auto stretch = static_cast<int>(tape_.stretches_.size()) - 1;
    for (auto entry = static_cast<int>(tape_.entries_.size()) - 1; entry >= 0; --entry) {
      for (; stretch >= 0 && tape_.stretches_[stretch].end_entry > entry; --stretch)
        replay(stretch);
      pull(tape_.entries_[entry]);
    }
    sums_.resize(tape_.arguments_);
    return std::move(sums_);
  }

 private:
  static bool has_any(std::span<const AnyArray> arrays) {
    return std::ranges::any_of(arrays,
                               [](const AnyArray& each) { return static_cast<bool>(each); });
  }

  /// Computes again what a stretch let go of, but for what the stretches within it did.
  void replay(int index) {
    const int first = tape_.stretches_[index].first_entry;
    const int end = tape_.stretches_[index].end_entry;
    const Entry& last = tape_.entries_[end - 1];
    const int first_node = tape_.entries_[first].first_node;
    if (!has_any(std::span(sums_).subspan(first_node, last.first_node + last.nodes - first_node)))
      return;
    int inner = index;
    while (inner > 0 && tape_.stretches_[inner - 1].first_entry >= first) --inner;

    for (int at = first; at < end; ++at) {
      const Entry& entry = tape_.entries_[at];
      const std::span own = std::span(values_).subspan(entry.first_node, entry.nodes);
      if (!std::ranges::all_of(own, &AnyArray::operator bool)) {
        for (int i = 0; const AnyArray& each : entry.operation->run(inputs_of(entry, values_))) {
          if (!own[i++]) own[i - 1] = each.materialized();
        }
      }
      for (; inner < index && tape_.stretches_[inner].end_entry == at + 1; ++inner) {
        for (const int node : tape_.stretches_[inner].dropped) values_[node] = {};
      }
    }
  }

  void add(const Operand& operand, const AnyArray& cotangent) {
    if (!operand.is_active || !cotangent) return;
    const AnyArray own = cast(cotangent, derivative_element(operand.array).storage);
    AnyArray& sum = sums_[operand.node];
    sum = added(
        sum, operand.array.is_view() ? spread_over_memory(own, restored(operand, values_)) : own);
  }

  void pull(const Entry& entry) {
    Arrays results;
    Arrays cotangents;
    for (int node = entry.first_node; node < entry.first_node + entry.nodes; ++node) {
      const AnyArray& result = results.emplace_back(std::move(values_[node]));
      const AnyArray sum = std::move(sums_[node]);
      cotangents.push_back(sum ? sum.reshaped(result.shape(), result.element().components) : sum);
    }
    if (!has_any(cotangents)) return;

    const Arrays inputs = inputs_of(entry, values_);
    std::vector<bool> is_wanted;
    Arrays sums;
    for (int i = 0; const Operand& each : entry.operands) {
      is_wanted.push_back(each.is_active);
      // The operation adds to what there is, which may save a pass over memory.
      sums.push_back(each.is_active && !inputs[i].is_view() ? std::move(sums_[each.node])
                                                            : AnyArray());
      ++i;
    }
    entry.operation->pull(inputs, results, std::move(cotangents), is_wanted, sums);
    for (std::size_t i = 0; i < sums.size(); ++i) add(entry.operands[i], sums[i]);
  }

  const Tape& tape_;
  Arrays values_;
  /// For each node, its cotangent so far.
  Arrays sums_;
};

Arrays Tape::record(const std::function<Arrays(const Arrays&)>& function, const Arrays& arguments) {
  Arrays given;
  for (const AnyArray& each : arguments) given.push_back(add_node(each, true));
  arguments_ = static_cast<int>(given.size());
  Arrays results = watch(function, given);
  for (AnyArray& each : results) {
    const Memory* alias = own_alias(each);
    results_.push_back(operand_of(each, alias != nullptr ? alias->mark() : nullptr));
    each = unmarked(each);
  }
  release_results();
  return results;
}

// The caller can then write to them, or hand them to another library, with no copy.
void Tape::release_results() {
  std::vector<bool> is_needed(values_.size());
  for (const Entry& entry : entries_) {
    for (int i = 0; i < entry.nodes; ++i)
      is_needed[entry.first_node + i] = entry.operation->needs_result(i);
    for (const Operand& each : entry.operands) {
      if (each.node >= 0) is_needed[each.node] = true;
    }
  }
  for (const Operand& each : results_) {
    if (each.node >= 0 && each.array.is_view()) is_needed[each.node] = true;
  }
  for (const Operand& each : results_) {
    if (each.node >= 0 && !is_needed[each.node])
      values_[each.node] = Access::with_memory(values_[each.node], nullptr);
  }
}

AnyArray Tape::restored(const Operand& operand, const Arrays& values) {
  return operand.node < 0
             ? operand.array
             : Access::with_memory(operand.array, Access::memory(values[operand.node]));
}

Arrays Tape::inputs_of(const Entry& entry, const Arrays& values) {
  Arrays inputs;
  inputs.reserve(entry.operands.size());
  for (const Operand& each : entry.operands) inputs.push_back(restored(each, values));
  return inputs;
}

Arrays Tape::run_again(const Arrays& arguments) const {
  Arrays values;
  for (const AnyArray& each : arguments) values.push_back(each.materialized());
  for (const Entry& entry : entries_) {
    for (const AnyArray& each : entry.operation->run(inputs_of(entry, values)))
      values.push_back(each.materialized());
  }
  return inputs_of({.operands = results_}, values);
}

AnyArray Tape::add_node(const AnyArray& value, bool is_active) {
  AnyArray alias = marked(value, {.is_active = is_active && is_differentiable(value),
                                  .node = static_cast<int>(values_.size())});
  values_.push_back(value);
  aliases_.push_back(Access::memory(alias));
  bytes_ += static_cast<double>(Access::bytes(value));
  return alias;
}

Tape::Operand Tape::operand_of(const AnyArray& array, const Mark* mark) {
  if (mark == nullptr) return {array};
  return {Access::with_memory(array, nullptr), mark->node,
          mark->is_active && is_differentiable(array)};
}

Arrays Tape::follow(std::shared_ptr<const Operation> operation, const Arrays& inputs,
                    const std::vector<const Mark*>& marks, Arrays results) {
  Entry entry{
      std::move(operation), {}, static_cast<int>(values_.size()), static_cast<int>(results.size())};
  for (std::size_t i = 0; i < inputs.size(); ++i)
    entry.operands.push_back(operand_of(inputs[i], marks[i]));
  const bool is_active = std::ranges::any_of(entry.operands, &Operand::is_active);
  for (AnyArray& each : results) each = add_node(each, is_active);
  entries_.push_back(std::move(entry));
  return results;
}

std::unique_ptr<LoopWatch> Tape::make_loop_watch() { return std::make_unique<Checkpoints>(*this); }

void Tape::close_stretch(int first_entry) {
  Stretch stretch{first_entry, static_cast<int>(entries_.size())};
  for (const Entry& entry : std::span(entries_).subspan(first_entry)) {
    if (!entry.operation->is_repeatable()) continue;
    for (int node = entry.first_node; node < entry.first_node + entry.nodes; ++node) {
      if (!values_[node] || !aliases_[node].expired()) continue;
      values_[node] = {};
      stretch.dropped.push_back(node);
    }
  }
  stretches_.push_back(std::move(stretch));
}

Arrays Tape::sweep(const Arrays& cotangents, Arrays values) const {
  return Sweep(*this, std::move(values)).run(cotangents);
}

}  // namespace cellwise::runtime
