#pragma once

// What the passes know about the machine that will run a program: its abilities, its numbers, and
// the faults of its driver. They never ask what kind of machine it is.

#include <limits>

namespace cellwise::ir {

/// Faults of drivers. Each is set only where a driver that has it may run the code.
struct DriverFaults {
  /// Mesa's software drivers silently end a shader's loops after 65,535 iterations in all.
  bool cuts_long_loops = false;
  /// They also pad a work group with dummy threads that load nothing, and whose loops may never
  /// end.
  bool pads_work_groups = false;
  /// WGSL clears every local array, and lavapipe compiles that in a time that grows with the square
  /// of its length.
  bool stalls_on_long_arrays = false;

  /// NVIDIA's compiler crashes on some loops that read a texture to no effect.
  bool crashes_on_dead_loops = false;
  /// It loses the sign of some integers in `abs`, `min`, `max` and loops; see hide_signs.hpp.
  bool loses_integer_signs = false;
  /// It takes `float(x)` and `float(uint(x))` to be the same value. Its assembler does so where `x`
  /// is a signed field of a word.
  bool confuses_unsigned_conversions = false;
  /// In GLSL, it takes a buffer to end at its greatest constant index, and refuses the shader if
  /// unrolling a loop then yields a greater one.
  bool bounds_buffers_by_constants = false;
  /// In GLSL, it rounds the constant term of a buffer's index to a float.
  bool rounds_index_offsets = false;
  /// In GLSL, it takes `!(a < b)` to be `a >= b`, which is wrong for a NaN. The language allows
  /// that, so any other GPU's driver may do the same.
  bool inverts_comparisons = false;

  /// For ARM64, LLVM takes `x < c ? x : c` to be a minimum, which is wrong for -0 and for a
  /// signalling NaN.
  bool mistakes_selections = false;
  /// For AVX without AVX-512, LLVM may load a whole register whose lanes it knows to be masked off.
  bool ignores_known_masks = false;
  /// NVIDIA's assembler can compare a clamped integer wrongly; see hide_zero_bounds.hpp.
  bool misjudges_clamps = false;

  friend bool operator==(const DriverFaults&, const DriverFaults&) = default;
};

/// No page has such a target, so its compiler can be smaller by the passes that only those need.
#ifdef CELLWISE_IN_PAGE
inline constexpr bool kMayBeCuda = false;
#else
inline constexpr bool kMayBeCuda = true;
#endif

struct Target {
  static constexpr int kUnlimited = std::numeric_limits<int>::max();

  /// It runs a cell function as it is, one cell at a time, and needs no pass.
  bool interprets = false;

  // Parallelism.
  int cores = 1;
  /// How many 32-bit numbers fit in a vector register. It is 1 unless the code uses explicit
  /// vectors.
  int vector_lanes = 1;
  int vector_registers = 16;
  /// The code may use vectors longer than a register, since the next compiler splits them.
  bool has_long_vectors = false;
  int max_group_threads = 1;
  /// How many registers a thread can count on.
  int thread_registers = 168;
  /// How many threads run in lockstep.
  int subgroup_size = 1;
  /// How many neighbouring threads can exchange values without shared memory.
  int exchange_lanes = 1;
  /// Threads are imitated on a CPU, where large unrolled tiles only cost compile time.
  bool emulates_threads = false;

  // Memory.
  int cache_line_bytes = 64;
  /// The largest cache that is private to a core, and the cache that the cores share. They are 0 if
  /// code cannot influence what is cached.
  int core_cache_bytes = 0;
  int shared_cache_bytes = 0;
  /// There are prefetches, and stores that bypass the cache.
  bool has_cache_hints = false;
  /// The memory that the threads of a work group share.
  int max_shared_bytes = 0;
  /// What one program may bind: inputs, outputs and, unless it draws, the fault record.
  int max_buffers = kUnlimited;
  /// Loads and stores can be masked, and can address single bytes.
  bool has_masks = false;
  bool has_narrow_accesses = false;
  /// A masked vector of numbers with fewer bytes than this takes a branch for each lane.
  int least_masked_bytes = 1;
  /// They convert floats of 16 bits.
  bool has_half_accesses = false;
  /// Threads or cores can update one word at the same time, and can add floats in that way.
  bool has_atomics = false;
  bool has_float_atomics = false;
  /// Addresses, and the numbers that an atomic updates, may have 64 bits.
  bool has_64_bit_accesses = false;
  /// One thread can load or store four aligned words at once.
  bool has_quad_accesses = false;
  /// It can do so for any 4, 8 or 16 aligned bytes, however else it accesses the array.
  bool has_untyped_arrays = false;
  /// The shared memory for a work group's tiles. It is 0 without matrix units.
  int max_tile_bytes = 0;

  // Targets that draw. Each thread writes one texel of each output, and nothing else.
  int texel_words = 0;
  /// How many outputs one draw may write, including its fault marks.
  int max_draw_outputs = 1;

  // Arithmetic.
  /// It computes with float64 and with 64-bit integers.
  bool has_64_bits = false;
  bool fuses_multiply_add = false;
  /// Float division and square roots are rounded correctly.
  bool divides_exactly = false;
  /// A minimum or maximum of floats that minds NaNs and signed zeros costs no more than another.
  bool has_exact_extremes = false;
  /// An instruction gives 1 / sqrt(x) to 14 bits, for subnormal numbers too.
  bool estimates_inverse_sqrt = false;
  /// Instructions approximate 2^x, log2 x, sin x, cos x and 1 / sqrt(x), as a GPU's do.
  bool has_transcendentals = false;
  /// The driver's compiler may apply identities of real numbers, and assume that there is no NaN.
  bool relaxes_floats = false;
  /// Dividing by zero stops the program, even in a lane that is masked off.
  bool traps = false;
  /// There are no integers, and no loops of run-time length; see passes/fragment/only_floats.hpp.
  bool only_floats = false;

  // The driver's compiler.
  /// How many branches and loops may stand inside each other.
  int max_nesting = kUnlimited;
  /// What the variables of a function may add up to, loop counters included.
  int max_variable_bytes = kUnlimited;
  /// It refuses a constant expression that overflows, divides by zero or leaves an array, even in
  /// code that never runs.
  bool checks_constants = false;
  DriverFaults faults;

  bool has_vectors() const { return vector_lanes > 1; }
  bool has_threads() const { return max_group_threads > 1; }
  bool has_matrix_units() const { return kMayBeCuda && max_tile_bytes > 0; }
  bool draws() const { return texel_words > 0; }

  friend bool operator==(const Target&, const Target&) = default;
};

}  // namespace cellwise::ir
