#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "ir/function.hpp"

namespace cellwise::passes {

using Table = std::vector<ir::Bits>;

struct KnownContents {
  /// Distinct.
  std::vector<Table> tables;
  /// For each GetAt of an array that is known in full there, which of the tables that is.
  std::map<ir::Value, int> reads;
};

/// Propagates constants through local arrays, and through loops that depend on nothing else.
/// For a cell function without Exit.
KnownContents find_known_contents(const ir::Function& cell);

}  // namespace cellwise::passes
