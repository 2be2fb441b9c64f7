#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/form.hpp"
#include "ir/function.hpp"

namespace cellwise::codegen {

/// An array outside `main`.
struct GlobalArray {
  std::string name;
  ir::Type element;
  /// Empty for a work group's shared memory, which has a length instead.
  std::optional<int> binding;
  int length = 0;
  bool written = false;
  bool atomic = false;
};

/// The syntax in which shader languages differ. Declarations are returned without a newline.
class Dialect {
 public:
  virtual ~Dialect() = default;

  virtual ir::NativeFunction::Language language() const = 0;
  virtual std::string type(ir::Type type) const = 0;
  /// For integers of this many bits.
  virtual std::string_view unsigned_type(int width) const = 0;
  virtual std::string_view integer_suffix(int width) const = 0;
  /// Whether every operator evaluates all its operands, so that nested expressions add no branches.
  virtual bool is_eager() const { return false; }

  /// A format string over the operands, in which {int}, {uint} and {float} name types of the
  /// operand's width. It is empty where the common spelling holds.
  virtual std::string_view spelling(ir::Op op, ir::Scalar operand) const = 0;
  /// Lets a dialect print a whole instruction without a body, as fragment shaders do for loads and
  /// stores. An empty result selects the common spelling.
  virtual std::string instruction(const ir::Inst& /*inst*/,
                                  const std::vector<std::string>& /*operands*/) const {
    return "";
  }
  /// An element as the first argument of an atomic function.
  virtual std::string atomic_place(const std::string& element) const = 0;
  virtual std::string atomic_load(const std::string& element) const = 0;
  /// Statements that define `name` as the result of a CompareExchange.
  virtual std::vector<std::string> compare_exchange(const std::string& name,
                                                    const std::string& place,
                                                    const std::string& expected,
                                                    const std::string& value) const = 0;
  virtual std::string_view barrier() const = 0;
  virtual std::string exchange(const std::string& /*value*/,
                               const std::string& /*distance*/) const {
    ir::unexpected(ir::Op::Exchange, "this shader language");
  }

  virtual std::string value(const std::string& name, ir::Type type,
                            const std::string& expression) const = 0;
  /// A plain variable starts as zero. A scheduled program clears its local arrays itself.
  virtual std::string variable(const std::string& name, ir::Variable variable) const = 0;
  /// The first clause of a `for`.
  virtual std::string counter(const std::string& name) const = 0;

  /// Everything up to and including the uniform block.
  virtual std::string preamble(int uniform_binding, int uniform_vectors) const = 0;
  virtual std::string global(const GlobalArray& array) const = 0;
  /// Up to the opening brace of `main`.
  virtual std::string entry_point(const ir::Extent3& threads) const = 0;
  /// Unsigned vectors that `main` can read.
  virtual std::string_view group_id() const = 0;
  virtual std::string_view thread_id() const = 0;
};

/// The form that every shader printer requires.
inline constexpr ir::Form kShaderForm{.with = ir::trait::kScheduled,
                                      .without = ir::trait::kNumbers | ir::trait::kExits |
                                                 ir::trait::kBlocks | ir::trait::kLanes |
                                                 ir::trait::kSpeculation | ir::trait::kLooseTexels |
                                                 ir::trait::kMasks | ir::trait::kFloatAtomics};
/// The form for shader languages that have integers.
inline constexpr ir::Form kIntegerShaderForm{
    .with = kShaderForm.with,
    .without = kShaderForm.without | ir::trait::kLibraryMath | ir::trait::kEdgeCases |
               ir::trait::kUncheckedIndices | ir::trait::kNarrowAccesses | ir::trait::kConfined};

std::string print_shader(const ir::Function& program, const Dialect& dialect);

/// These print parts of a shader: the user's native functions, and the body of `main`.
std::string print_natives(const ir::Function& program, const Dialect& dialect);
std::string print_statements(const ir::Function& program, const Dialect& dialect);

}  // namespace cellwise::codegen
