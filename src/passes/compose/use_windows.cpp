#include "passes/compose/use_windows.hpp"

#include <map>

#include "ir/rewriter.hpp"
#include "passes/normalize/lower_reads.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

class WindowReader final : public Rewriter {
 public:
  WindowReader(const Function& cell, const std::vector<int>& windows)
      : Rewriter(cell), origin_(add_vector("origin")) {
    for (const int window : windows) {
      shifts_[window] = add_vector("shift");
      function().parameters[window].boundary = Boundary::Zero;
    }
  }

 private:
  int add_vector(const char* name) {
    function().parameters.push_back({name, {Storage::Int32, 3}});
    return static_cast<int>(function().parameters.size()) - 1;
  }

  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (inst.op == Op::Cell) {
      const Value origin = scalar(origin_, inst.axis());
      return expr(copy(old)) + origin;
    }
    if (inst.op != Op::Read || !shifts_.contains(inst.parameter())) return copy(old);

    const Place place = locate(*this, inst, source().parameters[inst.parameter()]);
    std::vector<Value> indices;
    for (auto axis = static_cast<int>(place.indices.size()); const Expr index : place.indices) {
      --axis;
      const Value shift = scalar(shifts_[inst.parameter()], axis);
      indices.push_back(index - scalar(origin_, axis) + shift);
    }
    return select(place.inside, expr(read(inst.parameter(), indices, inst.component())), 0);
  }

  int origin_;
  /// The new parameter for each window.
  std::map<int, int> shifts_;
};

}  // namespace

bool can_read_window(const Function& cell, int parameter) {
  const Parameter& array = cell.parameters[parameter];
  bool can =
      array.rank <= 3 && !array.is_view() && (array.boundary != Boundary::Flat || array.rank == 1);
  walk(cell, [&](Value, const Inst& inst) {
    if (inst.op != Op::Read || inst.parameter() != parameter) return;
    can = can && std::ssize(inst.operands) == array.rank;
  });
  return can;
}

Function use_windows(const Function& cell, const Uniforms& uniforms,
                     const std::vector<int>& windows) {
  // These uniforms will describe the new grid and the windows, so the code gets their old values.
  std::map<int, std::int32_t> fixed;
  for (int slot = 0; slot < slot::kSeed; ++slot) fixed[slot] = uniforms[slot];
  for (const int window : windows) {
    const int first = slot::of_parameter(cell, window);
    for (int slot = first; slot < first + cell.parameters[window].rank; ++slot) {
      fixed[slot] = uniforms[slot];
    }
  }
  return rewrite_each(WindowReader(cell, windows).run(),
                      [&](Rewriter& to, const Inst& inst) -> std::optional<Value> {
                        if (inst.op != Op::Uniform || !fixed.contains(inst.slot()))
                          return std::nullopt;
                        return to.integer(fixed[inst.slot()]);
                      });
}

}  // namespace cellwise::passes
