// Scans and compaction. The sums of the tiles are scanned first, and then each group scans its own
// tile from there. No group waits for another, which a shader may not, and the order is fixed.

#include "algorithms/element_function.hpp"
#include "algorithms/launch.hpp"

namespace cellwise::algorithms {
namespace {

using namespace ir;

/// Takes the position of a run of terms, and the sum before each of them and after the last.
using Sink = std::function<void(Expr first, const Exprs& sums)>;

/// The sums within a run, which do not wait for those before it.
Exprs running_sums(const Exprs& terms) {
  Exprs sums{terms[0]};
  for (std::size_t i = 1; i < terms.size(); ++i) sums.push_back(sums.back() + terms[i]);
  return sums;
}

Exprs from(Expr start, const Exprs& sums) {
  Exprs moved{start};
  for (const Expr sum : sums) moved.push_back(start + sum);
  return moved;
}

void scan_alone(GroupDraft& draft, int terms, Expr start, const Sink& sink) {
  const int total = draft.variable(start.type());
  draft.for_share(terms, draft.whole(kTile), [&](Expr first, const Exprs& few) {
    const Exprs run = running_sums(few);
    const Expr before = draft.expr(draft.get(total));
    draft.set(total, before + run.back());
    const Exprs sums = from(start + before, run);
    for (int i = 0; i < std::ssize(few); ++i) sink(first + i, {sums[i], sums[i + 1]});
  });
}

/// Successive threads take successive quads. What lies past the end spoils only sums past the end.
void scan_together(GroupDraft& draft, int terms, Expr start, const Sink& sink) {
  constexpr int kQuads = kTile / kQuad / kThreads;
  const int totals = draft.shared_for_scan(kQuads, draft.function().buffers[terms].storage);
  const auto quad = [&](int i) { return draft.thread() + i * kThreads; };
  const auto first = [&](int i) { return draft.group() * kTile + quad(i) * kQuad; };
  std::array<Exprs, kQuads> runs;
  for (int i = 0; i < kQuads; ++i) runs[i] = running_sums(draft.load_run(terms, first(i)));
  for (int i = 0; i < kQuads; ++i) draft.store(totals, GroupDraft::spread(quad(i)), runs[i].back());
  draft.scan_shared(totals, kQuads, start);
  for (int i = 0; i < kQuads; ++i) {
    const Exprs sums = from(draft.at(totals, GroupDraft::spread(quad(i))), runs[i]);
    draft.if_then(first(i) < draft.length(terms), [&] { sink(first(i), sums); });
  }
}

/// The first two inputs of the program are the terms and `tile_starts` of them.
class TileScan {
 public:
  TileScan(GroupDraft& draft, Storage storage)
      : draft_(draft),
        terms_(draft.input(storage, draft.run_length())),
        starts_(draft.input(storage)) {}

  Expr length() const { return draft_.length(terms_); }

  Function finish(const Sink& sink) const {
    const Expr start = select(draft_.group() > 0, draft_.at(starts_, draft_.group()), 0);
    (draft_.threaded() ? scan_together : scan_alone)(draft_, terms_, start, sink);
    return draft_.finish();
  }

 private:
  GroupDraft& draft_;
  int terms_;
  int starts_;
};

/// The first is never used, so where there is only one tile any array will do.
AnyArray tile_starts(const AnyArray& tile_sums) {
  return count_of(tile_sums) > 1 ? exclusive_scan(tile_sums) : tile_sums;
}

AnyArray scan(const AnyArray& array, bool inclusive) {
  const std::string name = inclusive ? "inclusive_scan" : "exclusive_scan";
  const bool threaded = is_threaded(array, name);
  require_numbers(name, array);
  const Storage storage = promoted(array.element().storage);
  const auto build = [&] {
    GroupDraft draft(name, threaded);
    const int output = draft.output(storage, draft.run_length());
    return TileScan(draft, storage).finish([&](Expr first, const Exprs& sums) {
      const auto begin = sums.begin() + (inclusive ? 1 : 0);
      draft.store_run(output, first, {begin, begin + draft.run_length()});
    });
  };
  const AnyArray terms = converted(array, storage);
  const AnyArray starts = count_of(terms) > kTile ? tile_starts(sum_tiles(terms)) : terms;
  return run_groups(built_kernel(fmt::format("{} {} {}", name, name_of(storage), threaded), build),
                    groups_for(count_of(terms), kTile), {terms, starts},
                    {{array.shape(), {storage}}})[0];
}

/// Scans ones and zeros. A word that is kept goes to the front, and any other blanks a place at the
/// back, so that each place is written once.
Function write_compaction(bool threaded) {
  GroupDraft draft("compact", threaded);
  const TileScan scan(draft, Storage::Int32);
  const int words = draft.input(Storage::Int32, draft.run_length());
  const Expr blank = draft.take_number();
  const int output = draft.output(Storage::Int32);
  const Expr last = scan.length() - 1;
  return scan.finish([&](Expr first, const Exprs& sums) {
    const Exprs run = draft.load_run(words, first);
    for (int i = 0; i < draft.run_length(); ++i) {
      const Expr position = first + i;
      const Expr kept = sums[i] < sums[i + 1];
      draft.if_then(position <= last, [&] {
        draft.store(output, select(kept, sums[i], last - (position - sums[i])),
                    select(kept, run[i], blank));
      });
    }
  });
}

Compacted<> compact_flagged(const AnyArray& values, const AnyArray& flags, bool threaded) {
  const AnyKernel program =
      built_kernel(fmt::format("compact {}", threaded), [&] { return write_compaction(threaded); });
  const Payload payload(values);
  const AnyArray counts = sum_tiles(flags);
  const AnyArray kept = run_groups(program, count_of(counts),
                                   {flags, tile_starts(counts), payload.words(), payload.blank()},
                                   {{flags.shape(), {Storage::Int32}}})[0];
  // As a second output, the count would be a fifth buffer, which not every GPU can bind.
  return {payload.unpack(kept), count_of(counts) > 1 ? sum(counts) : counts};
}

Exprs flag(Draft& draft, const Exprs& number) {
  return {select(equal(number[0], 0), draft.whole(0), 1)};
}

}  // namespace
}  // namespace cellwise::algorithms

namespace cellwise {

using namespace algorithms;

AnyArray inclusive_scan(const AnyArray& array) { return scan(array, true); }

AnyArray exclusive_scan(const AnyArray& array) { return scan(array, false); }

Compacted<> compact(const AnyArray& values, const AnyArray& keep) {
  const bool threaded = is_threaded(values, "compact");
  require_alike("compact", values, keep);
  require_numbers("compact", keep);
  return compact_flagged(values, map_elements(keep, "flag", {Storage::Int32}, flag), threaded);
}

Compacted<> compact(const AnyArray& values, const AnyKernel& keep) {
  const bool threaded = is_threaded(values, "compact");
  const ElementFunction function("compact", keep, values, ElementFunction::Role::Test);
  if (function.result().components != 1) {
    throw ArgumentError(
        fmt::format("the function '{}' given to compact must give one number", keep.name()));
  }
  const auto test = [&](Draft& draft, const Exprs& element) {
    draft.function().math = function.math();
    return flag(draft, function(draft, element));
  };
  return compact_flagged(
      values, map_elements(values, "flag " + function.key(), {Storage::Int32}, test), threaded);
}

}  // namespace cellwise
