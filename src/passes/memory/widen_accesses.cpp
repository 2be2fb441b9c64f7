#include "passes/memory/widen_accesses.hpp"

#include <algorithm>

#include "ir/rewriter.hpp"
#include "passes/analysis/offsets.hpp"
#include "passes/memory/neighbours.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

constexpr int kQuad = 4;

/// How a program uses one buffer.
struct Usage {
  /// The aligned windows.
  std::vector<Window> quads;
  /// Some quad serves several accesses, so widening pays.
  bool gains = false;
  /// Some access cannot be made as a quad.
  bool needs_scalars = false;
};

std::vector<Usage> find_usages(const Function& program) {
  std::vector<Usage> usages(program.buffers.size());
  walk(program, [&](Value, const Inst& inst) {
    if (inst.op == Op::Atomic || inst.op == Op::CompareExchange)
      usages[inst.buffer()].needs_scalars = true;
  });
  for (const Neighbours& neighbours : find_neighbours(program)) {
    const Inst& sample = program[neighbours.accesses.begin()->second];
    Usage& usage = usages[sample.buffer()];
    for (const Window& quad : split_into_windows(neighbours, kQuad, true)) {
      if (is_multiple(program, quad.base, kQuad) &&
          (sample.op == Op::Load || quad.is_full(kQuad))) {
        usage.gains = usage.gains || quad.accesses.size() > 1;
        usage.quads.push_back(quad);
      } else {
        usage.needs_scalars = true;
      }
    }
  }
  return usages;
}

class AccessWidener final : public Rewriter {
 public:
  AccessWidener(const Function& source, const Target& target) : Rewriter(source) {
    // One binding is reserved for the fault record, which a later pass may need.
    int spare_bindings =
        target.max_buffers - 1 -
        static_cast<int>(std::ranges::count_if(
            source.buffers, [](const Buffer& each) { return each.role != Buffer::Role::Shared; }));
    // One binding of a texture serves both scalar and quad reads.
    if (target.draws()) spare_bindings = static_cast<int>(source.buffers.size());
    if (!target.has_quad_accesses) return;
    const std::vector<Usage> usages = find_usages(source);
    for (int id = 0; id < std::ssize(usages); ++id) {
      const auto& [quads, gains, needs_scalars] = usages[id];
      Buffer wide = source.buffers[id];
      // Scratch memory changes between barriers too, so its accesses must keep their order.
      if (wide.width > 1 || size_of(wide.storage) != 4 || wide.role == Buffer::Role::Scratch)
        continue;
      if (!gains || (needs_scalars && (wide.role != Buffer::Role::Input || spare_bindings-- <= 0)))
        continue;
      wide.width = kQuad;
      wide.length = (wide.length + kQuad - 1) / kQuad;
      const int wide_id = needs_scalars ? buffer(wide) : id;
      function().buffers[wide_id] = wide;
      for (const Window& quad : quads) {
        if (needs_scalars && quad.accesses.size() == 1) continue;
        for (const auto& [position, access] : quad.accesses) quads_[access] = {quad, wide_id};
      }
    }
  }

 private:
  struct Quad : Window {
    int buffer = 0;
  };

  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (inst.op != Op::Load && inst.op != Op::Store) return copy(old);
    const Expr mask = expr(mask_of(inst) ? mapped(mask_of(inst)) : boolean(true));
    const auto found = quads_.find(old);
    if (found == quads_.end()) {
      if (!mask_of(inst)) return copy(old);
      if (inst.op == Op::Load)
        return or_zero(mask, load(inst.buffer(), or_zero(mask, operand(inst, 0))));
      return if_then(mask, [&] { store(inst.buffer(), operand(inst, 0), operand(inst, 1)); });
    }
    const Quad& quad = found->second;
    if (inst.op == Op::Load && old == quad.first()) load_quad(quad, mask);
    if (inst.op == Op::Store && old == quad.last()) store_quad(quad, mask);
    return mapped(old);
  }

  Value or_zero(Expr mask, Value value) {
    return select(mask, expr(value), constant(type(value), 0));
  }

  /// A multiple of four, divided by four term by term so that nothing is shifted at run time.
  Expr quarter(Value old) {
    const Inst& inst = source()[old];
    if (inst.op == Op::Constant) return expr(integer(inst.int32() / kQuad));
    // Wrapped terms would lose their upper bits.
    if (inst.relaxation() != Relaxation::NoWrap) return expr(mapped(old)).in_domain(Op::Shr, 2);
    if (inst.op != Op::Mul)
      return quarter(inst.operands[0]).apply(inst.op, quarter(inst.operands[1]));
    const int factor = is_multiple(source(), inst.operands[1], kQuad) ? 1 : 0;
    return operand(inst, 1 - factor) * quarter(inst.operands[factor]);
  }

  Expr address(const Quad& quad) {
    return (quad.base ? quarter(quad.base) : expr(integer(0))) + quad.offset / kQuad;
  }

  void load_quad(const Quad& quad, Expr mask) {
    const Value all = load(quad.buffer, or_zero(mask, address(quad)));
    for (const auto& [position, access] : quad.accesses) {
      map(access, or_zero(mask, extract(all, position)));
    }
  }

  void store_quad(const Quad& quad, Expr mask) {
    std::vector<Value> lanes;
    for (const auto& [position, access] : quad.accesses) {
      lanes.push_back(operand(source()[access], 1));
    }
    if_then(mask, [&] { store(quad.buffer, address(quad), pack(lanes)); });
  }

  std::map<Value, Quad> quads_;
};

}  // namespace

Function widen_accesses(const Function& program, const Target& target) {
  return AccessWidener(program, target).run();
}

}  // namespace cellwise::passes
