#include "passes/memory/widen_accesses.hpp"

#include <algorithm>
#include <bit>

#include "ir/rewriter.hpp"
#include "passes/analysis/offsets.hpp"
#include "passes/memory/neighbours.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

constexpr int kQuad = 4;

/// How a program's accesses to one buffer fall into windows of one width.
struct Usage {
  /// The aligned ones.
  std::vector<Window> windows;
  /// Some window serves several accesses, so widening pays.
  bool gains = false;
  /// Some access cannot be made as a window.
  bool needs_scalars = false;
};

std::vector<Usage> find_usages(const Function& program, const std::vector<Neighbours>& all,
                               int width) {
  std::vector<Usage> usages(program.buffers.size());
  walk(program, [&](Value, const Inst& inst) {
    if (inst.op == Op::Atomic || inst.op == Op::CompareExchange)
      usages[inst.buffer()].needs_scalars = true;
  });
  for (const Neighbours& neighbours : all) {
    const Inst& sample = program[neighbours.accesses.begin()->second];
    Usage& usage = usages[sample.buffer()];
    for (const Window& window : split_into_windows(neighbours, width, true)) {
      if (is_multiple(program, window.base, width) &&
          (sample.op == Op::Load || window.is_full(width))) {
        usage.gains = usage.gains || window.accesses.size() > 1;
        usage.windows.push_back(window);
      } else {
        usage.needs_scalars = true;
      }
    }
  }
  return usages;
}

class AccessWidener final : public Rewriter {
 public:
  AccessWidener(const Function& source, const Target& target)
      : Rewriter(source), keeps_masks_(target.has_masks) {
    if (!target.has_quad_accesses) return;
    const std::vector<Neighbours> neighbours = find_neighbours(source);
    if (kMayBeCuda && target.has_untyped_arrays) {
      for (const int width : {8, 4, 2}) widen_arrays(find_usages(source, neighbours, width), width);
    }
    widen_typed_buffers(find_usages(source, neighbours, kQuad), target);
  }

 private:
  struct Wide : Window {
    int buffer = 0;
  };

  static bool is_array(const Buffer& buffer) {
    return buffer.role == Buffer::Role::Input || buffer.role == Buffer::Role::Output;
  }

  /// Takes the windows that are at least half used, and that no wider one has taken.
  void widen_arrays(const std::vector<Usage>& usages, int width) {
    for (int id = 0; id < std::ssize(usages); ++id) {
      Buffer wide = source().buffers[id];
      const std::size_t bytes = size_of(wide.storage) * width;
      if (!is_array(wide) || wide.width > 1 || bytes < 4 || bytes > 16) continue;
      wide.width = width;
      int wide_id = -1;
      for (const Window& window : usages[id].windows) {
        if (std::ssize(window.accesses) < std::max(width / 2, 2) || wide_.contains(window.first()))
          continue;
        if (wide_id < 0) wide_id = buffer(wide);
        take(window, wide_id);
      }
    }
  }

  void widen_typed_buffers(const std::vector<Usage>& usages, const Target& target) {
    // One binding is reserved for the fault record, which a later pass may need.
    const std::vector<Buffer>& buffers = source().buffers;
    auto spare_bindings = target.max_buffers - 1 - std::ssize(buffers) +
                          std::ranges::count_if(buffers, &Buffer::is_of_work_group);
    // One binding of a texture serves both scalar and quad reads.
    if (target.draws()) spare_bindings = std::ssize(buffers);
    for (int id = 0; id < std::ssize(usages); ++id) {
      const auto& [quads, gains, needs_scalars] = usages[id];
      Buffer wide = buffers[id];
      // Scratch memory changes between barriers too, so its accesses must keep their order.
      const bool is_typed =
          wide.role == Buffer::Role::Shared || (is_array(wide) && !target.has_untyped_arrays);
      if (!is_typed || wide.width > 1 || size_of(wide.storage) != 4) continue;
      if (!gains || (needs_scalars && (wide.role != Buffer::Role::Input || spare_bindings-- <= 0)))
        continue;
      wide.width = kQuad;
      wide.length = (wide.length + kQuad - 1) / kQuad;
      const int wide_id = needs_scalars ? buffer(wide) : id;
      function().buffers[wide_id] = wide;
      for (const Window& quad : quads) {
        if (!needs_scalars || quad.accesses.size() > 1) take(quad, wide_id);
      }
    }
  }

  void take(const Window& window, int wide_buffer) {
    for (const auto& [position, access] : window.accesses) wide_[access] = {window, wide_buffer};
  }

  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (inst.op != Op::Load && inst.op != Op::Store) return copy(old);
    const Expr mask = expr(mask_of(inst) ? mapped(mask_of(inst)) : boolean(true));
    const auto found = wide_.find(old);
    if (found == wide_.end()) {
      if (!mask_of(inst) || keeps_masks_) return copy(old);
      if (inst.op == Op::Load)
        return or_zero(mask, load(inst.buffer(), or_zero(mask, operand(inst, 0))));
      return if_then(mask, [&] { store(inst.buffer(), operand(inst, 0), operand(inst, 1)); });
    }
    const Wide& wide = found->second;
    if (inst.op == Op::Load && old == wide.first()) load_window(wide, mask);
    if (inst.op == Op::Store && old == wide.last()) store_window(wide, mask);
    return mapped(old);
  }

  Value or_zero(Expr mask, Value value) {
    return keeps_masks_ ? value : select(mask, expr(value), constant(type(value), 0));
  }

  /// A multiple of `width`, divided by it term by term so that nothing is shifted at run time.
  Expr divided(Value old, int width) {
    const Inst& inst = source()[old];
    if (inst.op == Op::Constant) return expr(integer(inst.int32() / width));
    // Wrapped terms would lose their upper bits.
    if (inst.relaxation() != Relaxation::NoWrap)
      return expr(mapped(old)).in_domain(Op::Shr, std::countr_zero(static_cast<unsigned>(width)));
    if (inst.op != Op::Mul)
      return divided(inst.operands[0], width).apply(inst.op, divided(inst.operands[1], width));
    const int factor = is_multiple(source(), inst.operands[1], width) ? 1 : 0;
    return operand(inst, 1 - factor) * divided(inst.operands[factor], width);
  }

  Expr address(const Wide& wide) {
    const int width = function().buffers[wide.buffer].width;
    return (wide.base ? divided(wide.base, width) : expr(integer(0))) + wide.offset / width;
  }

  void load_window(const Wide& wide, Expr mask) {
    const Value all =
        load(wide.buffer, or_zero(mask, address(wide)), keeps_masks_ ? mask : Value{});
    for (const auto& [position, access] : wide.accesses) {
      map(access, or_zero(mask, extract(all, position)));
    }
  }

  void store_window(const Wide& wide, Expr mask) {
    std::vector<Value> lanes;
    for (const auto& [position, access] : wide.accesses) {
      lanes.push_back(operand(source()[access], 1));
    }
    if (keeps_masks_) {
      const Value at = address(wide);
      return store(wide.buffer, at, pack(lanes), mask);
    }
    if_then(mask, [&] { store(wide.buffer, address(wide), pack(lanes)); });
  }

  bool keeps_masks_;
  std::map<Value, Wide> wide_;
};

}  // namespace

Function widen_accesses(const Function& program, const Target& target) {
  return AccessWidener(program, target).run();
}

}  // namespace cellwise::passes
