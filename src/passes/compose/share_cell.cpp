#include "passes/compose/share_cell.hpp"

#include <map>

#include "ir/rewriter.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

class CellSharer final : public Rewriter {
 public:
  CellSharer(const Function& cell, int launch_axis, const std::vector<int>& cut_axes)
      : Rewriter(cell), launch_axis_(launch_axis), cut_axes_(cut_axes), origin_(add("origin")) {
    whole_extents_[slot::kSize + launch_axis] = add("whole");
    for (int i = 0; i < std::ssize(cut_axes); ++i) {
      if (cut_axes[i] == kUncut) continue;
      first_rows_[i] = add("first" + std::to_string(i));
      whole_extents_[slot::of_parameter(cell, i) + cut_axes[i]] = add("whole" + std::to_string(i));
    }
  }

 private:
  int add(std::string name) {
    function().parameters.push_back({std::move(name), {Storage::Int32}});
    return static_cast<int>(function().parameters.size()) - 1;
  }

  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (inst.op == Op::Cell && inst.axis() == launch_axis_) {
      const Expr own = expr(copy(old));
      return own + scalar(origin_);
    }
    if (inst.op == Op::Uniform && whole_extents_.contains(inst.slot()))
      return scalar(whole_extents_[inst.slot()]);
    if (!is_array_access(inst.op) || cut_axes_[inst.parameter()] == kUncut) return copy(old);

    Inst access = translate(inst);
    // Any other count of indices reaches the whole array, so that code is never run.
    if (std::ssize(indices_of(inst)) == source().parameters[inst.parameter()].rank) {
      Value& row = access.operands[cut_axes_[inst.parameter()]];
      row = expr(row) - scalar(first_rows_[inst.parameter()]);
    }
    return append(std::move(access));
  }

  int launch_axis_;
  const std::vector<int>& cut_axes_;
  int origin_;
  /// The new parameter for each cut array, and for each uniform that now describes only a part.
  std::map<int, int> first_rows_;
  std::map<int, int> whole_extents_;
};

}  // namespace

Function share_cell(const Function& cell, int launch_axis, const std::vector<int>& cut_axes) {
  return CellSharer(cell, launch_axis, cut_axes).run();
}

}  // namespace cellwise::passes
