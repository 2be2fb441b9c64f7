#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "ir/function.hpp"

namespace cellwise::passes {

using Table = std::vector<ir::Bits>;

struct KnownContents {
  /// The tables, without duplicates.
  std::vector<Table> tables;
  /// Maps each GetAt of a fully known array to its table.
  std::map<ir::Value, int> reads;
};

/// Propagates constants through local arrays, and through loops that depend on nothing else.
/// For a cell function without Exit.
KnownContents find_known_contents(const ir::Function& cell);

}  // namespace cellwise::passes
