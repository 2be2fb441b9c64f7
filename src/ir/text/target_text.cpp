#include "ir/text/target_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <type_traits>
#include <vector>

#include "ir/targets.hpp"

namespace cellwise::ir {
namespace {

constexpr std::array<std::string_view, 8> kTargetNames{"interpreter", "cpu",    "wasm",   "cuda",
                                                       "webgpu",      "gles31", "gles30", "gles20"};
constexpr std::array kNamedTargets{targets::interpreter(), targets::cpu(),    targets::wasm(),
                                   targets::cuda(),        targets::webgpu(), targets::gles31(),
                                   targets::gles30(),      targets::gles20()};

// The structured bindings fail to compile when a field is added to a target and not here.
#define VISIT_FIELDS(record, ...)                  \
  {                                                \
    auto& [__VA_ARGS__] = record;                  \
    visit_named(#__VA_ARGS__, visit, __VA_ARGS__); \
  }

template <typename Visit>
void visit_named(std::string_view names, const Visit& visit, auto&... fields);

template <typename Visit>
void visit_field(std::string_view /*name*/, const Visit& visit, DriverFaults& faults) {
  VISIT_FIELDS(faults, cuts_long_loops, pads_work_groups, stalls_on_long_arrays,
               crashes_on_dead_loops, loses_integer_signs, confuses_unsigned_conversions,
               bounds_buffers_by_constants, rounds_index_offsets, inverts_comparisons,
               mistakes_selections, ignores_known_masks, misjudges_clamps)
}

template <typename Visit>
void visit_field(std::string_view name, const Visit& visit, std::integral auto& field) {
  visit(name, field);
}

/// `names` has commas between them.
template <typename Visit>
void visit_named(std::string_view names, const Visit& visit, auto&... fields) {
  const auto next_name = [&] {
    const std::string_view name = names.substr(0, names.find(','));
    names.remove_prefix(std::min(name.size() + 2, names.size()));
    return name;
  };
  (visit_field(next_name(), visit, fields), ...);
}

/// Calls `visit(name, field)` for each int and bool.
void for_each_field(Target& target, const auto& visit){
    VISIT_FIELDS(target, interprets, cores, vector_lanes, vector_registers, has_long_vectors,
                 max_group_threads, thread_registers, subgroup_size, exchange_lanes,
                 emulates_threads, cache_line_bytes, core_cache_bytes, shared_cache_bytes,
                 has_cache_hints, max_shared_bytes, max_buffers, has_masks, has_narrow_accesses,
                 least_masked_bytes, has_half_accesses, has_atomics, has_float_atomics,
                 has_64_bit_accesses, has_quad_accesses, has_untyped_arrays, max_tile_bytes,
                 texel_words, max_draw_outputs, has_64_bits, fuses_multiply_add, divides_exactly,
                 has_exact_extremes, estimates_inverse_sqrt, has_transcendentals, relaxes_floats,
                 traps, only_floats, max_nesting, max_variable_bytes, checks_constants, faults)}
#undef VISIT_FIELDS

std::vector<std::string> fields_of(Target target) {
  std::vector<std::string> fields;
  for_each_field(target, [&](std::string_view name, auto value) {
    fields.push_back(fmt::format(" {}={}", name, value));
  });
  return fields;
}

}  // namespace

std::string print(const Target& target) {
  const std::vector<std::string> own = fields_of(target);
  std::string shortest;
  for (std::size_t i = 0; i < kNamedTargets.size(); ++i) {
    const std::vector<std::string> named = fields_of(kNamedTargets[i]);
    std::string text(kTargetNames[i]);
    for (std::size_t field = 0; field < own.size(); ++field) {
      if (own[field] != named[field]) text += own[field];
    }
    if (shortest.empty() || text.size() < shortest.size()) shortest = text;
  }
  return shortest;
}

Target parse_target(text::Scanner& scanner) {
  Target target = kNamedTargets[scanner.take_choice(
      kTargetNames, "interpreter, cpu, wasm, cuda, webgpu, gles31, gles30 or gles20")];
  while (!scanner.at_line_end()) {
    const std::string_view wanted = scanner.take();
    bool is_known = false;
    for_each_field(target, [&]<typename Field>(std::string_view name, Field& field) {
      if (name != wanted) return;
      is_known = true;
      scanner.expect("=");
      constexpr std::array<std::string_view, 2> kTruths{"false", "true"};
      field = static_cast<Field>(std::is_same_v<Field, bool>
                                     ? scanner.take_choice(kTruths, "true or false")
                                     : scanner.take_integer({.low = 0}));
    });
    if (!is_known) scanner.fail(fmt::format("a target has no field '{}'", wanted));
  }
  for (const int size : {target.vector_lanes, target.subgroup_size, target.exchange_lanes,
                         target.cache_line_bytes / 4}) {
    if (!std::has_single_bit(static_cast<unsigned>(size)) || size > 256) {
      scanner.fail("vectors, subgroups and cache lines must hold a power of two words, up to 256");
    }
  }
  if (std::min({target.cores, target.max_group_threads, target.vector_registers}) < 1 ||
      target.max_nesting < 4 || target.texel_words > 4) {
    scanner.fail(
        "a target needs a core, a thread, a register and 4 levels of nesting, and a texel "
        "has at most 4 words");
  }
  return target;
}

}  // namespace cellwise::ir
