#include "passes/stages/find_cuts.hpp"

#include <fmt/format.h>
#include <bit>
#include <map>
#include <set>
#include <tuple>

#include "passes/analysis/cost.hpp"
#include "passes/analysis/shared_loads.hpp"
#include "passes/analysis/uneven_loops.hpp"
#include "passes/model/cost_model.hpp"
#include "passes/stages/dependence.hpp"
#include "passes/stages/strip_mine.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

/// In simple instructions. A cheaper value is not worth a trip through memory.
constexpr double kLeastWeight = 16;
constexpr std::size_t kMaxResults = 8;
/// The chunk of a scan, and the largest body that is written out for the rest of one.
constexpr int kScanChunk = 8;
constexpr int kMaxWindowBody = 200;
/// A chunk of a long reduction should take about this many instructions, and there should be at
/// least this many chunks.
constexpr double kChunkCost = 32'768;
constexpr double kLeastChunks = 16;
/// With more cells than these, for each core or on a whole GPU, splitting their loops is enough.
constexpr double kCellsPerCore = 64;
constexpr double kCellsPerGpu = 8192;
/// A product of matrices takes this many times as many, since its threads have large blocks and do
/// not split their loops. Only a long one is worth the trip through memory.
constexpr double kCellsPerTile = 256;
constexpr double kLongProduct = 4096;

class CutFinder {
 public:
  CutFinder(const Function& cell, ValueMap<Dependence> dependences, const Assumptions& assumed,
            const Target& target)
      : shared_(std::make_shared<const Function>(cell)),
        cell_(*shared_),
        dependences_(std::move(dependences)),
        assumed_(assumed),
        target_(target),
        typical_(typical_ranges(cell, assumed)),
        notes_(cell) {
    for (int axis = 0; axis < 3; ++axis) {
      if (assumed.typical_extent(axis) > 1) grid_ |= AxisSet{1} << axis;
    }
  }

  std::vector<Cut> run() {
    weigh(cell_.body, {});
    collect(cell_.body, 1);
    std::vector<Cut> cuts;
    for (auto& [rank, cut] : ranked_) cuts.push_back(std::move(cut));
    const Liveness liveness = analyze_liveness(cell_);
    for (const Value loop : loops_to_stage(cell_, cell_.body)) {
      const std::optional<Accumulators> sums = find_accumulators(cell_, liveness, loop);
      if (!sums || sums->empty() || sums->size() > kMaxResults) continue;
      if (contains(cell_, cell_[loop].body, Op::Fault)) continue;
      if (std::optional<Cut> cut = in_chunks(loop, *sums)) cuts.push_back(std::move(*cut));
    }
    return cuts;
  }

 private:
  struct Note {
    Value owner;
    /// The cost of computing it within its block, and whether that takes a loop.
    double weight = 0;
    bool takes_loop = false;
    /// Something uses it that varies along other axes, or that stands elsewhere.
    bool escapes = false;
  };

  void weigh(const Block& block, Value owner) {
    std::map<int, Note> assigned;
    for (const Value value : block) {
      const Inst& inst = cell_[value];
      Note note{owner, static_cast<double>(cost_of(inst))};
      const auto add = [](Note& to, const Note& more) {
        constexpr double kHeaviest = 1e12;
        to.weight = std::min(to.weight + more.weight, kHeaviest);
        to.takes_loop = to.takes_loop || more.takes_loop;
      };
      for (const Value operand : inst.operands) {
        Note& used = notes_[operand];
        if (used.owner == owner) add(note, used);
        used.escapes = used.escapes || used.owner != owner || !is_pure(inst.op) ||
                       dependences_[operand].axes != dependences_[value].axes ||
                       dependences_[value].carried != 0;
      }
      if (inst.op == Op::Get || inst.op == Op::GetAt) add(note, assigned[inst.variable()]);
      if (info(inst.op).effect == Effect::Assigns) add(assigned[inst.variable()], note);
      notes_[value] = note;
      if (!has_body(inst.op)) continue;
      const Note whole{owner, running_cost(cell_, {value}, typical_),
                       contains(cell_, {value}, Op::For) || contains(cell_, {value}, Op::Loop)};
      for (const Op op : {Op::Set, Op::SetAt}) {
        for (const int variable : variables_used(cell_, {value}, op))
          add(assigned[variable], whole);
      }
      notes_[value] = {owner};
      weigh(inst.body, value);
      weigh(inst.otherwise, value);
    }
  }

  /// `times` is how often a cell runs the block.
  void collect(const Block& block, double times) {
    // A loop that does not vary along an axis is better cut off as a whole.
    const AxisSet cells =
        loops_.empty()
            ? grid_
            : grid_ & (axes_of_terms(loops_[0]) | dependences_[cell_[loops_[0]].operands[0]].axes);
    const AxisSet around = cells | (loop_axis(static_cast<int>(loops_.size())) - 1 - kGridAxes);
    std::map<AxisSet, Block> by_axes;
    for (const Value value : block) {
      const Inst& inst = cell_[value];
      const Dependence& dependence = dependences_[value];
      if (inst.op == Op::For) {
        loops_.push_back(value);
        collect(inst.body, times * typical_iterations(inst, typical_));
        loops_.pop_back();
      } else if (inst.op == Op::If) {
        collect(inst.body, times);
        collect(inst.otherwise, times);
      }
      const Note& note = notes_[value];
      const bool is_repeated = (around & ~dependence.axes) != 0;
      if (!has_body(inst.op) && inst.type != kVoid && inst.type.lanes == 1 && note.escapes &&
          note.weight >= kLeastWeight && dependence.carried == 0 &&
          std::popcount(dependence.axes) <= 3 &&
          (is_repeated || (note.takes_loop && !loops_.empty()))) {
        by_axes[dependence.axes].push_back(value);
      }
    }
    for (auto& [axes, results] : by_axes) {
      if (results.size() > kMaxResults) continue;
      double weight = 0;
      for (const Value result : results) weight += notes_[result].weight * times;
      Block indices;
      for (int depth = static_cast<int>(loops_.size()) - 1; depth >= 0; --depth) {
        if ((axes & loop_axis(depth)) != 0) indices.push_back(loops_[depth]);
      }
      // What varies along a loop comes first, or a stage outside the loop would compute it again.
      // Next comes what is repeated, which takes less memory than what follows from it.
      ranked_.emplace(std::tuple(indices.empty(), (around & ~axes) == 0, -weight),
                      make_cut(shared_, std::move(results), axes, indices, "iteration of a loop"));
    }
  }

  static Cut make_cut(std::shared_ptr<const Function> cell, Block results, AxisSet axes,
                      const Block& indices, std::string_view index_name) {
    Cut cut{std::move(cell), std::move(results)};
    std::vector<std::string_view> names;
    const auto add_grid_axis = [&](int axis) {
      if ((axes & (AxisSet{1} << axis)) == 0) return;
      cut.axes.push_back({axis});
      names.push_back(std::string_view("xyz").substr(axis, 1));
    };
    // Cells share most along the first two axes, so a grid that has two keeps them there.
    const bool keeps_plane = (axes & 1) != 0 && (axes & kGridAxes) != 1;
    for (int axis = 0; axis < 3; ++axis) {
      add_grid_axis(axis);
      if (axis != (keeps_plane ? 2 : 0)) continue;
      for (const Value index : indices) cut.axes.push_back({.index = index});
    }
    names.insert(names.end(), indices.size(), index_name);
    cut.description =
        names.empty() ? "once" : fmt::format("once for each {}", fmt::join(names, " and "));
    return cut;
  }

  /// The axes of the grid along which what a loop adds up varies.
  AxisSet axes_of_terms(Value loop) const {
    AxisSet axes = 0;
    std::set<Value> inside{loop};
    const VariableSet assigned = variables_used(cell_, cell_[loop].body, Op::Set);
    walk(cell_, cell_[loop].body, [&](Value value, const Inst& inst) {
      inside.insert(value);
      if (inst.op == Op::Cell ||
          (is_variable_access(inst.op) && !holds(assigned, inst.variable()))) {
        axes |= dependences_[value].axes;
      }
      for (const Value operand : inst.operands) {
        if (!inside.contains(operand)) axes |= dependences_[operand].axes;
      }
    });
    return axes & kGridAxes;
  }

  std::optional<Cut> in_chunks(Value loop, const Accumulators& sums) const {
    const Inst& inst = cell_[loop];
    const AxisSet terms = axes_of_terms(loop);
    const double iterations = typical_iterations(inst, typical_);
    const Dependence& count = dependences_[inst.operands[0]];
    if (std::popcount(terms) > 2 || count.on_data) return std::nullopt;

    if ((count.axes & grid_ & ~terms) != 0) {
      if (iterations <= 2 * kScanChunk || !only_assigns(cell_, inst.body) ||
          code_size(cell_, inst.body) > kMaxWindowBody) {
        return std::nullopt;
      }
      StripMined mined = strip_mine(cell_, loop, sums, kScanChunk, Remainder::Window);
      return make_cut(std::make_shared<const Function>(std::move(mined.cell)), mined.totals, terms,
                      {mined.chunks}, fmt::format("{}th step of a scan", kScanChunk));
    }

    double cells = 1;
    for (int axis = 0; axis < 3; ++axis) cells *= assumed_.typical_extent(axis);
    const double cost = running_cost(cell_, inst.body, typical_) + 1;
    const bool is_long_product = std::popcount(terms) == 2 && iterations >= kLongProduct;
    const double enough = target_.has_vectors() ? kCellsPerCore * target_.cores
                          : is_long_product     ? kCellsPerGpu * kCellsPerTile
                                                : kCellsPerGpu;
    if (cells >= enough || iterations < kLeastChunks ||
        iterations * cost < kChunkCost / kLeastChunks) {
      return std::nullopt;
    }
    const int length =
        power_of_two(std::min(kChunkCost / cost, iterations / kLeastChunks), 1, 1 << 16);
    StripMined mined = strip_mine(cell_, loop, sums, length, Remainder::Loop);
    return make_cut(std::make_shared<const Function>(std::move(mined.cell)), mined.partials, terms,
                    {mined.chunk}, fmt::format("chunk of {} iterations", length));
  }

  std::shared_ptr<const Function> shared_;
  const Function& cell_;
  ValueMap<Dependence> dependences_;
  const Assumptions& assumed_;
  const Target& target_;
  ValueMap<Interval> typical_;
  ValueMap<Note> notes_;
  /// The axes along which a typical grid has more than one cell.
  AxisSet grid_ = 0;
  Block loops_;
  std::multimap<std::tuple<bool, bool, double>, Cut> ranked_;
};

}  // namespace

std::vector<Cut> find_cuts(const Function& cell, const Assumptions& assumed, const Target& target) {
  std::optional<ValueMap<Dependence>> dependences = analyze_dependence(cell);
  if (!dependences) return {};
  return CutFinder(cell, std::move(*dependences), assumed, target).run();
}

}  // namespace cellwise::passes
