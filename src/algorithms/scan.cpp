// Scans and compaction. The sums of the tiles are scanned first, and then each work group scans its
// own tile, starting from that offset. The order is fixed, and no work group waits for another,
// which shaders do not allow.

#include "algorithms/element_function.hpp"
#include "algorithms/launch.hpp"

namespace cellwise::algorithms {
namespace {

using namespace ir;

/// Receives the position of a run of terms, and the prefix sums before each term and after the
/// last.
using Sink = std::function<void(Expr first, const Exprs& sums)>;

/// Prefix sums within one run. They do not depend on earlier runs, so they can be computed early.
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

void scan_alone(WorkGroupBuilder& builder, int terms, Expr start, const Sink& sink) {
  const int total = builder.variable(start.type());
  builder.for_share(terms, builder.whole(kTile), [&](Expr first, const Exprs& few) {
    const Exprs run = running_sums(few);
    const Expr before = builder.expr(builder.get(total));
    builder.set(total, before + run.back());
    const Exprs sums = from(start + before, run);
    for (int i = 0; i < std::ssize(few); ++i) sink(first + i, {sums[i], sums[i + 1]});
  });
}

/// Consecutive threads take consecutive quads. Garbage past the end affects only sums past the end.
void scan_cooperatively(WorkGroupBuilder& builder, int terms, Expr tile, Expr start,
                        const Sink& sink) {
  constexpr int kQuads = kTile / kQuad / kThreads;
  const int totals = builder.shared_for_scan(kQuads, builder.function().buffers[terms].storage);
  const auto quad = [&](int i) { return builder.thread() + i * kThreads; };
  const auto first = [&](int i) { return tile * kTile + quad(i) * kQuad; };
  std::array<Exprs, kQuads> runs;
  for (int i = 0; i < kQuads; ++i) runs[i] = running_sums(builder.load_run(terms, first(i)));
  for (int i = 0; i < kQuads; ++i)
    builder.store(totals, WorkGroupBuilder::spread(quad(i)), runs[i].back());
  builder.scan_shared(totals, kQuads, start);
  for (int i = 0; i < kQuads; ++i) {
    const Exprs sums = from(builder.at(totals, WorkGroupBuilder::spread(quad(i))), runs[i]);
    builder.if_then(first(i) < builder.length(terms), [&] { sink(first(i), sums); });
  }
}

/// The program's first two inputs are the terms and the result of `tile_starts`.
class TileScan {
 public:
  TileScan(WorkGroupBuilder& builder, Storage storage)
      : draft_(builder),
        terms_(builder.input(storage, builder.run_length())),
        starts_(builder.input(storage)) {}

  Expr length() const { return draft_.length(terms_); }

  Function finish(const Sink& sink) const {
    // A GPU begins with the last tiles, which are still in its cache from being summed.
    const Expr tile = draft_.threaded() ? draft_.groups() - 1 - draft_.group() : draft_.group();
    const Expr start = select(tile > 0, draft_.at(starts_, tile), 0);
    draft_.threaded() ? scan_cooperatively(draft_, terms_, tile, start, sink)
                      : scan_alone(draft_, terms_, start, sink);
    return draft_.finish();
  }

 private:
  WorkGroupBuilder& draft_;
  int terms_;
  int starts_;
};

/// The first tile's start is never read, so with only one tile any array will do.
AnyArray tile_starts(const AnyArray& tile_sums) {
  return count_of(tile_sums) > 1 ? exclusive_scan(tile_sums) : tile_sums;
}

AnyArray scan(const AnyArray& array, bool inclusive) {
  const std::string name = inclusive ? "inclusive_scan" : "exclusive_scan";
  const bool threaded = is_threaded(array, name);
  require_numbers(name, array);
  const Storage storage = promoted(array.element().storage);
  if (is_empty(array)) return cast(array, storage);
  if (is_tracked(array)) {
    const auto forwards = [inclusive](const AnyArray& each) { return scan(each, inclusive); };
    const auto flipped = [](const AnyArray& each) {
      return flattened(each).sliced(0, count_of(each) - 1, -1, -1);
    };
    return Rule::linear(
        forwards, [=](const AnyArray& each) { return flipped(forwards(flipped(each))); })(array);
  }
  const auto build = [&] {
    WorkGroupBuilder builder(name, threaded);
    const int output = builder.output(storage, builder.run_length());
    return TileScan(builder, storage).finish([&](Expr first, const Exprs& sums) {
      const auto begin = sums.begin() + (inclusive ? 1 : 0);
      builder.store_run(output, first, {begin, begin + builder.run_length()});
    });
  };
  const AnyArray terms = converted(array, storage);
  const AnyArray starts = count_of(terms) > kTile ? tile_starts(sum_tiles(terms)) : terms;
  return run_groups(built_kernel(fmt::format("{} {} {}", name, name_of(storage), threaded), build),
                    groups_for(count_of(terms), kTile), {terms, starts},
                    {{array.shape(), {storage}}})[0];
}

/// Scans the keep flags. A kept word goes to the front of the output, and each dropped word clears
/// one place at the back, so that every place is written exactly once.
Function write_compaction(bool threaded) {
  WorkGroupBuilder builder("compact", threaded);
  const TileScan scan(builder, Storage::Int32);
  const int words = builder.input(Storage::Int32, builder.run_length());
  const Expr blank = builder.take_number();
  const int output = builder.output(Storage::Int32);
  const Expr last = scan.length() - 1;
  return scan.finish([&](Expr first, const Exprs& sums) {
    const Exprs run = builder.load_run(words, first);
    for (int i = 0; i < builder.run_length(); ++i) {
      const Expr position = first + i;
      const Expr kept = sums[i] < sums[i + 1];
      builder.if_then(position <= last, [&] {
        builder.store(output, select(kept, sums[i], last - (position - sums[i])),
                      select(kept, run[i], blank));
      });
    }
  });
}

Compacted<> compact_flagged(const AnyArray& values, const AnyArray& flags, bool threaded) {
  if (is_empty(values)) return {flattened(values), sum(flags)};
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

Exprs flag(CellBuilder& builder, const Exprs& number) {
  return {select(equal(number[0], 0), builder.whole(0), 1)};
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
  const auto test = [&](CellBuilder& builder, const Exprs& element) {
    builder.function().math = function.math();
    return flag(builder, function(builder, element));
  };
  return compact_flagged(
      values, map_elements(values, "flag " + function.key(), {Storage::Int32}, test), threaded);
}

}  // namespace cellwise
