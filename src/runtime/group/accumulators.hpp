#pragma once

// Each member accumulates in a whole array of its own. Those are the rows of one array of the
// group, so an ordinary call joins them, and each member fetches just the columns of its share.

#include "runtime/group/split_buffer.hpp"
#include "runtime/variants.hpp"

namespace cellwise::runtime::group {

/// An array like `given` on a member, which changes nothing when it is joined.
AnyArray blank_accumulator(const AnyArray& given, ir::Parameter::Role role, const Device& member);

/// `rows` has the shape [members that took part, numbers of `given`].
AnyArray join_accumulators(const AnyArray& given, const AnyArray& rows,
                           const WrittenParameter& parameter);

}  // namespace cellwise::runtime::group
