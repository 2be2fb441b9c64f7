#pragma once

#include <vector>

#include "ir/function.hpp"

namespace cellwise::passes {

/// A longer local array would not fit in registers.
inline constexpr int kMaxRegisterArray = 64;
/// An array of this length is never worse off in registers, however it is indexed.
inline constexpr int kShortArray = 9;

inline bool is_element_access(ir::Op op) { return op == ir::Op::GetAt || op == ir::Op::SetAt; }

/// For each variable, whether it is a local array that gets more than constants at constant
/// indices. The others are tables.
std::vector<bool> find_working_arrays(const ir::Function& function);

}  // namespace cellwise::passes
