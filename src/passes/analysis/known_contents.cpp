#include "passes/analysis/known_contents.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "ir/evaluate.hpp"
#include "passes/analysis/liveness.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;
using Word = std::optional<Bits>;

/// The most instructions to interpret in all loops together. That takes about 0.1 s.
constexpr int kMaxSteps = 1 << 22;

class ConstantPropagation {
 public:
  explicit ConstantPropagation(const Function& cell) : cell_(cell), values_(cell) {
    for (const Variable& variable : cell.variables) {
      contents_.push_back({std::vector<Word>(std::max(variable.length, 1), 0)});
    }
  }

  KnownContents run() {
    visit(cell_.body);
    return std::move(result_);
  }

 private:
  struct Contents {
    std::vector<Word> words;
    /// The index of the table with these contents, once a read has needed one.
    std::optional<int> table;
  };
  using Snapshot = std::map<int, Contents>;
  enum class Outcome : std::uint8_t { Finished, Broke, Unknown };

  /// Saves the current contents of the variables that a construct may change.
  Snapshot snapshot(Value construct) const {
    Snapshot before;
    for (const Op op : {Op::Set, Op::SetAt}) {
      for (const int id : variables_used(cell_, {construct}, op)) before[id] = contents_[id];
    }
    return before;
  }

  void restore(const Snapshot& snapshot) {
    for (const auto& [id, contents] : snapshot) contents_[id] = contents;
  }

  void forget(int variable) {
    contents_[variable] = {std::vector<Word>(contents_[variable].words.size())};
  }

  void forget(const Snapshot& snapshot) {
    for (const auto& [id, contents] : snapshot) forget(id);
  }

  void visit(const Block& block) {
    for (const Value value : block) {
      const Inst& inst = cell_[value];
      if (has_body(inst.op)) {
        visit_construct(value);
        continue;
      }
      if (inst.op == Op::GetAt) note_read(value);
      compute(value);
    }
  }

  void visit_construct(Value value) {
    const Inst& inst = cell_[value];
    const Snapshot before = snapshot(value);
    if (is_loop(inst.op)) forget(before);
    values_[value].reset();
    visit(inst.body);
    restore(before);
    visit(inst.otherwise);
    restore(before);
    if (!is_loop(inst.op) || execute(value) == Outcome::Unknown) forget(before);
  }

  void note_read(Value read) {
    Contents& array = contents_[cell_[read].variable()];
    if (!array.table) {
      if (!std::ranges::all_of(array.words, [](Word word) { return word.has_value(); })) return;
      Table table;
      for (const Word word : array.words) table.push_back(*word);
      std::vector<Table>& tables = result_.tables;
      array.table = std::ranges::find(tables, table) - tables.begin();
      if (array.table == std::ssize(tables)) tables.push_back(std::move(table));
    }
    result_.reads[read] = *array.table;
  }

  /// Evaluates one instruction without a body. Returns whether all its inputs were known.
  bool compute(Value value) {
    const Inst& inst = cell_[value];
    const auto is_known = [&](Value operand) { return values_[operand].has_value(); };
    Word& result = values_[value] = std::nullopt;
    if (is_variable_access(inst.op)) return access(inst, result);
    if (inst.op == Op::Constant) result = inst.bits();
    if (inst.op == Op::Fault) return values_[inst.operands[0]] == 0;
    if (is_elementwise(inst.op) && std::ranges::all_of(inst.operands, is_known)) {
      std::array<Bits, 3> bits{};
      std::ranges::transform(inst.operands, bits.begin(),
                             [&](Value operand) { return values_[operand].value_or(0); });
      result =
          evaluate(inst.op, cell_[inst.operands.back()].type.scalar, bits[0], bits[1], bits[2]);
    }
    return result.has_value();
  }

  bool access(const Inst& inst, Word& result) {
    const bool reads = inst.op == Op::Get || inst.op == Op::GetAt;
    const Word index = inst.op == Op::GetAt || inst.op == Op::SetAt ? values_[inst.operands[0]] : 0;
    if (!index) {
      if (!reads) forget(inst.variable());
      return false;
    }
    Contents& contents = contents_[inst.variable()];
    Word outside = 0;
    Word& word =
        *index >= 0 && *index < std::ssize(contents.words) ? contents.words[*index] : outside;
    if (!reads) contents.table.reset();
    return (reads ? result = word : word = values_[inst.operands.back()]).has_value();
  }

  Outcome execute(Value value) {
    const Inst& inst = cell_[value];
    if (++steps_ > kMaxSteps) return Outcome::Unknown;
    if (!has_body(inst.op) && inst.op != Op::BreakIf) {
      return compute(value) ? Outcome::Finished : Outcome::Unknown;
    }
    const Word operand = inst.op == Op::Loop ? kMaxSteps : values_[inst.operands[0]];
    if (!operand) return Outcome::Unknown;
    if (inst.op == Op::BreakIf) return *operand != 0 ? Outcome::Broke : Outcome::Finished;
    if (inst.op == Op::If) return execute(*operand != 0 ? inst.body : inst.otherwise);
    for (int iteration = 0; iteration < *operand; ++iteration) {
      values_[value] = iteration;
      const Outcome outcome = ++steps_ > kMaxSteps ? Outcome::Unknown : execute(inst.body);
      if (outcome == Outcome::Unknown) return outcome;
      if (outcome == Outcome::Broke) break;
    }
    return Outcome::Finished;
  }

  Outcome execute(const Block& block) {
    for (const Value value : block) {
      if (const Outcome outcome = execute(value); outcome != Outcome::Finished) return outcome;
    }
    return Outcome::Finished;
  }

  const Function& cell_;
  ValueMap<Word> values_;
  std::vector<Contents> contents_;
  int steps_ = 0;
  KnownContents result_;
};

}  // namespace

KnownContents find_known_contents(const Function& cell) { return ConstantPropagation(cell).run(); }

}  // namespace cellwise::passes
