#pragma once

#include <map>
#include <vector>

#include "ir/function.hpp"

namespace cellwise::passes {

/// Loads, or stores, that differ only by a constant in their address. They stand in one block, and
/// nothing between them makes their order matter.
struct Neighbours {
  /// Empty where the addresses are constants.
  ir::Value base;
  /// Keyed by the constant offset from `base`.
  std::multimap<int, ir::Value> accesses;
};

/// Every Load and Store with one address is in just one of these.
std::vector<Neighbours> find_neighbours(const ir::Function& program);

/// Those of a set of neighbours that fall in one window of `width` addresses from `base + offset`.
struct Window {
  ir::Value base;
  int offset = 0;
  /// By their position in the window.
  std::multimap<int, ir::Value> accesses;

  /// Whether each address is accessed just once.
  bool is_full(int width) const;
  /// The access that the program makes first, and that which it makes last.
  ir::Value first() const;
  ir::Value last() const;
};

/// Windows begin on multiples of their width, or else at the first address that none covers yet.
std::vector<Window> split_into_windows(const Neighbours& neighbours, int width, bool aligned);

}  // namespace cellwise::passes
