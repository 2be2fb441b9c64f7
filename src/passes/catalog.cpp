// Every pass: which targets and schedules call for it, the form that it needs, and the form that it
// leaves. lower.cpp has their order.

#include <array>

#include "ir/traits.hpp"
#include "passes/fragment/anchor_loops.hpp"
#include "passes/fragment/draws.hpp"
#include "passes/fragment/gather_texels.hpp"
#include "passes/fragment/only_floats.hpp"
#include "passes/fragment/tile_texels.hpp"
#include "passes/legalize/detect_cut_loops.hpp"
#include "passes/legalize/expand_float_atomics.hpp"
#include "passes/legalize/expand_updates.hpp"
#include "passes/legalize/guard_arithmetic.hpp"
#include "passes/legalize/guard_local_arrays.hpp"
#include "passes/legalize/hide_constants.hpp"
#include "passes/legalize/hide_negations.hpp"
#include "passes/legalize/hide_offsets.hpp"
#include "passes/legalize/hide_signs.hpp"
#include "passes/legalize/hide_zero_bounds.hpp"
#include "passes/legalize/limit_nesting.hpp"
#include "passes/legalize/split_longs.hpp"
#include "passes/legalize/split_vectors.hpp"
#include "passes/math/expand_math.hpp"
#include "passes/math/fuse_products.hpp"
#include "passes/matrix/flatten_products.hpp"
#include "passes/matrix/products.hpp"
#include "passes/matrix/use_matrix_units.hpp"
#include "passes/memory/pack_words.hpp"
#include "passes/memory/prefetch_loads.hpp"
#include "passes/memory/shuffle_accesses.hpp"
#include "passes/memory/shuffle_gathers.hpp"
#include "passes/memory/spill_local_arrays.hpp"
#include "passes/memory/stream_outputs.hpp"
#include "passes/memory/widen_accesses.hpp"
#include "passes/model/choose_schedule.hpp"
#include "passes/normalize/collapse_loops.hpp"
#include "passes/normalize/count_loops.hpp"
#include "passes/normalize/expand_half_floats.hpp"
#include "passes/normalize/flatten_branches.hpp"
#include "passes/normalize/hoist_tables.hpp"
#include "passes/normalize/lift_loops.hpp"
#include "passes/normalize/lower_reads.hpp"
#include "passes/normalize/remove_exits.hpp"
#include "passes/normalize/reverse_loops.hpp"
#include "passes/normalize/split_local_arrays.hpp"
#include "passes/normalize/unflatten_grid.hpp"
#include "passes/normalize/unroll_array_loops.hpp"
#include "passes/normalize/unroll_loops.hpp"
#include "passes/normalize/unroll_to_hoist.hpp"
#include "passes/numbers/resolve_numbers.hpp"
#include "passes/pass.hpp"
#include "passes/prepare/cap_loops.hpp"
#include "passes/prepare/check_reads.hpp"
#include "passes/schedule/block_cells.hpp"
#include "passes/schedule/distribute_loads.hpp"
#include "passes/schedule/even_out_loops.hpp"
#include "passes/schedule/guess_extremes.hpp"
#include "passes/schedule/pack_panels.hpp"
#include "passes/schedule/share_accumulators.hpp"
#include "passes/schedule/split_border.hpp"
#include "passes/schedule/split_reductions.hpp"
#include "passes/schedule/stage_tiles.hpp"
#include "passes/schedule/tile_grid.hpp"
#include "passes/simplify/remove_dead_code.hpp"
#include "passes/simplify/simplify.hpp"

namespace cellwise::passes {
namespace {
namespace catalog {

using ir::Traits;
using namespace ir::trait;

constexpr Traits kFrontEnd = kNumbers | kExits | kUnfolded;
constexpr Traits kUnsimplifiable = kFrontEnd | kConfined;
constexpr Traits kNotPlainCell = kUnsimplifiable | kScheduled;
/// What the code of one thread of a shader no longer has.
constexpr Traits kNotThreadCode = kUnsimplifiable | kBlocks | kLanes | kLooseTexels;

Schedule schedule_of(const Unit& unit) { return unit.schedule.value_or(Schedule{}); }

/// A unit that was written by hand may lack a schedule.
const Schedule& settle_schedule(Unit& unit) {
  if (unit.schedule) return *unit.schedule;
  const Profile profile = analyze_profile(unit.function, unit.assumed, unit.target);
  return unit.schedule.emplace(Scheduler(profile, unit.assumed, unit.target).choose().schedule);
}

ir::Function tile_draw(Unit& unit) {
  const std::vector<std::vector<int>> draws = group_outputs(unit.function, unit.target);
  if (unit.draw >= std::ssize(draws)) throw ir::MalformedError("there is no such draw");
  return tile_texels(unit.function, draws[unit.draw], settle_schedule(unit), unit.assumed,
                     unit.target);
}

/// stage_tiles unrolls its own loop.
bool needs_unrolling(const Unit& unit) {
  const Schedule schedule = schedule_of(unit);
  return schedule.unroll > 1 && (schedule.stage == 0 || !unit.target.has_threads());
}

// clang-format off
constexpr auto kPasses = std::to_array<Pass>({
    // ---- What the runtime asks for, before it looks in the cache
    {.name = "resolve_numbers",
     .needs = {.without = kScheduled | kBreaks | kAddresses},
     .leaves = {.without = kNumbers},
     .then_simplify = false,
     .run = [](Unit& unit) { return resolve_numbers(unit.function, plan_numbers(unit.function, unit.assumed.typical)); }},
    {.name = "check_reads",
     .needs = {.without = kScheduled | kAddresses},
     .leaves = {.without = kScheduled | kAddresses},
     .then_simplify = false,
     .run = [](Unit& unit) { return check_reads(unit.function); }},
    {.name = "cap_loops",
     .applies = [](const Unit& unit) { return unit.loop_cap.has_value(); },
     .needs = {.without = kScheduled},
     .leaves = {.without = kScheduled},
     .then_simplify = false,
     .run = [](Unit& unit) { return cap_loops(unit.function, *unit.loop_cap); }},

    // ---- Clean-up
    {.name = "simplify",
     .needs = {.without = kUnsimplifiable},
     .leaves = {.without = kUnsimplifiable},
     .then_simplify = false,
     .run = [](Unit& unit) { return simplify(unit.function, unit.assumed); }},
    {.name = "remove_dead_code",
     .needs = {.without = kExits},
     .leaves = {.without = kExits},
     .then_simplify = false,
     .run = [](Unit& unit) { return remove_dead_code(unit.function); }},

    // ---- Normalising
    {.name = "remove_exits",
     .needs = {.without = kNumbers | kScheduled},
     .leaves = {.without = kExits},
     .run = [](Unit& unit) { return remove_exits(unit.function); }},
    {.name = "split_longs",
     .applies = [](const Unit& unit) { return !unit.target.has_64_bits && (traits_of(unit.function) & kLongs) != 0; },
     .needs = {.without = kNotPlainCell | kDoubles | kAddresses},
     .leaves = {.without = kNotPlainCell | kLongs},
     .run = [](Unit& unit) { return split_longs(unit.function); }},
    {.name = "flatten_branches",
     .needs = {.without = kNotPlainCell},
     .leaves = {.without = kNotPlainCell},
     .run = [](Unit& unit) { return flatten_branches(unit.function); }},
    {.name = "count_loops",
     .needs = {.without = kNotPlainCell},
     .leaves = {.without = kNotPlainCell},
     .run = [](Unit& unit) { return count_loops(unit.function, unit.assumed); }},
    {.name = "flatten_products",
     .applies = [](const Unit& unit) { return unit.target.has_matrix_units() && has_nested_loops(unit.function); },
     .needs = {.without = kNotPlainCell},
     .leaves = {.without = kNotPlainCell},
     .run = [](Unit& unit) { return unit.target.has_matrix_units() ? flatten_products(unit.function, unit.assumed) : unit.function; }},
    {.name = "unroll_array_loops",
     .needs = {.without = kNotPlainCell},
     .leaves = {.without = kNotPlainCell},
     .acts_on = kUncheckedIndices,
     .run = [](Unit& unit) { return unroll_array_loops(unit.function, unit.assumed); }},
    {.name = "unroll_short_loops",
     .needs = {.without = kNotPlainCell},
     .leaves = {.without = kNotPlainCell},
     .run = [](Unit& unit) { return unroll_short_loops(unit.function); }},
    {.name = "split_local_arrays",
     .needs = {.without = kUnsimplifiable | kLanes},
     .leaves = {.without = kUnsimplifiable | kLanes},
     .acts_on = kUncheckedIndices,
     .run = [](Unit& unit) { return split_local_arrays(unit.function, unit.assumed); }},
    {.name = "reverse_loops",
     .applies = [](const Unit& unit) { return has_uneven_loops(unit.function); },
     .needs = {.without = kNotPlainCell},
     .leaves = {.without = kNotPlainCell},
     .run = [](Unit& unit) { return reverse_loops(unit.function); }},
    {.name = "lift_loops",
     .applies = [](const Unit& unit) { return unit.target.has_vectors() && has_loops_in_branches(unit.function); },
     .needs = {.without = kNotPlainCell | kAddresses},
     .leaves = {.without = kNotPlainCell},
     .run = [](Unit& unit) { return lift_loops(unit.function, unit.assumed); }},
    {.name = "hoist_tables",
     .needs = {.without = kNotPlainCell},
     .leaves = {.without = kNotPlainCell},
     .acts_on = kUncheckedIndices,
     .run = [](Unit& unit) { return hoist_tables(unit.function, unit.assumed, unit.target); }},
    {.name = "unflatten_grid",
     .applies = [](const Unit& unit) { return find_row_length(unit.function, unit.assumed) > 0; },
     .needs = {.without = kNotPlainCell},
     .leaves = {.without = kNotPlainCell},
     .run = [](Unit& unit) { return unflatten_grid(unit.function, find_row_length(unit.function, unit.assumed), unit.assumed); }},
    {.name = "expand_half_floats",
     .applies = [](const Unit& unit) { return !unit.target.has_half_accesses && has_half_floats(unit.function); },
     .needs = {.without = kNotPlainCell},
     .leaves = {.without = kNotPlainCell},
     .run = [](Unit& unit) { return expand_half_floats(unit.function); }},
    {.name = "lower_reads",
     .needs = {.without = kNotPlainCell},
     .leaves = {.without = kNotPlainCell | kReads},
     .run = [](Unit& unit) { return lower_reads(unit.function); }},
    {.name = "unroll_to_hoist",
     .applies = [](const Unit& unit) { return !unit.target.has_matrix_units() || !find_products(unit.function, unit.assumed); },
     .needs = {.without = kNotPlainCell | kReads},
     .leaves = {.without = kNotPlainCell | kReads},
     .run = [](Unit& unit) { return unroll_to_hoist(unit.function, unit.assumed); }},
    {.name = "collapse_loops",
     .applies = [](const Unit& unit) { return has_nested_loops(unit.function); },
     .needs = {.without = kNotPlainCell | kReads},
     .leaves = {.without = kNotPlainCell},
     .run = [](Unit& unit) { return collapse_loops(unit.function, unit.assumed); }},

    // ---- Distributing the grid
    {.name = "tile_grid",
     .applies = [](const Unit& unit) { return !unit.target.draws(); },
     .needs = {.without = kNotPlainCell | kReads},
     .leaves = {.with = kScheduled | kBlocks, .without = kVersions | kCooperation},
     .run = [](Unit& unit) { return tile_grid(unit.function, settle_schedule(unit), unit.assumed, unit.target); }},
    {.name = "tile_texels",
     .applies = [](const Unit& unit) { return unit.target.draws(); },
     .needs = {.without = kNotPlainCell | kReads},
     .leaves = {.with = kScheduled | kBlocks | kLooseTexels, .without = kVersions},
     .run = tile_draw},
    {.name = "split_reductions",
     .applies = [](const Unit& unit) { return schedule_of(unit).parts > 1; },
     .needs = {.with = kBlocks, .without = kUnsimplifiable | kLanes | kVersions | kCooperation | kSpeculation | kLooseTexels},
     .leaves = {.with = kBlocks, .without = kVersions},
     .run = [](Unit& unit) { return split_reductions(unit.function, *unit.schedule, unit.target); }},
    {.name = "even_out_loops",
     .applies = [](const Unit& unit) { return schedule_of(unit).parts == 1 && has_uneven_loops(unit.function); },
     .needs = {.with = kBlocks, .without = kUnsimplifiable | kLanes | kVersions | kCooperation},
     .leaves = {.with = kBlocks},
     .run = [](Unit& unit) { return even_out_loops(unit.function, schedule_of(unit), unit.assumed, unit.target); }},
    {.name = "guess_extremes",
     .applies = [](const Unit& unit) { return schedule_of(unit).parts == 1 && !unit.target.draws() && !unit.target.has_exact_extremes; },
     .needs = {.with = kBlocks, .without = kUnsimplifiable | kLanes | kVersions | kCooperation | kSpeculation},
     .leaves = {.with = kBlocks, .without = kVersions},
     .run = [](Unit& unit) { return guess_extremes(unit.function, unit.assumed, unit.target); }},
    {.name = "use_matrix_units",
     .applies = [](const Unit& unit) { return schedule_of(unit).matrix_axis > 0; },
     .needs = {.with = kBlocks, .without = kUnsimplifiable | kLanes | kVersions | kCooperation},
     .leaves = {.with = kBlocks, .without = kVersions},
     .run = [](Unit& unit) { return unit.target.has_matrix_units() ? use_matrix_units(unit.function, *unit.schedule, unit.assumed, unit.target) : unit.function; }},
    {.name = "stage_tiles",
     .applies = [](const Unit& unit) { return schedule_of(unit).stage > 0 && schedule_of(unit).matrix_axis == 0 && unit.target.has_threads(); },
     .needs = {.with = kBlocks, .without = kUnsimplifiable | kLanes | kVersions | kCooperation},
     .leaves = {.with = kBlocks, .without = kVersions},
     .run = [](Unit& unit) { return stage_tiles(unit.function, *unit.schedule, unit.target); }},
    {.name = "pack_panels",
     .applies = [](const Unit& unit) { return schedule_of(unit).stage > 0 && unit.target.has_vectors(); },
     .needs = {.with = kBlocks, .without = kUnsimplifiable | kLanes | kVersions | kCooperation},
     .leaves = {.with = kBlocks},
     .run = [](Unit& unit) { return pack_panels(unit.function, unit.assumed); }},
    {.name = "share_accumulators",
     .applies = [](const Unit& unit) { return unit.target.has_threads() && unit.function.writes_parameters(); },
     .needs = {.with = kBlocks, .without = kUnsimplifiable | kLanes | kVersions | kCooperation},
     .leaves = {.with = kBlocks, .without = kVersions},
     .run = [](Unit& unit) { return share_accumulators(unit.function, unit.assumed, unit.target); }},
    {.name = "unroll_inner_loops",
     .applies = [](const Unit& unit) { return needs_unrolling(unit); },
     .needs = {.without = kUnsimplifiable},
     .leaves = {.without = kUnsimplifiable},
     .run = [](Unit& unit) { return unroll_inner_loops(unit.function, unit.schedule->unroll); }},
    {.name = "split_border",
     .applies = [](const Unit& unit) { return !unit.target.only_floats; },
     .needs = {.with = kScheduled, .without = kUnsimplifiable | kLanes},
     .leaves = {.with = kScheduled, .without = kUnsimplifiable | kLanes},
     .run = [](Unit& unit) { return split_border(unit.function, unit.assumed, unit.target); }},
    {.name = "distribute_loads",
     .applies = [](const Unit& unit) { return unit.target.has_vectors() && unit.target.has_masks; },
     .needs = {.with = kScheduled, .without = kUnsimplifiable | kLanes},
     .leaves = {.with = kScheduled, .without = kUnsimplifiable | kLanes},
     .run = [](Unit& unit) { return distribute_loads(unit.function, unit.assumed); }},

    // ---- Computing blocks of cells
    {.name = "hide_signs",
     .applies = [](const Unit& unit) { return unit.target.faults.loses_integer_signs; },
     .needs = {.without = kNumbers | kConfined},
     .leaves = {.without = kNumbers | kConfined},
     .then_simplify = false,
     .run = [](Unit& unit) { return hide_signs(unit.function); }},
    {.name = "fuse_products",
     .applies = [](const Unit& unit) { return unit.target.has_threads() && unit.target.fuses_multiply_add && unit.function.math != MathMode::Strict; },
     .needs = {.without = kUnsimplifiable | kLanes},
     .leaves = {.without = kUnsimplifiable | kLanes},
     .run = [](Unit& unit) { return ir::kMayBeCuda ? fuse_products(unit.function) : unit.function; }},
    {.name = "expand_math",
     .applies = [](const Unit& unit) { return !unit.target.only_floats; },
     .needs = {.without = kUnsimplifiable | kLanes},
     .leaves = {.without = kLibraryMath},
     .run = [](Unit& unit) { return expand_math(unit.function, unit.target); }},
    {.name = "block_cells",
     .needs = {.with = kScheduled, .without = kUnsimplifiable | kLanes},
     .leaves = {.with = kScheduled, .without = kBlocks},
     .run = [](Unit& unit) { return block_cells(unit.function); }},
    {.name = "watch_guesses",
     .needs = {.with = kScheduled, .without = kUnsimplifiable | kBlocks},
     .leaves = {.without = kSpeculation},
     .acts_on = kSpeculation,
     .run = [](Unit& unit) { return watch_guesses(unit.function, unit.target); }},
    {.name = "expand_updates",
     .needs = {.with = kScheduled, .without = kUnsimplifiable | kBlocks},
     .leaves = {.without = kUpdates},
     .acts_on = kUpdates,
     .run = [](Unit& unit) { return expand_updates(unit.function); }},
    {.name = "gather_texels",
     .applies = [](const Unit& unit) { return unit.target.draws(); },
     .needs = {.with = kLooseTexels, .without = kUnsimplifiable | kBlocks | kCooperation},
     .leaves = {.without = kLooseTexels},
     .run = [](Unit& unit) { return gather_texels(unit.function, unit.target); }},

    // ---- Memory
    {.name = "shuffle_accesses",
     .applies = [](const Unit& unit) { return unit.target.has_vectors(); },
     .needs = {.with = kScheduled, .without = kUnsimplifiable | kBlocks},
     .leaves = {.with = kScheduled, .without = kUnsimplifiable | kBlocks},
     .run = [](Unit& unit) { return shuffle_accesses(unit.function, unit.target); }},
    {.name = "shuffle_gathers",
     .applies = [](const Unit& unit) { return unit.target.has_vectors() && unit.target.has_masks; },
     .needs = {.with = kScheduled, .without = kUnsimplifiable | kBlocks},
     .leaves = {.with = kScheduled, .without = kUnsimplifiable | kBlocks},
     .run = [](Unit& unit) { return shuffle_gathers(unit.function, unit.assumed); }},
    {.name = "guard_local_arrays",
     .applies = [](const Unit& unit) { return !unit.target.only_floats; },
     .needs = {.with = kScheduled, .without = kUnsimplifiable | kBlocks},
     .leaves = {.without = kUncheckedIndices},
     .acts_on = kUncheckedIndices,
     .run = [](Unit& unit) { return guard_local_arrays(unit.function, unit.target); }},
    {.name = "pack_words",
     .applies = [](const Unit& unit) { return !unit.target.has_narrow_accesses; },
     .needs = {.with = kScheduled, .without = kNotThreadCode},
     .leaves = {.without = kNarrowAccesses},
     .acts_on = kNarrowAccesses,
     .run = [](Unit& unit) { return pack_words(unit.function); }},
    {.name = "widen_accesses",
     .applies = [](const Unit& unit) { return !unit.target.has_masks || unit.target.has_quad_accesses; },
     .needs = {.with = kScheduled, .without = kNotThreadCode},
     .leaves = {.with = kScheduled, .without = kNotThreadCode},
     .run = [](Unit& unit) { return widen_accesses(unit.function, unit.target); }},
    {.name = "spill_local_arrays",
     .applies = [](const Unit& unit) { return must_spill(unit.function, unit.target); },
     .needs = {.with = kScheduled, .without = kNotThreadCode | kUncheckedIndices},
     .leaves = {.with = kScheduled, .without = kNotThreadCode | kUncheckedIndices},
     .run = [](Unit& unit) { return spill_local_arrays(unit.function, unit.target); }},

    // ---- Legalising
    {.name = "expand_float_atomics",
     .applies = [](const Unit& unit) { return !unit.target.has_float_atomics; },
     .needs = {.with = kScheduled, .without = kUnsimplifiable | kBlocks},
     .leaves = {.without = kFloatAtomics},
     .acts_on = kFloatAtomics,
     .run = [](Unit& unit) { return expand_float_atomics(unit.function); }},
    {.name = "split_vectors",
     .applies = [](const Unit& unit) { return unit.target.has_vectors() && !unit.target.has_long_vectors; },
     .needs = {.with = kScheduled, .without = kUnsimplifiable | kBlocks},
     .leaves = {.with = kScheduled, .without = kUnsimplifiable | kBlocks},
     .run = [](Unit& unit) { return split_vectors(unit.function, unit.target.vector_lanes); }},
    {.name = "limit_nesting",
     .applies = [](const Unit& unit) { return nesting_depth(unit.function) > unit.target.max_nesting; },
     .needs = {.without = kUnsimplifiable | kBlocks},
     .leaves = {.without = kUnsimplifiable | kBlocks},
     .run = [](Unit& unit) { return limit_nesting(unit.function, unit.target.max_nesting); }},

    // ---- Last steps, which the simplifier would undo
    {.name = "stream_outputs",
     .applies = [](const Unit& unit) { return unit.target.has_cache_hints; },
     .needs = {.with = kScheduled, .without = kFrontEnd | kBlocks},
     .leaves = {.with = kScheduled, .without = kFrontEnd | kBlocks},
     .then_simplify = false,
     .run = [](Unit& unit) { return stream_outputs(unit.function, unit.assumed, unit.target); }},
    {.name = "prefetch_loads",
     .applies = [](const Unit& unit) { return unit.target.has_cache_hints; },
     .needs = {.with = kScheduled, .without = kFrontEnd | kBlocks},
     .leaves = {.with = kScheduled, .without = kFrontEnd | kBlocks},
     .then_simplify = false,
     .run = [](Unit& unit) { return prefetch_loads(unit.function, unit.assumed, unit.target); }},
    {.name = "guard_arithmetic",
     .applies = [](const Unit& unit) { return unit.target.traps; },
     .needs = {.with = kScheduled, .without = kFrontEnd | kBlocks},
     .leaves = {.without = kTraps | kEdgeCases},
     .acts_on = kTraps | kEdgeCases,
     .then_simplify = false,
     .run = [](Unit& unit) { return guard_arithmetic(unit.function); }},
    {.name = "confine_to_floats",
     .applies = [](const Unit& unit) { return unit.target.only_floats; },
     .needs = {.with = kScheduled, .without = kNotThreadCode},
     .leaves = {.with = kConfined},
     .then_simplify = false,
     .run = [](Unit& unit) { return confine_to_floats(unit.function, unit.assumed); }},
    {.name = "scan_local_arrays",
     .applies = [](const Unit& unit) { return unit.target.only_floats; },
     .needs = {.with = kConfined, .without = kBlocks},
     .leaves = {.with = kConfined, .without = kBlocks},
     .then_simplify = false,
     .run = [](Unit& unit) { return scan_local_arrays(unit.function); }},
    {.name = "detect_cut_loops",
     .applies = [](const Unit& unit) { return unit.target.faults.cuts_long_loops; },
     .needs = {.with = kScheduled, .without = kFrontEnd | kBlocks},
     .leaves = {.with = kScheduled, .without = kFrontEnd | kBlocks},
     .then_simplify = false,
     .run = [](Unit& unit) { return detect_cut_loops(unit.function); }},
    {.name = "bound_loops",
     .applies = [](const Unit& unit) { return unit.target.only_floats; },
     .needs = {.with = kConfined, .without = kBlocks},
     .leaves = {.without = kRunTimeLoops},
     .then_simplify = false,
     .run = [](Unit& unit) { return bound_loops(unit.function, unit.assumed); }},
    {.name = "anchor_loops",
     .applies = [](const Unit& unit) { return unit.target.faults.crashes_on_dead_loops; },
     .needs = {.with = kScheduled, .without = kNotThreadCode},
     .leaves = {.with = kScheduled, .without = kNotThreadCode},
     .then_simplify = false,
     .run = [](Unit& unit) { return anchor_loops(unit.function); }},
    {.name = "hide_negations",
     .applies = [](const Unit& unit) { return unit.target.faults.inverts_comparisons; },
     .needs = {.with = kScheduled, .without = kFrontEnd | kBlocks},
     .leaves = {.with = kScheduled, .without = kFrontEnd | kBlocks},
     .then_simplify = false,
     .run = [](Unit& unit) { return hide_negations(unit.function); }},
    {.name = "hide_offsets",
     .applies = [](const Unit& unit) { return unit.target.faults.rounds_index_offsets; },
     .needs = {.with = kScheduled, .without = kFrontEnd | kBlocks},
     .leaves = {.with = kScheduled, .without = kFrontEnd | kBlocks},
     .then_simplify = false,
     .run = [](Unit& unit) { return hide_offsets(unit.function, unit.assumed); }},
    {.name = "hide_zero_bounds",
     .applies = [](const Unit& unit) { return unit.target.faults.misjudges_clamps; },
     .needs = {.with = kScheduled, .without = kFrontEnd | kBlocks},
     .leaves = {.with = kScheduled, .without = kFrontEnd | kBlocks},
     .then_simplify = false,
     .run = [](Unit& unit) { return ir::kMayBeCuda ? hide_zero_bounds(unit.function) : unit.function; }},
    {.name = "hide_constants",
     .applies = [](const Unit& unit) { return unit.target.checks_constants; },
     .needs = {.with = kScheduled, .without = kFrontEnd | kBlocks},
     .leaves = {.with = kScheduled, .without = kFrontEnd | kBlocks},
     .then_simplify = false,
     .run = [](Unit& unit) { return hide_constants(unit.function, unit.target); }},
});
// clang-format on

}  // namespace catalog
}  // namespace

std::span<const Pass> all_passes() { return catalog::kPasses; }

}  // namespace cellwise::passes
