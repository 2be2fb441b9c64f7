#include "passes/schedule/pack_panels.hpp"

#include <algorithm>

#include "ir/rewriter.hpp"
#include "passes/analysis/cost.hpp"
#include "passes/analysis/ranges.hpp"
#include "passes/analysis/shared_loads.hpp"
#include "passes/schedule/recompute.hpp"
#include "passes/schedule/tile_grid.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

/// For all the panels of one core.
constexpr int kMaxPackedNumbers = 4 << 20;

class PanelPacker final : public Rewriter {
 public:
  PanelPacker(const Function& source, const Assumptions& assumed)
      : Rewriter(source), width_(source.group.cells[0]), by_block_(source) {
    const Block& body = find_cells(source).body;
    const ValueMap<Interval> ranges = analyze_ranges(source, assumed);
    // The loops around the block have not begun when the panels are packed.
    walk(source, [&](Value value, const Inst& inst) {
      const auto is_late = [&](Value operand) { return by_block_[operand]; };
      by_block_[value] = inst.op == Op::For ? contains(source, inst.body, Op::Cells)
                                            : std::ranges::any_of(inst.operands, is_late);
    });
    int room = kMaxPackedNumbers / width_;
    for (const Value loop : loops_to_stage(source, body)) {
      std::vector<SharedLoad> loads = find_shared_loads(source, body, loop);
      std::erase_if(loads, [&](const SharedLoad& shared) {
        return shared.axis != 0 || by_block_[shared.load];
      });
      if (loads.empty() || room < std::ssize(loads)) continue;
      // The pages of a panel that a launch does not reach cost nothing.
      const auto iterations = static_cast<int>(std::clamp<std::int64_t>(
          wrapped(ranges[source[loop].operands[0]]).high, 1, room / std::ssize(loads)));
      room -= iterations * static_cast<int>(loads.size());
      // Where blocks need different numbers of iterations, a typical launch's are packed.
      const auto typical = typical_iterations(source[loop], typical_ranges(source, assumed));
      const bool has_any = wrapped(ranges[source[loop].operands[0]]).high > 0;
      pack(loop, loads, iterations, has_any ? static_cast<int>(typical) : 0);
    }
  }

 private:
  struct Panels {
    /// Later iterations, if there are any, read the arrays themselves.
    Value iterations;
    std::map<Value, int> buffers;
  };

  void pack(Value loop, const std::vector<SharedLoad>& loads, int capacity, int most) {
    const Expr origin = group_origin(*this, 0);
    const Expr z = group_origin(*this, 2);
    const Value wanted = source()[loop].operands[0];
    Recomputer recompute(*this, [&](Value old) {
      return source()[old].op == Op::Cell ? group_origin(*this, source()[old].axis()) : Value{};
    });
    const Expr count = by_block_[wanted] ? expr(integer(most)) : recompute(wanted);
    Panels& panels = panels_[loop];
    panels.iterations = min(max(count, 0), capacity);

    BlockShape row{.lane_axis = 0};
    row.axes[0] = {width_, width_};
    repeat(panels.iterations, [&](Value iteration) {
      open_cells(*this, {origin, group_origin(*this, 1), z, integer(0)}, row);
      for (const SharedLoad& shared : loads) {
        const Expr value = recompute_load(*this, shared.load, loop, iteration, 0, cell(0));
        const Storage storage = storage_of(value.type());
        const int panel =
            buffer({.role = Buffer::Role::Shared, .storage = storage, .length = capacity * width_});
        panels.buffers[shared.load] = panel;
        store(panel, address(iteration), value);
      }
      close();
    });
  }

  Expr address(Value iteration) {
    return expr(iteration) * width_ + (expr(cell(0)) - group_origin(*this, 0));
  }

  Value rewrite(Value old) override {
    if (!panels_.contains(old)) return copy(old);
    const Panels& panels = panels_[old];
    const Inst& loop = source()[old];
    const Expr count = max(operand(loop, 0), 0);
    const Expr packed =
        by_block_[loop.operands[0]] ? min(count, panels.iterations) : expr(panels.iterations);
    repeat(packed, [&](Value iteration) {
      map(old, iteration);
      for (const Value each : loop.body) {
        const auto panel = panels.buffers.find(each);
        map(each,
            panel == panels.buffers.end() ? copy(each) : load(panel->second, address(iteration)));
      }
    });
    repeat(count - packed, [&](Value iteration) {
      map(old, expr(iteration) + packed);
      rewrite_block(loop.body);
    });
    return {};
  }

  int width_;
  /// What differs from one block of the group to the next, other than by its coordinates.
  ValueMap<bool> by_block_;
  std::map<Value, Panels> panels_;
};

}  // namespace

Function pack_panels(const Function& program, const Assumptions& assumed) {
  return PanelPacker(program, assumed).run();
}

}  // namespace cellwise::passes
