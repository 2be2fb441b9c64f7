#pragma once

#include <cstdint>

namespace cellwise::ir {

/// What the passes need to know about the machine that will run a program.
struct Target {
  enum class Kind : std::uint8_t { Interpreter, Cpu, ComputeShader, FragmentShader };

  Kind kind = Kind::Interpreter;

  // The CPU.
  int vector_lanes = 1;  ///< Floats in one register.
  int vector_registers = 16;
  int cores = 1;
  bool fuses_multiply_add = false;

  // Shaders. The defaults are the least that OpenGL ES 3.1 promises.
  int max_group_threads = 128;
  int max_shared_bytes = 16384;
  /// What one shader may bind: inputs, outputs and, in a compute shader, the fault record.
  int max_buffers = 4;
  /// A driver that runs shaders on the CPU, where large unrolled tiles only cost compile time.
  bool software = false;
  /// Mesa's software drivers end a shader's loops after 65,535 rounds in all, without a word.
  bool cuts_long_loops = false;
  /// WGSL clears every local array, and lavapipe compiles that in a time that grows with the square
  /// of its length.
  bool stalls_on_long_arrays = false;

  // Fragment shaders.
  int texel_words = 4;
  /// The outputs of one draw, counting the marks of its faults.
  int max_draw_outputs = 4;
  /// GLSL ES 1.00; see passes/fragment/only_floats.hpp.
  bool only_floats = false;
  /// NVIDIA's driver crashes on some loops that read a texture to no effect.
  bool crashes_on_dead_loops = false;

  bool runs_shaders() const { return kind == Kind::ComputeShader || kind == Kind::FragmentShader; }
};

}  // namespace cellwise::ir
