#include "runtime/group/group_call.hpp"

#include <fmt/core.h>

#include <utility>

#include "runtime/access.hpp"

namespace cellwise::runtime::group {

mpi::Step step_of(const Call& call, std::uint64_t fingerprint) {
  for (int slot = 0; const std::int32_t word : call.uniforms()) {
    if (slot != ir::slot::kSeed && slot != ir::slot::kSeed + 1) mix(fingerprint, word);
    ++slot;
  }
  return {fingerprint, [&call] {
            return fmt::format("calls kernel '{}' over {}", call.program().name(),
                               to_string(call.grid()));
          }};
}

std::vector<Argument> all_arguments(const Call& call) {
  std::vector<Argument> all(call.arguments().begin(), call.arguments().end());
  all.insert(all.end(), call.bound_arguments().begin(), call.bound_arguments().end());
  // An array of one number can stand for that number, and then counts as one axis.
  for (int i = 0; Argument & each : all) {
    const AnyArray& array = each.array();
    if (array && array.rank() != call.passed_rank(i))
      each = array.reshaped(1, array.element().components);
    ++i;
  }
  return all;
}

void collect_faults(std::span<const AnyArray> arrays, Faults& faults) {
  for (const AnyArray& each : arrays)
    faults.inherit(std::exchange(Access::memory(each)->faults, {}));
}

}  // namespace cellwise::runtime::group
