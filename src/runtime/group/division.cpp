#include "runtime/group/division.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "passes/compose/share_cell.hpp"
#include "runtime/variants.hpp"

namespace cellwise::runtime::group {
namespace {

using passes::kUncut;
using Role = ir::Parameter::Role;

Rows middle_of(Rows rows) {
  const std::int64_t middle = rows.begin + rows.count() / 2;
  return {middle, middle + 1};
}

std::vector<Share> deal(std::int64_t rows, int members, bool is_split) {
  std::vector<Share> shares(members);
  for (int member = 0; member < (is_split ? members : 1); ++member)
    shares[member].rows = share_of(rows, member, is_split ? members : 1);
  return shares;
}

}  // namespace

bool Piece::waits() const { return std::ranges::any_of(sources, &Source::is_fetched); }

Division::Division(const Call& call, std::span<const Argument> arguments,
                   std::span<const AnyArray> earlier, Members& members)
    : call_(call),
      arguments_(arguments),
      kernel_(SharedKernel::of(call)),
      exchange_(members),
      shares_(deal(kernel_.rows(), members.count(), true)),
      is_split_(can_split()) {
  if (!is_split_) shares_ = deal(kernel_.rows(), members.count(), false);
  for (int i = 0; i < std::ssize(arguments); ++i) supplies_.push_back(supply(i));

  for (int member = 0; member < members.count(); ++member) {
    const Rows rows = computed(shares_[member]);
    for (int i = 0; i < std::ssize(earlier); ++i) add_earlier(member, i, earlier[i]);
    if (rows.is_empty()) continue;
    const Rows inner = interior(member);
    for (const Rows each : {inner, Rows{rows.begin, inner.begin}, Rows{inner.end, rows.end}}) {
      if (!each.is_empty()) add_piece(member, each);
    }
  }
}

bool Division::is_windowed(int argument) const {
  return arguments_[argument].array() && !kernel_.cell().parameters[argument].is_accumulator();
}

// A strict sum is exact only as a whole. A library's kernel may place its slices in any way.
bool Division::can_split() const {
  return std::ranges::all_of(call_.variants().written(), [&](const WrittenParameter& each) {
    if (each.role != Role::Slice) return each.encoding != passes::Encoding::Digits;
    const CutArray slices = cut(each.index);
    const auto has_own_rows = [&](const Share& share) {
      if (share.rows.is_empty()) return true;
      const Reach reached = kernel_.reach(share.rows)[each.index];
      return reached.rows == share.rows && reached.lap == 0;
    };
    return slices.axis != kUncut && slices.array.shape()[slices.axis] == kernel_.rows() &&
           std::ranges::all_of(shares_, has_own_rows);
  });
}

Rows Division::computed(const Share& share) const {
  const std::optional<Region> region = call_.partial_region();
  if (!region) return share.rows;
  const std::int64_t first = region->offset[kernel_.axis()];
  return {std::max(share.rows.begin, first),
          std::min(share.rows.end, first + region->shape[kernel_.axis()])};
}

Reach Division::reach(int argument, const Share& share, Rows rows) const {
  const auto [array, axis] = cut(argument);
  if (axis == kUncut) return {};
  const Reach whole{{0, array.shape()[axis]}};
  if (role(argument) == Role::Slice) return is_split_ ? Reach{share.rows} : whole;
  const Reach reached = kernel_.reach(rows)[argument];
  // A view's window lies in one stretch of memory, which cannot wrap.
  return array.is_view() && reached.rows.end > whole.rows.end ? whole : reached;
}

// Only halos are fetched piece by piece. Rows that were fetched for the whole share may wrap round
// the array's end, and a piece's own reach would then look for them a lap too early.
Reach Division::window_reach(int argument, const Share& share, const Piece& piece) const {
  return reach(argument, share, supplies_[argument].by_halos ? piece.rows : computed(share));
}

int Division::axis_of_result(int result) const {
  const ir::Output& output = call_.variants().outputs()[result];
  const bool has_planes = output.count > 0 && output.is_planar && call_.grid().rank() > 0;
  return kernel_.axis() + (has_planes ? 1 : 0);
}

bool Division::serves_all(const Parts& parts, int argument, bool just_middles) const {
  if (parts.empty()) return false;
  for (int member = 0; const Share& share : shares_) {
    const Part& part = parts[member++];
    if (role(argument) == Role::Slice) {
      const Slab wanted = cut(argument).slab_for(reach(argument, share, share.rows));
      if (!share.rows.is_empty() && part.slab.in_blocks_of(wanted) != wanted) return false;
    } else if (const Rows rows = computed(share); !rows.is_empty()) {
      const Reach reached = reach(argument, share, just_middles ? middle_of(rows) : rows);
      if (!cut(argument).fits(part, reached)) return false;
    }
  }
  return true;
}

Division::Supply Division::supply(int argument) {
  if (!is_windowed(argument)) return {};
  const SplitBuffer& buffer = SplitBuffer::of(arguments_[argument].array());
  if (serves_all(buffer.shares, argument, false)) return {&buffer.shares};
  for (const Parts& copy : buffer.copies) {
    if (role(argument) == Role::Input && serves_all(copy, argument, false)) return {&copy};
  }
  // A launch that writes its arguments works on copies of them, so a member makes only one.
  if (call_.variants().written().empty() && serves_all(buffer.shares, argument, true))
    return {.by_halos = true};

  Supply supply;
  for (int member = 0; const Share& share : shares_) {
    const Rows rows = role(argument) == Role::Slice ? share.rows : computed(share);
    supply.fetches.push_back(
        rows.is_empty() ? -1 : fetch(member, argument, reach(argument, share, rows)));
    ++member;
  }
  return supply;
}

int Division::fetch(int member, int argument, const Reach& reach) {
  const Slab slab = cut(argument).slab_for(reach);
  const auto purpose = [this, argument, slab] {
    const std::string name = call_.program().describe_argument(argument);
    if (kernel_.cut_axis(argument) != kUncut)
      return fmt::format("a member needs {} bytes of {}", slab.bytes(), name);
    return fmt::format("a read of {} can go anywhere, so each member needs all its {} bytes", name,
                       slab.bytes());
  };
  return exchange_.add(
      {member, &SplitBuffer::of(arguments_[argument].array()).shares, slab, purpose});
}

Rows Division::interior(int member) const {
  const Share& share = shares_[member];
  const Rows rows = computed(share);
  const auto is_inside = [&](Rows some) {
    for (int i = 0; i < std::ssize(supplies_); ++i) {
      if (supplies_[i].by_halos &&
          !cut(i).fits(SplitBuffer::of(cut(i).array).shares[member], reach(i, share, some)))
        return false;
    }
    return true;
  };
  // Borders are thin, so their widths are found by doubling.
  const Rows middle = middle_of(rows);
  Rows inner = rows;
  for (std::int64_t width = 1; !is_inside({inner.begin, middle.end}); width *= 2)
    inner.begin = std::min(rows.begin + width, middle.begin);
  for (std::int64_t width = 1; !is_inside({middle.begin, inner.end}); width *= 2)
    inner.end = std::max(rows.end - width, middle.end);
  return inner;
}

void Division::add_piece(int member, Rows rows) {
  Share& share = shares_[member];
  Piece& piece = share.pieces.emplace_back(Piece{rows});
  for (int i = 0; i < std::ssize(supplies_); ++i) {
    Source& source = piece.sources.emplace_back();
    const Supply& supply = supplies_[i];
    if (supply.resident != nullptr) source.part = &(*supply.resident)[member];
    if (!supply.fetches.empty()) source.fetch = supply.fetches[member];
    if (!supply.by_halos) continue;
    const Part& own = SplitBuffer::of(cut(i).array).shares[member];
    const Reach reached = reach(i, share, rows);
    source = cut(i).fits(own, reached) ? Source{&own} : Source{.fetch = fetch(member, i, reached)};
  }
}

void Division::add_earlier(int member, int result, const AnyArray& array) {
  Share& share = shares_[member];
  if (share.rows.is_empty()) return;
  const Parts& parts = SplitBuffer::of(array).shares;
  const Slab slab =
      Slab::of_rows({array.shape(), array.element()}, axis_of_result(result), share.rows);
  if (!parts.empty() && parts[member].slab.in_blocks_of(slab) == slab)
    return share.earlier.push_back({&parts[member]});
  const auto purpose = [] { return "a member needs its share of the array given to into()"; };
  share.earlier.push_back({.fetch = exchange_.add({member, &parts, slab, purpose})});
}

Source Division::slices_of(int argument, int member) const {
  const Supply& supply = supplies_[argument];
  return supply.resident != nullptr ? Source{&(*supply.resident)[member]}
                                    : Source{.fetch = supply.fetches[member]};
}

void Division::keep_copies() const {
  for (int i = 0; i < std::ssize(supplies_); ++i) {
    if (supplies_[i].fetches.empty() || role(i) != Role::Input) continue;
    Parts copy;
    for (const int each : supplies_[i].fetches)
      copy.push_back(each >= 0 ? exchange_.part(each) : Part{});
    SplitBuffer::of(cut(i).array).keep(std::move(copy));
  }
}

std::string Division::explain() const {
  std::string text =
      is_split_
          ? fmt::format("The {} members share axis {} of the grid, with up to {} rows each.\n",
                        shares_.size(), kernel_.axis(), shares_[0].rows.count())
          : "The first member computes the whole grid, since the kernel's strict sums or its "
            "slices cannot be divided.\n";
  for (int i = 0; i < std::ssize(arguments_); ++i) {
    if (!arguments_[i].array()) continue;
    std::vector<int> fetches = supplies_[i].fetches;
    for (const Share& share : shares_) {
      for (const Piece& piece : share.pieces) {
        if (supplies_[i].by_halos) fetches.push_back(piece.sources[i].fetch);
      }
    }
    std::int64_t bytes = 0;
    for (const int each : fetches) bytes += each >= 0 ? bytes_moved(exchange_.fetches()[each]) : 0;

    const std::string how =
        !is_windowed(i)
            ? fmt::format("each member accumulates in {} bytes of its own, which are then joined",
                          Access::bytes(cut(i).array))
        : bytes == 0            ? "it is read where it lies"
        : supplies_[i].by_halos ? fmt::format("its halos move, {} bytes in all", bytes)
        : cut(i).axis == kUncut
            ? fmt::format(
                  "a read can go anywhere, so each member gets all of it, and {} bytes move", bytes)
            : fmt::format("it is split anew along axis {}, and {} bytes move", cut(i).axis, bytes);
    text += fmt::format("For {}, {}.\n", call_.program().describe_argument(i), how);
  }
  return text;
}

}  // namespace cellwise::runtime::group
