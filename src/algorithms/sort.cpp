// A radix sort, least significant digit first. For each digit, every work group counts its keys. A
// scan of the counts, ordered by digit and then by work group, gives each work group's offsets in
// the output. The work groups then move their keys there.

#include <limits>
#include <optional>

#include "algorithms/launch.hpp"

namespace cellwise::algorithms {
namespace {

using namespace ir;

constexpr int kEach = kTile / kThreads;
constexpr int kSignBit = std::numeric_limits<std::int32_t>::min();

/// What the programs are specialised for.
struct Radix {
  Storage keys = Storage::Float32;
  Order order = Order::Ascending;
  bool threaded = false;
  /// Of a digit.
  int bits = 8;

  int digits() const { return 1 << bits; }
  int share() const { return threaded ? kTile : 1 << 16; }
};

enum class Moved : std::uint8_t { Keys, Values, Both };

/// Writes the two programs of a sorting pass, which count and move. The first two arguments of each
/// are the keys' bits and the position of the digit.
class PassWriter : private WorkGroupBuilder {
 public:
  PassWriter(std::string name, const Radix& radix)
      : WorkGroupBuilder(std::move(name), radix.threaded),
        radix_(radix),
        keys_(input(Storage::Int32, run_length())),
        shift_(take_number()) {}

  Function write_count() {
    const int counts = output(Storage::Int32);
    threaded() ? count_cooperatively(counts) : count_alone(counts);
    return finish();
  }

  /// Also takes the scanned counts, and the values if it moves them.
  Function write_move(Moved moved) {
    const int starts = input(Storage::Int32);
    std::vector<Column> columns;
    if (moved != Moved::Values) columns.push_back({keys_, output(Storage::Int32)});
    if (moved != Moved::Keys) {
      columns.push_back({input(Storage::Int32, run_length()), output(Storage::Int32)});
    }
    threaded() ? move_cooperatively(starts, columns) : move_alone(starts, columns);
    return finish();
  }

 private:
  struct Column {
    int from;
    std::optional<int> to;
  };

  /// Maps the key to an unsigned number with the same order, and extracts the digit from that.
  Expr digit_of(Expr key) {
    Expr rank = radix_.keys == Storage::Uint32 ? key : key ^ kSignBit;
    if (radix_.keys == Storage::Float32) {
      constexpr int kInfinityBits = 0x7F800000;
      const Expr magnitude = key & ~kSignBit;
      const Expr sign = key >> 31;
      rank = select(magnitude > kInfinityBits, whole(-1), ((magnitude ^ sign) - sign) ^ kSignBit);
    }
    if (radix_.order == Order::Descending) rank = ~rank;
    return rank.in_domain(Op::UShr, shift_) & (radix_.digits() - 1);
  }

  Expr count_position(Value digit) { return expr(digit) * groups() + group(); }

  void count_alone(int counts) {
    const int table = variable(kInt32, radix_.digits());
    for_share(keys_, whole(radix_.share()), [&](Expr, const Exprs& keys) {
      for (const Expr key : keys) {
        const Expr digit = digit_of(key);
        set_at(table, digit, expr(get_at(table, digit)) + 1);
      }
    });
    repeat(integer(radix_.digits()),
           [&](Value digit) { store(counts, count_position(digit), get_at(table, digit)); });
  }

  void move_alone(int starts, const std::vector<Column>& columns) {
    const int next = variable(kInt32, radix_.digits());
    repeat(integer(radix_.digits()),
           [&](Value digit) { set_at(next, digit, at(starts, count_position(digit))); });
    for_share(keys_, whole(radix_.share()), [&](Expr first, const Exprs& keys) {
      Exprs places;
      for (const Expr key : keys) {
        const Expr digit = digit_of(key);
        set_at(next, digit, places.emplace_back(expr(get_at(next, digit))) + 1);
      }
      for (const auto [from, to] : columns) {
        for (int i = 0; i < std::ssize(keys); ++i) store(*to, places[i], at(from, first + i));
      }
    });
  }

  /// How many keys there are from the start of this work group's tile.
  Expr present() { return length(keys_) - group() * kTile; }

  /// Each digit has a counter in every bank of shared memory, which avoids bank conflicts.
  void count_cooperatively(int counts) {
    constexpr int kBanks = 32;
    const int table = shared(radix_.digits() * kBanks);
    for (int i = 0; i < radix_.digits() * kBanks; i += kThreads) {
      store(table, thread() + i, whole(0));
    }
    const auto within_tile = [&](int i) {
      return (thread() + i / kQuad * kThreads) * kQuad + i % kQuad;
    };
    Exprs keys;
    for (int i = 0; i < kEach; i += kQuad) {
      for (const Expr key : load_run(keys_, group() * kTile + within_tile(i))) keys.push_back(key);
    }
    barrier();
    for (int i = 0; i < kEach; ++i) {
      atomic(table, Op::Add, digit_of(keys[i]) * kBanks + (thread() & (kBanks - 1)),
             select(within_tile(i) < present(), whole(1), 0));
    }
    barrier();
    if_then(thread() < radix_.digits(), [&] {
      Expr total = whole(0);
      for (int i = 0; i < kBanks; ++i) {
        total = total + at(table, thread() * kBanks + ((thread() + i) & (kBanks - 1)));
      }
      store(counts, count_position(thread()), total);
    });
  }

  /// Loads this thread's run of the tile.
  Exprs load_own(int column) {
    Exprs words;
    for (int i = 0; i < kEach; i += kQuad) {
      for (const Expr word : load_run(column, group() * kTile + thread() * kEach + i)) {
        words.push_back(word);
      }
    }
    return words;
  }

  /// Returns the rank of each of this thread's keys within the tile. For each digit, one thread
  /// also writes to `shifts` the offset from those ranks to positions in the output.
  ///
  /// Every thread counts its own keys, and the counters are scanned by digit and then by thread.
  /// Two counters share a word: one for a digit in the lower half, and one for a digit in the upper
  /// half.
  Exprs rank_in_tile(const Exprs& keys, int starts, int shifts) {
    const int rows = radix_.digits() / 2;
    const int counters = shared_for_scan(rows, Storage::Int32);
    const int lower_total = shared(1);
    const auto counter = [&](Expr digit, Expr owner) {
      return (digit & (rows - 1)) * (kThreads * 33 / 32) + spread(owner);
    };
    const auto field = [&](Expr digit) { return (digit & rows) * 16 / rows; };
    const auto count_in = [&](Expr word, Expr digit) { return (word >> field(digit)) & 0xFFFF; };

    for (int row = 0; row < rows; ++row) store(counters, counter(whole(row), thread()), whole(0));
    Exprs digits;
    Exprs ranks;
    for (int i = 0; i < kEach; ++i) {
      // Keys past the end take the last digit, and so stay past the end.
      const Expr digit = digits.emplace_back(
          select(thread() * kEach + i < present(), digit_of(keys[i]), radix_.digits() - 1));
      const Expr word = at(counters, counter(digit, thread()));
      store(counters, counter(digit, thread()), word + (whole(1) << field(digit)));
      ranks.push_back(count_in(word, digit));
    }

    const Expr last_row = counter(whole(rows - 1), thread());
    const Expr last_count = at(counters, last_row);
    scan_shared(counters, rows, whole(0));
    if_then(equal(thread(), kThreads - 1),
            [&] { store(lower_total, whole(0), (at(counters, last_row) + last_count) << 16); });
    barrier();
    const Expr carry = at(lower_total, whole(0));
    const auto keys_before = [&](Expr digit, Expr owner) {
      return count_in(at(counters, counter(digit, owner)) + carry, digit);
    };
    for (int i = 0; i < kEach; ++i) ranks[i] = ranks[i] + keys_before(digits[i], thread());
    if_then(thread() < radix_.digits(), [&] {
      store(shifts, thread(),
            at(starts, count_position(thread())) - keys_before(thread(), whole(0)));
    });
    return ranks;
  }

  /// The tile is sorted in shared memory first, so that successive threads write successive words.
  void move_cooperatively(int starts, std::vector<Column> columns) {
    // The sorted keys say where the values go, even if they are not stored themselves.
    if (columns[0].from != keys_) columns.insert(columns.begin(), {keys_, std::nullopt});
    const int shifts = shared(radix_.digits());
    const int sorted = shared(kTile);
    const Exprs ranks = rank_in_tile(load_own(keys_), starts, shifts);
    Exprs places;
    for (const auto [from, to] : columns) {
      const Exprs words = load_own(from);
      if (from != keys_) barrier();
      for (int i = 0; i < kEach; ++i) store(sorted, ranks[i], words[i]);
      barrier();
      for (int i = 0; i < kEach; ++i) {
        const Expr rank = thread() + i * kThreads;
        const Expr word = at(sorted, rank);
        if (from == keys_) places.push_back(at(shifts, digit_of(word)) + rank);
        if (!to) continue;
        open(Op::If, {rank < present()});
        store(*to, places[i], word);
        close();
      }
    }
  }

  const Radix& radix_;
  int keys_;
  Expr shift_;
};

/// Sorts the keys' bits, and with them the words of `values` unless that is empty.
Arrays sort_words(const AnyArray& keys, const AnyArray& values, const Radix& radix) {
  if (is_empty(keys)) return {keys, values};
  const std::string key =
      fmt::format("{} {} {}", name_of(radix.keys), static_cast<int>(radix.order), radix.bits);
  const AnyKernel count = built_kernel(
      "count digits " + key, [&] { return PassWriter("count digits", radix).write_count(); });
  const int groups = groups_for(count_of(keys), radix.share());
  const auto move = [&](Moved moved, const std::vector<Argument>& arguments) {
    const AnyKernel program =
        built_kernel(fmt::format("move keys {} {}", key, static_cast<int>(moved)),
                     [&] { return PassWriter("move keys", radix).write_move(moved); });
    return run_groups(
        program, groups, arguments,
        std::vector(moved == Moved::Both ? 2 : 1, Layout{keys.shape(), {Storage::Int32}}));
  };
  // Moving both at once binds five buffers, and OpenGL ES 3.1 promises four.
  const bool moves_both = !radix.threaded || target_of(keys).max_buffers >= 5;

  Arrays columns{converted(keys, radix.keys)};
  if (values) columns.push_back(values);
  // The upper digits of a narrow unsigned key are all zero, so they need no pass.
  const Storage stored = keys.element().storage;
  const int key_bits = is_unsigned(stored) ? 8 * static_cast<int>(size_of(stored)) : 32;
  for (int shift = 0; shift < key_bits; shift += radix.bits) {
    const AnyArray unsorted = columns[0];
    const AnyArray starts = exclusive_scan(run_groups(
        count, groups, {unsorted, shift}, {{groups * radix.digits(), {Storage::Int32}}})[0]);
    if (values && moves_both) {
      columns = move(Moved::Both, {unsorted, shift, starts, columns[1]});
      continue;
    }
    columns[0] = move(Moved::Keys, {unsorted, shift, starts})[0];
    if (values) columns[1] = move(Moved::Values, {unsorted, shift, starts, columns[1]})[0];
  }
  return columns;
}

Radix radix_for(std::string_view algorithm, const AnyArray& keys, Order order) {
  const bool threaded = is_threaded(keys, algorithm);
  require_numbers(algorithm, keys);
  if (keys.rank() != 1) refuse(algorithm, "one axis", keys);
  // Each thread of a GPU needs a counter for every digit in shared memory.
  const int bits = !threaded ? 8 : target_of(keys).max_shared_bytes >= 32 << 10 ? 6 : 4;
  return {promoted(keys.element().storage), order, threaded, bits};
}

bool is_long(const AnyArray& keys) { return size_of(keys.element().storage) == 8; }

/// The upper or lower half of each key of 64 bits, as words that sort as the keys do.
AnyArray half_of_keys(const AnyArray& keys, int shift) {
  constexpr std::int64_t kSignBit = std::numeric_limits<std::int64_t>::min();
  const Storage storage = keys.element().storage;
  const auto formula = [&](CellBuilder&, const Exprs& key) -> Exprs {
    Expr word = key[0];
    if (is_float(storage)) {
      const Expr bits = word.apply(Op::Bitcast);
      const Expr size = bits & ~kSignBit;
      word = select(word.apply(Op::IsNan), size.like(~kSignBit), select(bits < 0, -size, size));
    }
    return {((is_unsigned(storage) ? word : word ^ kSignBit) >> shift).apply(Op::Narrow)};
  };
  return map_elements(keys, fmt::format("key {}", shift), {Storage::Uint32}, formula);
}

/// The sort is stable, so the upper halves keep the order that the lower ones have given.
AnyArray order_of_long_keys(const AnyArray& keys, Radix radix) {
  radix.keys = Storage::Uint32;
  const AnyArray order = sort_words(half_of_keys(keys, 0), positions(keys), radix)[1];
  return sort_words(half_of_keys(gathered(keys, order), 32), order, radix)[1];
}

AnyArray as_keys(const AnyArray& words, const AnyArray& keys) {
  const Storage storage = keys.element().storage;
  return converted(viewed(words, keys.shape(), {promoted(storage)}), storage);
}

}  // namespace
}  // namespace cellwise::algorithms

namespace cellwise {

using namespace algorithms;

AnyArray sort(const AnyArray& keys, Order order) {
  const Radix radix = radix_for("sort", keys, order);
  if (is_long(keys) || is_tracked(keys)) return gathered(keys, argsort(keys, order));
  return as_keys(sort_words(keys, {}, radix)[0], keys);
}

Sorted<> sort(const AnyArray& keys, const AnyArray& values, Order order) {
  const Radix radix = radix_for("sort", keys, order);
  require_alike("sort", keys, values);
  if (is_long(keys) || is_tracked(keys)) {
    const AnyArray places = argsort(keys, order);
    return {gathered(keys, places), gathered(values, places)};
  }
  const Payload payload(values);
  const Arrays sorted = sort_words(keys, payload.words(), radix);
  return {as_keys(sorted[0], keys), payload.unpack(sorted[1])};
}

Array<std::int32_t> argsort(const AnyArray& keys, Order order) {
  const Radix radix = radix_for("argsort", keys, order);
  const AnyArray plain = stop_gradient(keys);
  return is_long(keys) ? order_of_long_keys(plain, radix)
                       : sort_words(plain, positions(keys), radix)[1];
}

}  // namespace cellwise
