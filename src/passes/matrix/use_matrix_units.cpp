#include "passes/matrix/use_matrix_units.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <span>

#include "ir/evaluate.hpp"
#include "ir/matrix_unit.hpp"
#include "ir/rewriter.hpp"
#include "passes/matrix/stage_factor.hpp"
#include "passes/matrix/tile_plan.hpp"
#include "passes/schedule/tile_grid.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;
using namespace ir::matrix;

/// Writes one loop.
class ProductWriter {
 public:
  ProductWriter(Rewriter& to, const ProductLoop& loop, int row_axis, const Assumptions& assumed,
                const Target& target)
      : to_(to),
        loop_(loop),
        assumed_(assumed),
        row_axis_(row_axis),
        rows_(to.function().group.cells[row_axis]),
        columns_(to.function().group.cells[0]),
        plan_(loop, rows_, columns_, target),
        count_(max(to.operand(to.source()[loop.loop], 0), 0)),
        steps_((count_ - 1).apply(Op::Shr, std::countr_zero(unsigned{kTileSide})) + 1) {}

  bool fits() const { return plan_.fits(); }

  void write() {
    begin_sums();
    if (loop_.inner) stage_fixed_factor();
    for (int step = 0; step < plan_.lead(); ++step) {
      if (step > 0) await(Op::AwaitStores, plan_.lead());
      fetch(number(step));
    }
    to_.repeat(steps_, [&](Value iteration) {
      const Expr step = to_.expr(iteration);
      await(Op::AwaitStores, plan_.lead() - 1);
      to_.barrier();
      loop_.inner ? run_nested_step(step) : run_plain_step(step);
    });
    await(Op::AwaitProducts, 0);
    // The next loop takes the same memory.
    to_.barrier();
    end_sums();
  }

 private:
  /// Where a product's factors lie within a step, in tiles.
  struct Places {
    int left = 0;
    int right = 0;
  };

  Expr number(int value) { return to_.expr(to_.integer(value)); }
  Expr copy_index(int axis) { return to_.expr(to_.op(Op::CopyIndex, {}, attr::GridAxis{axis})); }
  void await(Op op, int pending) { to_.op(op, {to_.integer(pending)}); }

  int fragment(int columns) {
    return to_.buffer({.role = Buffer::Role::Fragment, .length = columns / 2});
  }

  int tiles_of(const Product& product) {
    const auto [entry, is_new] = tiles_.try_emplace(product.unit());
    if (is_new) {
      entry->second = to_.buffer({.role = Buffer::Role::Tiles,
                                  .storage = product.unit(),
                                  .width = kChunk,
                                  .length = plan_.total() * kTileChunks});
    }
    return entry->second;
  }

  void begin_sums() {
    int next =
        loop_.inner ? tiles_for(loop_.inner->count) * loop_.inner->pieces(loop_.inner->right) : 0;
    for (const Product& product : loop_.products) {
      Places& places = places_[product.sum] = {next, next};
      if (!loop_.inner) places.right += product.pieces(product.left) * tiles_for(rows_);
      next = places.right + product.pieces(product.right) * tiles_for(columns_);
      const int sums = sums_[product.sum] = fragment(columns_);
      const Value address = fragment_address(copy_index(row_axis_), copy_index(0));
      to_.store(sums, address, to_.real(0));
    }
    for (const auto& [total, join] : loop_.row_totals) {
      const Type type = to_.source().variables[total].type;
      partials_[total] = to_.variable(type);
      to_.set(partials_[total], to_.constant(type, identity_of(join, type.scalar)));
    }
  }

  void end_sums() {
    for (const Product& product : loop_.products) {
      const Value address = fragment_address(copy_index(row_axis_), copy_index(0));
      const Expr sum = to_.expr(to_.load(sums_[product.sum], address));
      to_.set(product.sum, sum + to_.get(product.sum));
    }
    for (const auto& [total, join] : loop_.row_totals) {
      Expr partial = to_.expr(to_.get(partials_[total]));
      for (int distance = 1; distance < kThreadsInARow; distance *= 2)
        partial = partial.apply(join, to_.exchange(partial, distance));
      to_.set(total, partial.apply(join, to_.get(total)));
    }
  }

  // ---- Fetching

  Expr address_in(Expr step, int tile) {
    return (step % plan_.ring * plan_.step + (plan_.fixed + tile)) * kTileChunks;
  }
  Stretch along(int axis) { return {.axis = axis, .first = group_origin(to_, axis)}; }
  Stretch inner_iterations(int tile) {
    const Value first = to_.integer(tile * kTileSide);
    return {.loop = loop_.inner->loop, .first = first, .end = to_.integer(loop_.inner->count)};
  }
  int fixed_address(int tile) const {
    return tile * loop_.inner->pieces(loop_.inner->left) * tiles_for(rows_) * kTileChunks;
  }

  void stage(const Product& product, const Factor& factor, const Stretch& cells, int cell_count,
             const Stretch& iterations, Value address) {
    stage_factor(to_, {product, factor, cells, cell_count, iterations, tiles_of(product), address},
                 assumed_);
  }

  void stage_fixed_factor() {
    const InnerProduct& inner = *loop_.inner;
    const Stretch rows = along(row_axis_);
    for (int tile = 0; tile < tiles_for(inner.count); ++tile) {
      const Stretch iterations = inner_iterations(tile);
      stage(inner, inner.left, rows, rows_, iterations, number(fixed_address(tile)));
    }
  }

  void fetch(Expr wanted) {
    const Stretch rows = along(row_axis_);
    const Stretch columns = along(0);
    to_.if_then(wanted < steps_, [&] {
      // The range analysis does not learn from the branch.
      const Expr step = max(min(wanted, steps_ - 1), 0);
      const Stretch iterations{.loop = loop_.loop, .first = step * kTileSide, .end = count_};
      if (const auto& inner = loop_.inner) {
        for (int tile = 0; tile < tiles_for(inner->count); ++tile) {
          const Stretch depth = inner_iterations(tile);
          stage(*inner, inner->right, iterations, kTileSide, depth,
                address_in(step, tile * inner->pieces(inner->right)));
        }
      }
      for (const Product& product : loop_.products) {
        const auto [left, right] = places_[product.sum];
        if (!loop_.inner)
          stage(product, product.left, rows, rows_, iterations, address_in(step, left));
        stage(product, product.right, columns, columns_, iterations, address_in(step, right));
      }
    });
  }

  // ---- Multiplying

  Expr own_rows(Expr address) {
    return to_.expr(to_.thread_id()) / kTeamThreads * kTileChunks + address;
  }

  /// `left` has the address of each piece's tiles, unless `fragments` hold those.
  void multiply(const Product& product, int sums, Expr left, std::span<const int> fragments,
                Expr right, int columns, bool overwrites = false) {
    const int tiles = tiles_of(product);
    for (int i = 0; i < product.pieces(product.left); ++i) {
      for (int j = 0; j < product.pieces(product.right) && i + j < 2; ++j) {
        const Value from = fragments.empty() ? left + i * tiles_for(rows_) * kTileChunks : left;
        to_.op(Op::MultiplyTiles, {from, right + j * tiles_for(columns) * kTileChunks},
               attr::Product{sums, fragments.empty() ? tiles : fragments[i], tiles,
                             fragments.empty() && product.left.follows_cells,
                             product.right.follows_cells, overwrites && i + j == 0});
      }
    }
  }

  void run_plain_step(Expr step) {
    int started = 0;
    for (const Product& product : loop_.products) {
      const Expr left = own_rows(address_in(step, places_[product.sum].left));
      multiply(product, sums_[product.sum], left, {}, address_in(step, places_[product.sum].right),
               columns_);
      started += product.multiplications();
    }
    fetch(step + plan_.lead());
    await(Op::AwaitProducts, started);
  }

  void run_nested_step(Expr step) {
    const InnerProduct& inner = *loop_.inner;
    scores_ = fragment(kTileSide);
    for (int tile = 0; tile < tiles_for(inner.count); ++tile) {
      const Expr left = own_rows(number(fixed_address(tile)));
      multiply(inner, scores_, left, {}, address_in(step, tile * inner.pieces(inner.right)),
               kTileSide, tile == 0);
    }
    fetch(step + plan_.lead());
    await(Op::AwaitProducts, 0);

    for (const Product& product : loop_.products) {
      for (int i = 0; i < product.pieces(product.left); ++i)
        weights_[product.sum].push_back(fragment(kTileSide));
    }
    const BlockShape::Axis own = own_columns(kTileSide);
    const Expr first = first_column(to_.expr(to_.thread_id()));
    for (int i = 0; i < own.count; ++i) run_iteration(step * kTileSide + first + own.offset(i), i);
    for (const Product& product : loop_.products) {
      const Expr right = address_in(step, places_[product.sum].right);
      multiply(product, sums_[product.sum], number(0), weights_[product.sum], right, columns_);
    }
  }

  /// The outer loop's body, for one of the iterations whose inner product this thread holds.
  void run_iteration(Expr iteration, int index) {
    const Expr is_wanted = iteration < count_;
    const Expr row = copy_index(row_axis_);
    const Expr address = fragment_address(row, number(index));
    const int score = loop_.inner->sum;
    to_.map(loop_.loop, max(min(iteration, count_ - 1), 0));
    bool starts_at_zero = false;
    for (const Value old : to_.source()[loop_.loop].body) {
      const Inst& inst = to_.source()[old];
      const int variable = is_variable_access(inst.op) ? inst.variable() : -1;
      if (inst.op == Op::Set && variable == score) {
        const Inst& start = to_.source()[inst.operands[0]];
        starts_at_zero = start.op == Op::Constant && start.bits() == 0;
      }
      if (old == loop_.inner->loop) {
        const Expr sum = to_.expr(to_.load(scores_, address));
        to_.set(score, starts_at_zero ? sum : sum + to_.get(score));
      } else if (partials_.contains(variable)) {
        const Value earlier = to_.get(partials_[variable]);
        if (inst.op == Op::Get) to_.map(old, earlier);
        if (inst.op == Op::Set)
          to_.set(partials_[variable], select(is_wanted, to_.operand(inst, 0), earlier));
      } else if (inst.op != Op::Set || !sums_.contains(variable)) {
        to_.map(old, to_.copy(old));
      }
    }
    for (const Product& product : loop_.products) {
      const Expr weight = select(is_wanted, to_.expr(to_.mapped(product.left.value)), 0);
      const std::vector<int>& fragments = weights_[product.sum];
      const std::array<Expr, 2> pieces = split_into_pieces(weight);
      to_.store(fragments[0], address, fragments.size() > 1 ? pieces[0] : weight);
      if (fragments.size() > 1) to_.store(fragments[1], address, pieces[1]);
    }
  }

  Rewriter& to_;
  const ProductLoop& loop_;
  const Assumptions& assumed_;
  int row_axis_;
  int rows_;
  int columns_;
  TilePlan plan_;
  Expr count_;
  Expr steps_;
  std::map<Storage, int> tiles_;
  /// By the variable of a sum: its places, its fragment, and those of a left factor's pieces.
  std::map<int, Places> places_;
  std::map<int, int> sums_;
  std::map<int, std::vector<int>> weights_;
  /// By the variable of a row's total: this thread's part of it.
  std::map<int, int> partials_;
  /// The fragment of the inner product.
  int scores_ = -1;
};

}  // namespace

Function use_matrix_units(const Function& program, const Schedule& schedule,
                          const Assumptions& assumed, const Target& target) {
  const int axis = schedule.matrix_axis;
  const std::optional<Products> found =
      find_products(program, find_cells(program).body, assumed, axis);
  if (!found || found->row_multiple % program.group.cells[axis] != 0) return program;
  return rewrite_each(program, [&](Rewriter& to, const Inst& inst) -> std::optional<Value> {
    const auto loop = std::ranges::find_if(
        found->loops, [&](const ProductLoop& each) { return &program[each.loop] == &inst; });
    if (loop == found->loops.end()) return std::nullopt;
    ProductWriter writer(to, *loop, axis, assumed, target);
    if (!writer.fits()) return std::nullopt;
    writer.write();
    return Value{};
  });
}

}  // namespace cellwise::passes
