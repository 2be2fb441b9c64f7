#include "passes/lower.hpp"

#include "ir/verifier.hpp"
#include "passes/detect_cut_loops.hpp"
#include "passes/fragment/anchor_loops.hpp"
#include "passes/fragment/draws.hpp"
#include "passes/fragment/gather_texels.hpp"
#include "passes/fragment/only_floats.hpp"
#include "passes/fragment/tile_texels.hpp"
#include "passes/limit_nesting.hpp"
#include "passes/math/expand_math.hpp"
#include "passes/math/hide_signs.hpp"
#include "passes/memory/guard_local_arrays.hpp"
#include "passes/memory/pack_words.hpp"
#include "passes/memory/prefetch_loads.hpp"
#include "passes/memory/shuffle_accesses.hpp"
#include "passes/memory/spill_local_arrays.hpp"
#include "passes/memory/stream_outputs.hpp"
#include "passes/memory/widen_accesses.hpp"
#include "passes/normalize/count_loops.hpp"
#include "passes/normalize/flatten_branches.hpp"
#include "passes/normalize/hoist_tables.hpp"
#include "passes/normalize/lower_reads.hpp"
#include "passes/normalize/remove_exits.hpp"
#include "passes/normalize/split_local_arrays.hpp"
#include "passes/normalize/unflatten_grid.hpp"
#include "passes/normalize/unroll_loops.hpp"
#include "passes/schedule/block_cells.hpp"
#include "passes/schedule/choose_schedule.hpp"
#include "passes/schedule/distribute_loads.hpp"
#include "passes/schedule/explain.hpp"
#include "passes/schedule/guess_extremes.hpp"
#include "passes/schedule/pack_panels.hpp"
#include "passes/schedule/split_border.hpp"
#include "passes/schedule/split_sums.hpp"
#include "passes/schedule/stage_tiles.hpp"
#include "passes/schedule/tile_grid.hpp"
#include "passes/simplify/simplify.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

class Lowering {
 public:
  Lowering(Assumptions assumed, const Target& target)
      : assumed_(std::move(assumed)), target_(target) {}

  Lowered run(const Function& cell, std::string_view forced) {
    normalize(cell);
    const Profile profile = analyze_profile(code_, assumed_);
    const Scheduler scheduler(profile, assumed_, target_);
    const Schedule schedule =
        forced.empty() ? scheduler.choose() : scheduler.legalize(parse_schedule(forced));
    if (target_.kind == Target::Kind::FragmentShader) {
      make_draws(schedule);
    } else {
      distribute(schedule);
      separate_interior();
      is_cpu() ? finish_for_cpu() : finish_for_shader();
    }

    Lowered lowered{.schedule = print(schedule),
                    .explanation = explain(schedule, profile, code_, target_, has_interior_)};
    for (const Schedule& other : scheduler.neighbours(schedule))
      lowered.alternatives.push_back(print(other));
    lowered.program = std::move(code_);
    return lowered;
  }

  /// A program that was written with its schedule lacks only the target's arithmetic.
  Lowered finish(const Function& program) {
    step("an algorithm", program);
    legalize_arithmetic();
    if (!is_cpu()) keep_shallow();
    if (target_.cuts_long_loops) code_ = detect_cut_loops(std::move(code_));
    return {.program = std::move(code_)};
  }

 private:
  bool is_cpu() const { return target_.kind == Target::Kind::Cpu; }

  /// Takes the result of a pass, and cleans it up.
  void step(std::string_view pass, const Function& result) {
    verify(result, pass);
    code_ = simplify(result, assumed_);
    verify(code_, "simplify");
  }

  /// Brings the many ways of writing a kernel to one.
  void normalize(const Function& cell) {
    step("remove_exits", remove_exits(cell));
    expose_constants();
    if (contains(code_, code_.body, Op::GetAt)) {
      const std::size_t parameters = code_.parameters.size();
      step("hoist_tables", hoist_tables(code_, assumed_, target_));
      // The code that filled a long table may have kept loops from being unrolled.
      if (code_.parameters.size() > parameters) expose_constants();
    }
    if (const int row_length = find_row_length(code_, assumed_)) {
      step("unflatten_grid", unflatten_grid(code_, row_length, assumed_));
    }
    step("lower_reads", lower_reads(code_));
  }

  /// Each round can uncover constant bounds and indices for the loops one level further out.
  void expose_constants() {
    constexpr int kMaxRounds = 6;
    for (int round = 0; round < kMaxRounds; ++round) {
      const auto before = outline();
      step("flatten_branches", flatten_branches(code_));
      step("count_loops", count_loops(code_, assumed_));
      step("unroll_short_loops", unroll_short_loops(code_));
      step("split_local_arrays", split_local_arrays(code_));
      if (outline() == before) break;
    }
  }

  /// The constructs of the code, in order.
  std::vector<Op> outline() const {
    std::vector<Op> constructs;
    walk(code_, [&](Value, const Inst& inst) {
      if (has_body(inst.op)) constructs.push_back(inst.op);
    });
    return constructs;
  }

  /// Decides who computes what, and where it is kept meanwhile.
  void distribute(const Schedule& schedule) {
    step("tile_grid", tile_grid(code_, schedule, assumed_, target_));
    if (schedule.parts > 1) {
      step("split_sums", split_sums(code_, schedule, target_));
    } else {
      step("guess_extremes", guess_extremes(code_, assumed_, target_));
    }
    if (schedule.stage > 0 && !is_cpu())
      return step("stage_tiles", stage_tiles(code_, schedule, target_));
    if (schedule.stage > 0) step("pack_panels", pack_panels(code_, assumed_));
    if (schedule.unroll > 1) step("unroll_inner_loops", unroll_inner_loops(code_, schedule.unroll));
  }

  void separate_interior() {
    const std::size_t versions = code_.shapes.size();
    step("split_border", split_border(code_, assumed_, target_));
    has_interior_ = code_.shapes.size() > versions;
  }

  void legalize_arithmetic() {
    if (!is_cpu()) code_ = hide_signs(code_);
    step("expand_math", expand_math(code_, target_));
  }

  void compute_blocks() {
    legalize_arithmetic();
    step("block_cells", block_cells(code_));
    if (contains(code_, code_.body, Op::Misguessed))
      step("watch_guesses", watch_guesses(code_, target_));
  }

  void finish_for_cpu() {
    step("distribute_loads", distribute_loads(code_));
    compute_blocks();
    step("shuffle_accesses", shuffle_accesses(code_));
    code_ = prefetch_loads(stream_outputs(code_, assumed_), assumed_);
    verify(code_, "prefetch_loads");
  }

  void finish_for_shader() {
    compute_blocks();
    legalize_memory();
  }

  void legalize_memory() {
    step("guard_local_arrays", guard_local_arrays(code_));
    step("pack_words", pack_words(code_));
    step("widen_accesses", widen_accesses(code_, target_));
    if (target_.stalls_on_long_arrays)
      step("spill_local_arrays", spill_local_arrays(code_, target_));
    keep_shallow();
    if (target_.cuts_long_loops) code_ = detect_cut_loops(std::move(code_));
  }

  void keep_shallow() {
    if (nesting_depth(code_) > kMaxShaderNesting) step("limit_nesting", limit_nesting(code_));
  }

  void make_draws(const Schedule& schedule) {
    Function cell = std::move(code_);
    std::vector<Function> draws;
    for (const std::vector<int>& outputs : group_outputs(cell, target_)) {
      step("tile_texels", tile_texels(cell, outputs, schedule, assumed_, target_));
      if (schedule.unroll > 1)
        step("unroll_inner_loops", unroll_inner_loops(code_, schedule.unroll));
      target_.only_floats ? finish_for_floats() : finish_for_fragments();
      cell.fault_sites = code_.fault_sites;
      draws.push_back(std::move(code_));
    }
    code_ = join_draws(draws);
    verify(code_, "join_draws");
  }

  void collect_stores() {
    step("gather_texels", gather_texels(code_, target_));
    step("split_local_arrays", split_local_arrays(code_));
  }

  void finish_for_fragments() {
    separate_interior();
    compute_blocks();
    collect_stores();
    legalize_memory();
    if (target_.crashes_on_dead_loops) code_ = anchor_loops(code_);
  }

  /// The printer has its own arithmetic and narrow loads, since the usual ones work on bits.
  void finish_for_floats() {
    step("block_cells", block_cells(code_));
    collect_stores();
    step("widen_accesses", widen_accesses(code_, target_));
    keep_shallow();
    code_ = scan_local_arrays(confine_to_floats(code_, assumed_));
    if (target_.cuts_long_loops) code_ = detect_cut_loops(std::move(code_));
    code_ = bound_loops(code_, assumed_);
  }

  Assumptions assumed_;
  const Target& target_;
  Function code_;
  bool has_interior_ = false;
};

}  // namespace

Lowered lower(const Function& cell, const Assumptions& assumed, const Target& target,
              std::string_view schedule) {
  if (target.kind == Target::Kind::Interpreter) {
    return {.program = cell, .explanation = "The interpreter computes one cell at a time.\n"};
  }
  Lowering lowering(assumed, target);
  return cell.scheduled ? lowering.finish(cell) : lowering.run(cell, schedule);
}

}  // namespace cellwise::passes
