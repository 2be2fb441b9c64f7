#pragma once

// The IR. A *cell function* reads its arguments and yields one cell; the front ends make those.
// A *scheduled program* is what one thread of a work group runs; the passes make those.
//
// An instruction gives at most one value, which is visible from there to the end of its block.
// Whatever outlives a block, or passes from one iteration of a loop to the next, goes through a
// variable, so there are no phi nodes.

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "cellwise/vocabulary.hpp"
#include "ir/inst.hpp"

namespace cellwise::ir {

struct Parameter {
  /// All but the first are *written*: the launch has an output for each, after those that it
  /// yields, which starts with the array's contents.
  enum class Role : std::uint8_t {
    Input,
    Slice,  ///< No two cells touch the same element.
    Sum,    ///< This and the next two are accumulators, which cannot be read.
    Min,
    Max,
  };
  /// How an array's elements lie in its buffer. A written one is dense unless it is empty.
  enum class Addressing : std::uint8_t {
    Dense,
    /// Its extents may be 0. An offset and a stride for each axis follow them in the uniforms.
    Strided,
    Long,  ///< The same, with two words for each, and addresses of 64 bits.
  };

  std::string name;
  /// A scalar has one uniform for each component of 32 bits, and two for one of 64, low word first.
  Element element;
  /// 0 for a scalar.
  int rank = 0;
  Boundary boundary = Boundary::Zero;
  /// Each component of this Float32 scalar takes three uniforms; see wide.hpp.
  bool wide = false;
  /// If not empty, the parameter is a constant table that the compiler made, and no caller passes
  /// it.
  std::vector<std::int32_t> table;
  Role role = Role::Input;
  Addressing addressing = Addressing::Dense;

  bool is_written() const { return role != Role::Input; }
  bool is_accumulator() const { return is_written() && role != Role::Slice; }
  bool is_view() const { return addressing != Addressing::Dense; }

  friend bool operator==(const Parameter&, const Parameter&) = default;
};

constexpr Parameter::Role role_of(Join join) {
  using enum Parameter::Role;
  return join == Join::Sum ? Sum : join == Join::Min ? Min : Max;
}

/// The operation of an accumulator.
constexpr Op join_of(Parameter::Role role) {
  using enum Parameter::Role;
  return role == Sum ? Op::Add : role == Min ? Op::Min : Op::Max;
}

/// What a cell yields into one array.
struct Output : Element {
  Output(Element element = {}) : Element(element) {}  // NOLINT(google-explicit-constructor)
  Output(Storage numbers, int width = 1)
      : Element{numbers, width} {}  // NOLINT(google-explicit-constructor)

  /// If not 0, the cell yields this many elements, along an axis that the grid does not have.
  int count = 0;
  /// That axis comes before the grid's, and not after them.
  bool is_planar = false;

  int numbers() const { return components * (count > 0 ? count : 1); }
  std::size_t bytes() const { return size_of(storage) * static_cast<std::size_t>(numbers()); }
};

struct Variable {
  Type type;
  /// 0 for a plain variable, else the length of a local array.
  int length = 0;
};

struct FaultSite {
  /// For the user. `{detail}` stands for the third operand of Fault, and the runtime adds the cell.
  std::string message;
};

/// A function that the user wrote in a shader language.
struct NativeFunction {
  enum class Language : std::uint8_t { Glsl, Wgsl };

  std::string name;
  Language language = Language::Glsl;
  std::string source;
  std::vector<Type> parameters;
  Type result;
};

/// Memory that a scheduled program addresses. One input may appear twice, with two widths.
struct Buffer {
  /// Shared memory is a work group's. Scratch memory is the device's, and has no contents between
  /// dispatches. Tiles and fragments are for matrix units; see matrix_unit.hpp.
  enum class Role : std::uint8_t { Input, Output, Shared, Scratch, Tiles, Fragment };

  Role role = Role::Input;
  /// Which parameter or output.
  int index = 0;
  Storage storage = Storage::Float32;
  /// Numbers per address. Shaders declare an array of vec4 where this is 4.
  int width = 1;
  /// Addresses in a buffer that is no input or output.
  int length = 0;
  /// Addresses count from the first cell of a fragment's texel, until gather_texels.
  bool texel_relative = false;

  /// Whether it lies in a multiprocessor, and so needs no binding.
  bool is_of_work_group() const {
    return role == Role::Shared || role == Role::Tiles || role == Role::Fragment;
  }
};

/// x, y, z.
using Extent3 = std::array<int, 3>;

/// A fourth coordinate: which part of a split reduction is being computed.
inline constexpr int kPartAxis = 3;
inline constexpr int kAxes = 4;

/// The cells that one Cells instruction covers. Along each axis there are `count` of them, in runs
/// of `run` neighbours that begin `step` apart. With count 4, run 2 and step 8, they are 0, 1, 8
/// and 9.
struct BlockShape {
  struct Axis {
    int count = 1;
    int run = 1;
    int step = 1;

    int offset(int i) const { return i / run * step + i % run; }
    int span() const { return offset(count - 1) + 1; }
  };

  std::array<Axis, kAxes> axes;
  /// The axis whose cells become the lanes of vectors, or -1. The others become copies of the code.
  int lane_axis = -1;
};

/// How a scheduled program covers the grid.
struct WorkGroup {
  Extent3 threads{1, 1, 1};
  Extent3 cells{1, 1, 1};
  /// If not 0, the program sees its one-dimensional grid as rows of this length.
  int row_length = 0;
  /// If not 0, a dispatch may hold only one row of this many work groups, since they fill the
  /// scratch buffer.
  int most_at_once = 0;
};

/// Everything about a function but its code, which passes carry over unchanged or extend.
struct Declarations {
  std::string name;
  std::vector<Parameter> parameters;
  /// Those that it yields.
  std::vector<Output> outputs;
  MathMode math = MathMode::Default;
  /// What its Numbers are, where they are not integers.
  Precision precision = Precision::Single;
  /// Its Numbers are Python's integers instead: Div and Rem round down, they take bit operations,
  /// and one that outgrows 64 bits is a fault.
  bool has_whole_numbers = false;
  /// On the CPU, loops that may run long check whether the launch has been asked to stop.
  bool stoppable = false;
  /// Addresses into its outputs have 64 bits.
  bool has_long_outputs = false;
  /// No two threads are given the same accumulators, so it needs no atomics.
  bool owns_accumulators = false;
  std::vector<Variable> variables;
  std::vector<FaultSite> fault_sites;
  std::vector<NativeFunction> natives;

  bool scheduled = false;
  /// Integers are held in floats. Each operation has been range-checked, so none may be
  /// reassociated.
  bool confined_to_floats = false;
  WorkGroup group;
  std::vector<Buffer> buffers;
  std::vector<BlockShape> shapes;
  std::vector<std::vector<int>> patterns;

  /// The number of the output that a written parameter has. Past the last, the count of outputs.
  int output_of(int parameter) const {
    const auto earlier = std::span(parameters).first(parameter);
    return static_cast<int>(std::ssize(outputs) +
                            std::ranges::count_if(earlier, &Parameter::is_written));
  }
  /// Both yielded and written.
  int output_count() const { return output_of(static_cast<int>(parameters.size())); }
  bool writes_parameters() const { return output_count() > std::ssize(outputs); }
  /// The parameter behind an input, or behind an output that is not yielded. Otherwise -1.
  int parameter_of(const Buffer& buffer) const {
    if (buffer.role == Buffer::Role::Input) return buffer.index;
    for (int i = 0; i < std::ssize(parameters) && buffer.role == Buffer::Role::Output; ++i) {
      if (parameters[i].is_written() && output_of(i) == buffer.index) return i;
    }
    return -1;
  }
  bool is_written_parameter(const Buffer& buffer) const {
    return buffer.role == Buffer::Role::Output && buffer.index >= std::ssize(outputs);
  }
};

struct Function : Declarations {
  /// A deque, so that references stay valid while instructions are added.
  std::deque<Inst> insts;
  Block body;

  Inst& operator[](Value value) { return insts[value.index]; }
  const Inst& operator[](Value value) const { return insts[value.index]; }
};

/// Calls `visit(value, inst)` for each instruction in program order, a construct before its bodies.
template <typename Visit>
void walk(const Function& function, const Block& block, const Visit& visit) {
  for (const Value value : block) {
    const Inst& inst = function[value];
    visit(value, inst);
    if (!inst.body.empty()) walk(function, inst.body, visit);
    if (!inst.otherwise.empty()) walk(function, inst.otherwise, visit);
  }
}

template <typename Visit>
void walk(const Function& function, const Visit& visit) {
  walk(function, function.body, visit);
}

inline bool contains(const Function& function, const Block& block, Op op) {
  bool found = false;
  walk(function, block, [&](Value, const Inst& inst) { found = found || inst.op == op; });
  return found;
}

/// Whether the threads of a work group must go through a block together.
inline bool cooperates(const Function& function, const Block& block) {
  return contains(function, block, Op::Barrier) || contains(function, block, Op::Exchange);
}

/// Whether a loop has a BreakIf of its own.
inline bool breaks(const Function& function, const Inst& loop) {
  for (const Value value : loop.body) {
    if (function[value].op == Op::BreakIf) return true;
  }
  return false;
}

/// A side table with one entry for each value of a function.
template <typename T>
class ValueMap {
 public:
  explicit ValueMap(const Function& function, const T& initial = {})
      : entries_(function.insts.size(), Entry{initial}) {}

  T& operator[](Value value) { return entries_[value.index].fact; }
  const T& operator[](Value value) const { return entries_[value.index].fact; }

 private:
  // Wrapped so that a map of bool has real references.
  struct Entry {
    T fact;
  };
  std::vector<Entry> entries_;
};

}  // namespace cellwise::ir
