#include "passes/memory/shuffle_accesses.hpp"

#include <bit>
#include <functional>
#include <utility>

#include "ir/rewriter.hpp"
#include "ir/shuffle.hpp"
#include "passes/memory/neighbours.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

class AccessShuffler final : public Rewriter {
 public:
  AccessShuffler(const Function& source, const Target& target) : Rewriter(source) {
    for (const Neighbours& neighbours : find_neighbours(source)) {
      const Inst& sample = source[neighbours.accesses.begin()->second];
      const int stride = sample.stride();
      if (stride >= -1 && stride <= 1) continue;
      // A longer access would only add branches, for the lanes in between.
      const auto bytes = size_of(source.buffers[sample.buffer()].storage);
      if (mask_of(sample) && std::cmp_less(bytes, target.least_masked_bytes)) continue;
      const bool is_short = stride > 1 && stride <= kMaxShortStride;
      const int width = is_short ? stride : sample.type.lanes;
      for (const Window& window : split_into_windows(neighbours, width, false)) {
        const bool applies = sample.op == Op::Store
                                 ? is_short && window.is_full(width)
                                 : is_short || (std::has_single_bit(1U * width) &&
                                                window.is_full(width) && !mask_of(sample));
        if (!applies) continue;
        for (const auto& [position, access] : window.accesses) windows_[access] = window;
      }
    }
  }

 private:
  Value rewrite(Value old) override {
    const auto found = windows_.find(old);
    const Inst& inst = source()[old];
    if (inst.op == Op::Load && inst.stride() == -1) return load_backwards(inst);
    if (found == windows_.end()) return copy(old);
    const Window& window = found->second;
    if (inst.op == Op::Store) {
      if (old == window.last()) interleave(inst, window);
      return {};
    }
    if (old == window.first()) {
      inst.stride() > 1 && inst.stride() <= kMaxShortStride ? deinterleave(inst, window)
                                                            : transpose(inst, window);
    }
    return mapped(old);
  }

  Expr start(const Window& window) {
    return expr(window.base ? mapped(window.base) : integer(0)) + window.offset;
  }

  Value load_backwards(const Inst& inst) {
    const int lanes = inst.type.lanes;
    const auto reverse = [&](Value vector) {
      return shuffle(*this, vector, vector, lanes, [&](int i) { return lanes - 1 - i; });
    };
    const Value mask = mask_of(inst) ? reverse(mapped(mask_of(inst))) : Value{};
    return reverse(load_run(inst, operand(inst, 0) - (lanes - 1), lanes, mask));
  }

  Value load_run(const Inst& inst, Value address, int length, Value mask = {}) {
    Inst run{Op::Load, inst.type.with_lanes(length), {address}, attr::Access{inst.buffer(), 1}};
    if (mask) run.operands.push_back(mask);
    return append(std::move(run));
  }

  /// The mask of the contiguous access that covers every lane's window up to its last position.
  Value spread_mask(const Inst& inst, const Window& window) {
    if (!mask_of(inst)) return {};
    const Value mask = mapped(mask_of(inst));
    const int lanes = type(mask).lanes;
    const int last = window.accesses.rbegin()->first;
    return shuffle(*this, mask, constant(type(mask), 0), lanes * inst.stride(),
                   [&](int i) { return i % inst.stride() <= last ? i / inst.stride() : lanes; });
  }

  /// Without a mask it loads two halves, which overlap so that neither reads past the array's end.
  void deinterleave(const Inst& inst, const Window& window) {
    const int lanes = inst.type.lanes;
    const Value mask = spread_mask(inst, window);
    const int length = mask ? lanes * inst.stride() : lanes * inst.stride() / 2;
    const int overlap = inst.stride() - 1 - window.accesses.rbegin()->first;
    const Value low = load_run(inst, start(window), length, mask);
    const Value high = mask ? low : load_run(inst, start(window) + (length - overlap), length);
    for (const auto& entry : window.accesses) {
      map(entry.second, shuffle(*this, low, high, lanes, [&](int lane) {
            const int i = lane * inst.stride() + entry.first;
            return i < length ? i : i + overlap;
          }));
    }
  }

  void interleave(const Inst& inst, const Window& window) {
    std::vector<Value> parts;
    for (const auto& [position, store] : window.accesses)
      parts.push_back(operand(source()[store], 1));
    const int lanes = type(parts[0]).lanes;
    parts.resize(std::bit_ceil(parts.size()), parts[0]);
    for (int length = 2 * lanes; parts.size() > 2; length *= 2, parts.resize(parts.size() / 2)) {
      for (std::size_t i = 0; i < parts.size() / 2; ++i) {
        parts[i] = shuffle(*this, parts[2 * i], parts[2 * i + 1], length, std::identity{});
      }
    }
    const Value all = shuffle(*this, parts[0], parts[1], lanes * inst.stride(),
                              [&](int i) { return i % inst.stride() * lanes + i / inst.stride(); });
    Inst run{Op::Store, kVoid, {start(window), all}, attr::Access{inst.buffer(), 1}};
    if (const Value mask = spread_mask(inst, window)) run.operands.push_back(mask);
    append(std::move(run));
  }

  /// Zipping the upper half of the rows with the lower, log2(n) times over, transposes them.
  void transpose(const Inst& inst, const Window& window) {
    const int n = inst.type.lanes;
    std::vector<Value> rows(n);
    for (int row = 0; row < n; ++row) {
      rows[row] = load_run(inst, start(window) + expr(integer(row)) * inst.stride(), n);
    }
    for (int span = 1; span < n; span *= 2) {
      const std::vector<Value> before = rows;
      for (int row = 0; row < n; ++row) {
        rows[row] = shuffle(*this, before[row / 2], before[row / 2 + n / 2], n,
                            [&](int i) { return i % 2 * n + row % 2 * n / 2 + i / 2; });
      }
    }
    for (const auto& [position, access] : window.accesses) map(access, rows[position]);
  }

  std::map<Value, Window> windows_;
};

}  // namespace

Function shuffle_accesses(const Function& program, const Target& target) {
  return AccessShuffler(program, target).run();
}

}  // namespace cellwise::passes
