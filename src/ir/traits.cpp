#include "ir/traits.hpp"

#include <fmt/core.h>

namespace cellwise::ir {
namespace {

constexpr Traits if_so(bool holds, Traits traits) { return holds ? traits : 0; }

Traits traits_of_elementwise(const Function& function, const Inst& inst) {
  const Op op = inst.op;
  const Type data = function[inst.operands.back()].type;
  const bool is_library = is_transcendental(op) || op == Op::InverseSqrt || op == Op::Round ||
                          op == Op::Sign || op == Op::WrapToInt || op == Op::Fma ||
                          (op == Op::Rem && data.is_float());
  const bool may_trap = data.is_integer() && (is_division(op) || is_shift(op));
  const bool has_edge_cases = may_trap || op == Op::FloatToInt || op == Op::FloatToUint ||
                              (data.is_float() && (op == Op::Min || op == Op::Max));
  return if_so(is_library && !inst.is_relaxed(), trait::kLibraryMath) |
         if_so(has_edge_cases && !inst.is_relaxed(), trait::kEdgeCases) |
         if_so(may_trap && inst.relaxation() != Relaxation::Guarded, trait::kTraps) |
         if_so(data.lanes > 1, trait::kLanes);
}

Traits traits_of_access(const Function& function, const Inst& inst) {
  const Buffer& buffer = function.buffers[inst.buffer()];
  const bool may_be_masked = inst.op == Op::Load || inst.op == Op::Store;
  return trait::kAddresses | if_so(may_be_masked && mask_of(inst), trait::kMasks) |
         if_so(size_of(buffer.storage) < 4, trait::kNarrowAccesses) |
         if_so(buffer.is_of_work_group(), trait::kCooperation) |
         if_so(buffer.texel_relative, trait::kLooseTexels) |
         if_so(may_be_masked && inst.stride() != 0, trait::kLanes) |
         if_so(inst.op == Op::Atomic && function[inst.operands[1]].type.is_float(),
               trait::kFloatAtomics) |
         if_so(inst.op == Op::Atomic && (function[inst.operands[1]].type.lanes > 1 ||
                                         mask_of(inst) || function.owns_accumulators),
               trait::kUpdates);
}

Traits traits_of(const Function& function, const Inst& inst) {
  switch (inst.op) {
    case ANY_ELEMENTWISE: return traits_of_elementwise(function, inst);
    case ANY_MEMORY_ACCESS: return traits_of_access(function, inst);
    case ANY_VARIABLE_ACCESS: {
      const auto [type, length] = function.variables[inst.variable()];
      return if_so(type.lanes > 1, trait::kLanes) |
             if_so(length > 0 && !inst.get<attr::Variable>().in_range, trait::kUncheckedIndices);
    }
    case Op::Scope:
    case Op::Exit: return trait::kExits;
    case Op::BreakIf: return trait::kBreaks;
    case Op::Loop: return trait::kRunTimeLoops;
    case Op::For: return if_so(function[inst.operands[0]].op != Op::Constant, trait::kRunTimeLoops);
    case Op::Read:
    case Op::ReadBack:
    case Op::Write: return trait::kReads;
    case Op::Coordinate:
    case Op::Extent: return trait::kUnfolded;
    case Op::Cells: return trait::kBlocks;
    case ANY_COOPERATION:
    case Op::Combine: return trait::kCooperation;
    case Op::Misguessed: return trait::kSpeculation;
    case ANY_LEAF:
    case ANY_LANE_OPERATION:
    case Op::CopyIndex:
    case Op::If:
    case Op::Fault:
    case Op::Call:
    case Op::Yield: break;
  }
  return 0;
}

}  // namespace

Traits traits_of(const Function& function) {
  Traits found = if_so(function.scheduled, trait::kScheduled) |
                 if_so(function.confined_to_floats, trait::kConfined);
  int versions = 0;
  walk(function, [&](Value, const Inst& inst) {
    found |= traits_of(function, inst) | if_so(inst.type == kNumber, trait::kNumbers) |
             if_so(inst.type.scalar == Scalar::Float64, trait::kDoubles) |
             if_so(inst.type.scalar == Scalar::Int64, trait::kLongs);
    versions += inst.op == Op::Cells ? 1 : inst.op == Op::Misguessed ? -1 : 0;
  });
  return found | if_so(versions > 1, trait::kVersions);
}

void require_form(const Function& function, Form needed, std::string_view user) {
  const Traits found = traits_of(function);
  if (needed.admits(found)) return;
  throw MalformedError(
      fmt::format("{} cannot take '{}', which {}", user, function.name, needed.objection(found)));
}

std::string_view wide_feature_of(const Function& cell) {
  if (cell.writes_parameters()) return "an accumulator or an own slice";
  if (std::ranges::any_of(cell.outputs, &Output::count)) return "an axis of results in each cell";
  if (std::ranges::any_of(cell.parameters, &Parameter::is_view)) return "a view or an empty array";
  return {};
}

}  // namespace cellwise::ir
