#pragma once

// Baseline targets, which a back end refines with what it learns from its machine. Unrefined, a
// shader target works on any driver: it has the minimum limits of its language, and the faults of
// every GPU driver that may run it.

#include "ir/target.hpp"

namespace cellwise::ir::targets {

constexpr Target interpreter() {
  return {.interprets = true, .has_64_bit_accesses = true, .has_64_bits = true};
}

/// A desktop processor with 256-bit vectors.
constexpr Target cpu() {
  return {.cores = 4,
          .vector_lanes = 8,
          .has_long_vectors = true,
          .core_cache_bytes = 1 << 20,
          .shared_cache_bytes = 32 << 20,
          .has_cache_hints = true,
          .has_masks = true,
          .has_narrow_accesses = true,
          .has_atomics = true,
          .has_64_bit_accesses = true,
          .has_64_bits = true,
          .fuses_multiply_add = true,
          .divides_exactly = true,
          .traps = true};
}

/// WebAssembly with 128-bit vectors, on a processor that it says nothing about.
constexpr Target wasm() {
  Target target = cpu();
  target.vector_lanes = 4;
  target.has_long_vectors = false;
  target.has_cache_hints = false;
  target.has_atomics = false;
  target.has_64_bit_accesses = false;
  target.has_64_bits = false;
  target.fuses_multiply_add = false;
  return target;
}

/// An NVIDIA GPU of this compute capability, such as 90 for 9.0. Its PTX means what it says.
constexpr Target cuda(int capability = 90) {
  const bool since_ampere = capability >= 80;
  const int tile_kilobytes = capability == 90 ? 227 : capability == 80 ? 163 : 99;
  return {.max_group_threads = 256,
          .thread_registers = 255,
          .subgroup_size = 32,
          .exchange_lanes = 32,
          .max_shared_bytes = 48 << 10,
          // Their addresses must fit beside the uniforms, in 4 kB.
          .max_buffers = 128,
          .has_masks = true,
          .has_narrow_accesses = true,
          .has_half_accesses = since_ampere,
          .has_atomics = true,
          .has_float_atomics = true,
          .has_64_bit_accesses = true,
          .has_quad_accesses = true,
          .has_untyped_arrays = true,
          .max_tile_bytes = since_ampere ? tile_kilobytes << 10 : 0,
          .has_64_bits = true,
          .fuses_multiply_add = true,
          .divides_exactly = true,
          .has_exact_extremes = true,
          .has_transcendentals = true,
          .faults = {.loses_integer_signs = true,
                     .confuses_unsigned_conversions = true,
                     .misjudges_clamps = true}};
}

constexpr Target webgpu() {
  // Mesa's software drivers give wrong values past 80 levels, and Chromium refuses a shader past
  // 63. This leaves room for those that the last passes and the driver add.
  constexpr int kSafeNesting = 32;
  return {.max_group_threads = 256,
          .subgroup_size = 32,
          .max_shared_bytes = 16384,
          .max_buffers = 8,
          .has_atomics = true,
          .has_quad_accesses = true,
          .has_transcendentals = true,
          .relaxes_floats = true,
          .max_nesting = kSafeNesting,
          // All that WGSL promises, and all that Safari allows.
          .max_variable_bytes = 8192,
          .checks_constants = true,
          .faults = {.loses_integer_signs = true, .confuses_unsigned_conversions = true}};
}

/// `faults`, with those that depend on the shader language taken from `language`.
constexpr DriverFaults in_language(DriverFaults faults, const DriverFaults& language) {
  faults.bounds_buffers_by_constants = language.bounds_buffers_by_constants;
  faults.rounds_index_offsets = language.rounds_index_offsets;
  faults.inverts_comparisons = language.inverts_comparisons;
  return faults;
}

constexpr Target gles31() {
  Target target = webgpu();
  target.max_group_threads = 128;
  target.max_variable_bytes = Target::kUnlimited;
  target.max_buffers = 4;
  target.faults = in_language(target.faults, {.bounds_buffers_by_constants = true,
                                              .rounds_index_offsets = true,
                                              .inverts_comparisons = true});
  return target;
}

constexpr Target gles30() {
  Target target = gles31();
  target.max_group_threads = 1;
  target.max_shared_bytes = 0;
  target.max_buffers = 16;
  target.has_atomics = false;
  target.texel_words = 4;
  target.max_draw_outputs = 4;
  target.faults.bounds_buffers_by_constants = false;
  target.faults.rounds_index_offsets = false;
  target.faults.crashes_on_dead_loops = true;
  return target;
}

/// Its printer has a library of its own for arithmetic and narrow numbers, since the usual formulas
/// work on bits.
constexpr Target gles20() {
  Target target = gles30();
  target.max_buffers = 4;
  target.has_narrow_accesses = true;
  target.has_quad_accesses = false;
  target.texel_words = 1;
  target.max_draw_outputs = 1;
  target.only_floats = true;
  target.checks_constants = false;
  target.faults = {};
  return target;
}

/// What a back end knows of the driver behind a shader target.
enum class Driver : unsigned char { Unknown, Nvidia, MesaSoftware, OtherSoftware, OtherHardware };

/// One of the targets above, with only the faults that this driver has in that language.
constexpr Target on_driver(Target target, Driver driver) {
  if (driver == Driver::Unknown || driver == Driver::Nvidia) return target;
  const bool is_mesa = driver == Driver::MesaSoftware;
  target.faults = {.cuts_long_loops = is_mesa,
                   .pads_work_groups = is_mesa,
                   .inverts_comparisons = target.faults.inverts_comparisons && !is_mesa};
  target.emulates_threads = driver != Driver::OtherHardware;
  return target;
}

}  // namespace cellwise::ir::targets
