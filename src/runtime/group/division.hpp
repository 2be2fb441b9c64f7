#pragma once

// Decides which cells each member computes, and from which bytes. It looks only at what all
// processes know, so they come to the same answer.

#include <string>
#include <vector>

#include "runtime/group/exchange.hpp"
#include "runtime/group/shared_kernel.hpp"

namespace cellwise::runtime::group {

/// One launch of a member.
struct Piece {
  Rows rows;
  /// For each argument. Numbers and accumulators have neither a part nor a fetch.
  std::vector<Source> sources{};

  bool waits() const;
};

struct Share {
  /// Those of the results that the member will hold.
  Rows rows;
  /// A stencil has an interior, which waits for nothing, and up to two borders.
  std::vector<Piece> pieces{};
  /// Where only a region is computed, what those rows of each yielded result held before.
  std::vector<Source> earlier{};
};

class Division {
 public:
  /// `arguments` has the bound ones too. No written one is a view, and nor is any of `earlier`,
  /// which are the yielded results' targets if only a region is computed.
  Division(const Call& call, std::span<const Argument> arguments, std::span<const AnyArray> earlier,
           Members& members);

  SharedKernel& kernel() const { return kernel_; }
  const std::vector<Share>& shares() const { return shares_; }
  Exchange& exchange() { return exchange_; }
  CutArray cut(int argument) const {
    return {arguments_[argument].array(), kernel_.cut_axis(argument)};
  }
  /// What the piece's window must hold, counted as its source counts the rows.
  Reach window_reach(int argument, const Share& share, const Piece& piece) const;
  /// The axis of a yielded result that is the grid's split one.
  int axis_of_result(int result) const;

  /// Of a member that has rows.
  Source slices_of(int argument, int member) const;

  /// Call it after the exchange.
  void keep_copies() const;
  std::string explain() const;

 private:
  /// How an argument gets to the members.
  struct Supply {
    /// If not null, these have all that is needed.
    const Parts* resident = nullptr;
    /// The shares have most of it, so only the borders are fetched.
    bool by_halos = false;
    /// Otherwise each member fetches all that it needs, and keeps it.
    std::vector<int> fetches{};
  };

  ir::Parameter::Role role(int argument) const { return kernel_.cell().parameters[argument].role; }
  bool is_windowed(int argument) const;
  bool can_split() const;
  Rows computed(const Share& share) const;
  /// An own slice's window is the member's whole share, whichever cells are computed.
  Reach reach(int argument, const Share& share, Rows rows) const;
  bool serves_all(const Parts& parts, int argument, bool just_middles) const;
  Supply supply(int argument);
  int fetch(int member, int argument, const Reach& reach);
  Rows interior(int member) const;
  void add_piece(int member, Rows rows);
  void add_earlier(int member, int result, const AnyArray& array);

  const Call& call_;
  std::span<const Argument> arguments_;
  SharedKernel& kernel_;
  Exchange exchange_;
  std::vector<Share> shares_;
  std::vector<Supply> supplies_;
  bool is_split_ = true;
};

}  // namespace cellwise::runtime::group
