#include "runtime/group/split_call.hpp"

#include <algorithm>

#include "passes/compose/share_cell.hpp"
#include "runtime/group/accumulators.hpp"
#include "runtime/group/division.hpp"
#include "runtime/group/group_call.hpp"

namespace cellwise::runtime::group {
namespace {

using Role = ir::Parameter::Role;

class SplitCall {
 public:
  SplitCall(const Call& call, Members& members)
      : call_(call),
        members_(members),
        yielded_(static_cast<int>(call.variants().outputs().size())),
        may_reuse_(reusable_targets()),
        arguments_(dense_where_written()),
        earlier_(earlier_contents()),
        division_(call, arguments_, earlier_, members),
        computed_(members.count()),
        faults_(call.inherited_faults()) {}

  void run(std::span<AnyArray> results) {
    seed_ = call_.take_seed();
    division_.exchange().run(step_of(call_, division_.kernel().fingerprint()),
                             {[&] { launch_pieces(false); }, [&] { launch_pieces(true); }, &seed_});
    for (int i = 0; i < yielded_; ++i)
      results[i] = assemble(call_.layout_of(i), i, division_.axis_of_result(i));
    for (int i = yielded_; const WrittenParameter& each : call_.variants().written()) {
      results[i] =
          each.role == Role::Slice ? assemble_slices(each, i) : assemble_accumulator(each, i);
      ++i;
    }
    division_.keep_copies();
  }

 private:
  /// It must be asked before this class holds any target.
  std::vector<bool> reusable_targets() const {
    std::vector<bool> reusable;
    reusable.reserve(call_.targets().size());
    for (std::size_t i = 0; i < call_.targets().size(); ++i)
      reusable.push_back(call_.may_overwrite(i));
    return reusable;
  }

  std::vector<Argument> dense_where_written() const {
    std::vector<Argument> all = all_arguments(call_);
    for (const WrittenParameter& each : call_.variants().written()) {
      if (each.role == Role::Slice) all[each.index] = all[each.index].array().materialized();
    }
    return all;
  }

  Arrays earlier_contents() const {
    Arrays earlier;
    for (int i = 0; i < yielded_ && call_.partial_region(); ++i)
      earlier.push_back(call_.targets()[i]->materialized());
    return earlier;
  }

  Part part_from(const Source& source) { return division_.exchange().part(source); }

  // ---- On each member

  void launch_pieces(bool has_arrived) {
    // A GPU works while the host's cores do.
    for (const bool is_synchronous : {false, true}) {
      for (int member = 0; member < members_.count(); ++member) {
        const Share& share = division_.shares()[member];
        if (!members_.is_own(member) || share.rows.is_empty() ||
            Access::state(members_.device(member))->is_synchronous() != is_synchronous)
          continue;
        const bool all_wait = std::ranges::any_of(share.earlier, &Source::is_fetched);
        if (has_arrived == all_wait) prepare_results(member);
        for (const Piece& piece : share.pieces) {
          if (has_arrived == (all_wait || piece.waits())) launch(member, piece);
        }
      }
    }
  }

  void prepare_results(int member) {
    const Share& share = division_.shares()[member];
    Arrays& results = computed_[member];
    results.resize(call_.variants().result_count());
    for (int i = 0; i < yielded_; ++i) {
      auto [shape, element] = call_.layout_of(i);
      if (call_.grid().rank() > 0)
        shape = with_extent(shape, division_.axis_of_result(i), share.rows.count());
      if (share.earlier.empty()) {
        results[i] = Access::allocate(members_.device(member), shape, element);
        continue;
      }
      const Source& source = share.earlier[i];
      results[i] = Access::array(part_from(source).memory, shape, element);
      const bool is_spare =
          source.is_fetched() || (may_reuse_[i] && !Access::is_shared(results[i], 2));
      if (!is_spare) Access::writable_buffer(results[i]);
    }
  }

  /// Gives `results` the arrays that the kernel writes.
  std::vector<Argument> arguments_for(int member, const Piece& piece, std::span<AnyArray> written) {
    const Share& share = division_.shares()[member];
    const Device& device = members_.device(member);
    const SharedKernel& kernel = division_.kernel();
    std::vector<Argument> arguments = arguments_;
    if (const Shape& grid = call_.grid(); grid.rank() > 3) {
      std::vector<double> folded(grid.begin(), grid.end() - 2);
      std::ranges::reverse(folded);
      arguments.emplace_back(std::span<const double>(folded));
    }
    arguments.emplace_back(share.rows.begin * kernel.cells_per_row());
    arguments.emplace_back(kernel.rows() * kernel.cells_per_row());

    auto next_written = written.begin();
    for (int i = 0; i < std::ssize(arguments_); ++i) {
      const ir::Parameter& parameter = kernel.cell().parameters[i];
      const CutArray cut = division_.cut(i);
      if (!cut.array) continue;
      const Window window = parameter.is_accumulator()
                                ? Window{blank_accumulator(cut.array, parameter.role, device)}
                                : cut.window(part_from(piece.sources[i]),
                                             division_.window_reach(i, share, piece), device);
      arguments[i] = window.array;
      if (parameter.is_written()) *next_written++ = window.array;
      if (cut.axis == passes::kUncut) continue;
      // An index wraps as an Int does.
      arguments.emplace_back(static_cast<std::int32_t>(window.first));
      arguments.emplace_back(cut.array.shape()[cut.axis]);
    }
    return arguments;
  }

  void launch(int member, const Piece& piece) {
    const Rows own = division_.shares()[member].rows;
    const int axis = division_.kernel().axis();
    const Shape& grid = call_.grid();
    Region region = call_.partial_region().value_or(Region{std::vector<int>(grid.rank()), grid});
    region = {with_extent(region.offset, axis, piece.rows.begin - own.begin),
              with_extent(region.shape, axis, piece.rows.count())};

    Arrays& results = computed_[member];
    const std::vector<Argument> arguments =
        arguments_for(member, piece, std::span(results).subspan(yielded_));
    std::vector<AnyArray*> targets;
    for (AnyArray& each : results) targets.push_back(&each);
    // The checks are in the code already.
    const Options& given = call_.options();
    Options options{.math = given.math,
                    .seed = seed_,
                    .schedule = given.schedule,
                    .tune = given.tune,
                    .on_tuning = given.on_tuning,
                    .stop = given.stop};

    const AnyKernel& shared = division_.kernel().kernel();
    const AnyKernel kernel = shared.with(std::move(options))
                                 .on(members_.device(member))
                                 .over(with_extent(grid, axis, own.count()))
                                 .into(targets, region);
    const int compilations = shared.compilations();
    Call call(kernel, arguments, Call::Arguments::Expiring);
    call.report_faults_in(grid);
    call.launch(results);
    collect_faults(results, faults_);
    call_.program().compilations += shared.compilations() - compilations;
  }

  // ---- The group's results

  AnyArray make_array(const Layout& layout, Parts parts) const {
    AnyArray array =
        Access::allocate(Access::device(call_.shared_device()), layout.shape, layout.element);
    SplitBuffer::of(array).replace(std::move(parts));
    Access::memory(array)->faults = faults_;
    return array;
  }

  std::shared_ptr<Memory> memory_of(int member, int result) const {
    const Arrays& results = computed_[member];
    return !results.empty() && results[result] ? Access::memory(results[result]) : nullptr;
  }

  AnyArray assemble(const Layout& layout, int result, int axis) const {
    Parts parts;
    for (int member = 0; const Share& share : division_.shares()) {
      const bool is_all = share.rows.count() == division_.kernel().rows();
      const Rows rows = is_all ? Rows{0, extent_along(layout.shape, axis)} : share.rows;
      parts.push_back({Slab::of_rows(layout, axis, rows), memory_of(member++, result)});
    }
    return make_array(layout, std::move(parts));
  }

  AnyArray assemble_slices(const WrittenParameter& slices, int result) {
    AnyArray array =
        assemble(call_.layout_of(result), result, std::max(division_.cut(slices.index).axis, 0));
    for (int member = 0; const Share& share : division_.shares()) {
      if (share.pieces.empty() && !share.rows.is_empty()) {
        SplitBuffer::of(array).shares[member].memory =
            part_from(division_.slices_of(slices.index, member)).memory;
      }
      ++member;
    }
    return array;
  }

  AnyArray assemble_accumulator(const WrittenParameter& accumulator, int result) const {
    const AnyArray& given = arguments_[accumulator.index].array();
    const auto takes_part = [](const Share& share) { return !share.pieces.empty(); };
    const Layout layout{{std::ranges::count_if(division_.shares(), takes_part),
                         given.shape().count() * given.element().components},
                        {given.element().storage}};
    Parts parts;
    Rows row;
    for (int member = 0; const Share& share : division_.shares()) {
      row = {row.end, row.end + (takes_part(share) ? 1 : 0)};
      parts.push_back({Slab::of_rows(layout, 0, row), memory_of(member++, result)});
    }
    return join_accumulators(given, make_array(layout, std::move(parts)), accumulator);
  }

  const Call& call_;
  Members& members_;
  int yielded_;
  std::vector<bool> may_reuse_;
  std::vector<Argument> arguments_;
  Arrays earlier_;
  Division division_;
  /// Each of this process's members' results.
  std::vector<Arrays> computed_;
  Faults faults_;
  std::uint64_t seed_ = 0;
};

/// Everything keeps its contents.
void run_without_cells(const Call& call, Members& members, std::span<AnyArray> results) {
  // As on one device, it moves a random stream on, and heeds a stop.
  call.take_seed();
  const auto heed_stop = [&] {
    if (call.options().stop.stop_requested()) throw Cancelled();
  };
  members.agree(step_of(call, 0), attempt(heed_stop));

  const Faults faults = call.inherited_faults();
  const std::vector<WrittenParameter>& written = call.variants().written();
  const std::size_t yielded = results.size() - written.size();
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto [shape, element] = call.layout_of(i);
    if (i >= yielded) {
      results[i] = call.arguments()[written[i - yielded].index].array().materialized();
    } else if (call.grid().count() > 0) {
      results[i] = call.targets()[i]->materialized();
    } else {
      results[i] = Access::allocate(Access::device(call.shared_device()), shape, element);
    }
    results[i] = with_faults(results[i], faults);
  }
}

}  // namespace

void run_split(const Call& call, Members& members, std::span<AnyArray> results) {
  call.has_cells() ? SplitCall(call, members).run(results)
                   : run_without_cells(call, members, results);
}

std::string explain_split(const Call& call, Members& members) {
  return Division(call, all_arguments(call), {}, members).explain();
}

}  // namespace cellwise::runtime::group
