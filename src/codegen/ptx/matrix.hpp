#pragma once

// The operations of ir/matrix_unit.hpp. Capability 9.0 has instructions for a whole team, and on
// the others each warp multiplies its own 16 rows.

#include "codegen/ptx/writer.hpp"

namespace cellwise::codegen::ptx {

inline constexpr int kTeamCapability = 90;

struct TileProduct {
  ir::attr::Product form;
  Storage storage = Storage::BFloat16;
  const Registers& sums;
  /// The left factor's fragment, or null.
  const Registers* fragment = nullptr;
  /// Addresses in shared memory.
  Register left;
  Register right;
};

void write_product(Writer& out, const TileProduct& product);
void await_products(Writer& out, int pending);
void await_stores(Writer& out, int pending);

}  // namespace cellwise::codegen::ptx
