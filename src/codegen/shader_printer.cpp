// One instruction becomes one statement, in the order of the program, unless it nests in its only
// user. Global names begin with `cw_`, which keeps them apart from those in native functions.

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "cellwise/error.hpp"
#include "codegen/glsl.hpp"
#include "codegen/launch_plan.hpp"
#include "codegen/shader_expressions.hpp"

namespace cellwise::codegen {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;
using Language = ir::NativeFunction::Language;

constexpr const char* kFaults = "cw_faults";
constexpr const char* kLanes = "xyzw";
constexpr std::size_t kLongestNested = 60;

std::string variable_name(int id) { return fmt::format("var{}", id); }

std::string_view name_of(Language language) { return language == Language::Glsl ? "GLSL" : "WGSL"; }

/// The operations that Atomic takes have the same names in the IR and in the shader languages.
std::string atomic_function(Op op) {
  std::string name(info(op).name);
  name[0] = static_cast<char>(std::toupper(name[0]));
  return "atomic" + name;
}

/// Whether a shader compiler accepts this constant as the second operand.
bool accepts_constant(const Inst& inst, std::int32_t second) {
  switch (inst.op) {
    case Op::Div:
    case Op::Rem:
    case Op::UDiv:
    case Op::URem: return second != 0;
    case Op::Shl:
    case Op::Shr:
    case Op::UShr: return second >= 0 && second < 32;
    default: return true;
  }
}

class ShaderPrinter {
 public:
  ShaderPrinter(const ir::Function& program, const Dialect& dialect)
      : program_(program),
        dialect_(dialect),
        expressions_(dialect),
        plan_(plan_launch(program)),
        names_(program),
        uses_(program),
        atomic_(program.buffers.size()),
        computes_index_(program.buffers.size()) {
    walk(program, [&](Value, const Inst& inst) {
      if (inst.op == Op::Atomic) atomic_[inst.id] = true;
      const bool accesses = inst.op == Op::Load || inst.op == Op::Store || inst.op == Op::Atomic;
      if (accesses && !is_constant(inst.operands[0])) computes_index_[inst.id] = true;
      for (const Value operand : inst.operands) ++uses_[operand].all;
    });
  }

  std::string run() {
    line(dialect_.preamble(static_cast<int>(plan_.bindings.size()), plan_.uniform_vectors));
    global_arrays();
    text_ += print_natives(program_, dialect_);
    line("\n" + dialect_.entry_point(program_.group.threads));
    return statements() + "}\n";
  }

  std::string statements() {
    variables();
    block(program_.body);
    return std::move(text_);
  }

 private:
  void line(std::string_view content) { text_.append(depth_ * 2, ' ').append(content) += '\n'; }

  std::string buffer_name(int id) const {
    constexpr std::array kRoles{"input", "output", "shared", "scratch"};
    return fmt::format("cw_{}{}", kRoles[static_cast<int>(program_.buffers[id].role)], id);
  }

  void global_arrays() {
    std::vector<GlobalArray> arrays;
    for (int id = 0; id < std::ssize(program_.buffers); ++id) {
      const ir::Buffer& buffer = program_.buffers[id];
      arrays.push_back({.name = buffer_name(id),
                        .element = ir::type_of(buffer.storage).with_lanes(buffer.width),
                        .length = buffer.length,
                        .written = buffer.role != ir::Buffer::Role::Input,
                        .atomic = atomic_[id]});
    }
    for (int point = 0; const Binding& binding : plan_.bindings) {
      if (binding.source == Binding::Source::Faults) {
        arrays.push_back({kFaults, ir::kInt, point++, 0, /*written=*/true, /*atomic=*/true});
      } else {
        arrays[binding.buffer].binding = point++;
      }
    }
    for (const GlobalArray& array : arrays) {
      if (array.binding || array.length > 0) line(dialect_.global(array));
    }
  }

  void variables() {
    std::vector<bool> declared(program_.variables.size());
    walk(program_, [&](Value, const Inst& inst) {
      if (!is_variable_access(inst.op) || declared[inst.id]) return;
      declared[inst.id] = true;
      line("  " + dialect_.variable(variable_name(inst.id), program_.variables[inst.id]));
    });
  }

  const std::string& operand(const Inst& inst, int index) const {
    return names_[inst.operands[index]];
  }

  std::string operand_list(const Inst& inst) const {
    std::string list;
    for (const Value value : inst.operands) list += (list.empty() ? "" : ", ") + names_[value];
    return list;
  }

  bool is_constant(Value value) const { return program_[value].op == Op::Constant; }

  std::string hidden(Value constant) const {
    return expressions_.hidden_constant(program_[constant].type, program_[constant].id);
  }

  // Shader compilers evaluate constant expressions, even in code that never runs, and refuse those
  // that overflow, divide by zero or leave an array. The next two functions keep those from them.

  std::string elementwise(const Inst& inst) const {
    std::vector<std::string> operands;
    for (const Value value : inst.operands) {
      // With a known truth value, a compiler might find a negation that the dialect avoids.
      const bool known_truth = is_constant(value) && program_[value].type == ir::kBool;
      operands.push_back(known_truth ? hidden(value) : names_[value]);
    }
    const Value last = inst.operands.back();
    if (std::ranges::all_of(inst.operands, [&](Value value) { return is_constant(value); }) ||
        (is_constant(last) && !accepts_constant(inst, program_[last].id))) {
      operands.back() = hidden(last);
    }
    return expressions_.operation(inst.op, program_[last].type.scalar, std::move(operands));
  }

  /// A `length` of 0 is unknown.
  std::string element(const std::string& array, int length, Value index) const {
    const int at = program_[index].id;
    const bool outside = is_constant(index) && (at < 0 || (length > 0 && at >= length));
    return fmt::format("{}[{}]", array, outside ? hidden(index) : names_[index]);
  }

  /// What an instruction on a variable or a buffer reads or writes.
  std::string place(const Inst& inst) const {
    if (inst.op == Op::Get || inst.op == Op::Set) return variable_name(inst.id);
    if (inst.op == Op::GetAt || inst.op == Op::SetAt) {
      return element(variable_name(inst.id), program_.variables[inst.id].length, inst.operands[0]);
    }
    if (inst.operands.size() > (inst.op == Op::Load ? 1 : 2)) {
      throw InternalError("shaders have no masks");
    }
    const int length = program_.buffers[inst.id].length;
    const Value index = inst.operands[0];
    // NVIDIA's GLSL takes a buffer to end at its greatest constant index, and refuses the shader if
    // unrolling a loop then yields a greater one.
    if (dialect_.language() == Language::Glsl && length == 0 && computes_index_[inst.id] &&
        is_constant(index)) {
      return fmt::format("{}[{} + {}]", buffer_name(inst.id), names_[index],
                         expressions_.uniform(ir::slot::kZero, ir::kInt));
    }
    return element(buffer_name(inst.id), length, index);
  }

  std::string in_dialect(const Inst& inst) const {
    std::vector<std::string> operands;
    operands.reserve(inst.operands.size());
    for (const Value value : inst.operands) operands.push_back(names_[value]);
    return dialect_.instruction(inst, operands);
  }

  void require_language(const Inst& inst) const {
    const ir::NativeFunction& native = program_.natives[inst.id];
    if (std::ranges::none_of(program_.natives, [&](const ir::NativeFunction& version) {
          return version.name == native.name && version.language == dialect_.language();
        })) {
      throw CompileError(fmt::format(
          "the native function '{}' is written in {}, but this device runs {}; use the device '{}'",
          native.name, name_of(native.language), name_of(dialect_.language()),
          native.language == Language::Glsl ? "gles31" : "webgpu"));
    }
  }

  std::string builtin_id(std::string_view vector, int axis) const {
    return fmt::format("{}({}.{})", dialect_.type(ir::kInt), vector, kLanes[axis]);
  }

  std::string expression(const Inst& inst) const {
    if (inst.op == Op::Call) require_language(inst);
    if (std::string own = in_dialect(inst); !own.empty()) return own;
    if (is_elementwise(inst.op)) return elementwise(inst);
    switch (inst.op) {
      case Op::Constant: return expressions_.constant(inst.type, inst.id);
      case Op::Uniform: return expressions_.uniform(inst.id, inst.type);
      case Op::ThreadId: return builtin_id(dialect_.thread_id(), inst.id);
      case Op::GroupId:
        return builtin_id(dialect_.group_id(), inst.id) + " + " +
               expressions_.uniform(plan_.first_group_slot + inst.id, ir::kInt);
      case Op::Get:
      case Op::GetAt: return place(inst);
      case Op::Load: return atomic_[inst.id] ? dialect_.atomic_load(place(inst)) : place(inst);
      case Op::Call:
        return fmt::format("{}({})", program_.natives[inst.id].name, operand_list(inst));
      case Op::Splat:
      case Op::Pack: return fmt::format("{}({})", dialect_.type(inst.type), operand_list(inst));
      case Op::Extract: return fmt::format("{}.{}", operand(inst, 0), kLanes[inst.id]);
      default: throw InternalError(fmt::format("shaders have no {}", info(inst.op).name));
    }
  }

  /// Within one block, so that nothing moves into a loop.
  bool may_nest(Value value) const {
    const auto [all, in_own_block] = uses_[value];
    const Op op = program_[value].op;
    const bool is_pure = is_elementwise(op) || op == Op::Pack || op == Op::Splat;
    return dialect_.is_eager() && is_pure && all == 1 && in_own_block;
  }

  void definition(Value value) {
    const Inst& inst = program_[value];
    const std::string text = expression(inst);
    const bool written_in_place = inst.op == Op::Constant || inst.op == Op::Uniform ||
                                  (inst.op == Op::Extract && !is_constant(inst.operands[0]));
    if (written_in_place) {
      names_[value] = text;
    } else if (may_nest(value) && text.size() <= kLongestNested) {
      names_[value] = "(" + text + ")";
    } else {
      names_[value] = fmt::format("v{}", named_++);
      line(dialect_.value(names_[value], inst.type, text));
    }
  }

  void assignment(const Inst& inst) {
    const std::string& value = names_[inst.operands.back()];
    if (inst.op == Op::Store && atomic_[inst.id]) {
      line(fmt::format("atomicExchange({}, {});", dialect_.atomic_place(place(inst)), value));
    } else {
      line(fmt::format("{} = {};", place(inst), value));
    }
  }

  /// Shaders have atomics only on integers, so the word holds a float's bits, and the sum is tried
  /// until nobody has changed them meanwhile. Each try starts from what the last one found.
  void add_float(const Inst& inst) {
    const std::string seen = fmt::format("v{}", named_++);
    const std::string sum = fmt::format(
        "{} + {}", expressions_.operation(Op::Bitcast, ir::Scalar::Int, {seen}), operand(inst, 1));
    const std::string bits = expressions_.operation(Op::Bitcast, ir::Scalar::Float, {sum});
    line(dialect_.variable(seen, {ir::kInt}));
    line(fmt::format("{} = {};", seen, dialect_.atomic_load(place(inst))));
    line("while (true) {");
    for (const std::string& each : dialect_.atomic_replace(place(inst), seen, bits))
      line("  " + each);
    line("}");
  }

  /// Whoever raises the record's flag fills in the rest of it.
  void fault(const Inst& inst) {
    const auto exchange = [&](int word, const std::string& value) {
      const std::string field = dialect_.atomic_place(fmt::format("{}[{}]", kFaults, word));
      return fmt::format("atomicExchange({}, {})", field, value);
    };
    line(fmt::format("if ({}) {{", operand(inst, 0)));
    line(fmt::format("  if ({} == 0) {{", exchange(0, "1")));
    line(fmt::format("    {};", exchange(1, std::to_string(inst.id))));
    line(fmt::format("    {};", exchange(2, operand(inst, 1))));
    line(fmt::format("    {};", exchange(3, operand(inst, 2))));
    line("  }");
    line("}");
  }

  void construct(const std::string& head, const Inst& inst) {
    line(head + " {");
    block(inst.body);
    if (!inst.otherwise.empty()) line("} else {");
    block(inst.otherwise);
    line("}");
  }

  void statement(Value value) {
    const Inst& inst = program_[value];
    if (inst.type == ir::kVoid) {
      if (const std::string own = in_dialect(inst); !own.empty()) return line(own);
    }
    switch (inst.op) {
      case Op::Set:
      case Op::SetAt:
      case Op::Store: return assignment(inst);
      case Op::Atomic:
        if (program_[inst.operands[1]].type == ir::kFloat) return add_float(inst);
        return line(fmt::format("{}({}, {});", atomic_function(static_cast<Op>(inst.aux)),
                                dialect_.atomic_place(place(inst)), operand(inst, 1)));
      case Op::Barrier: return line(dialect_.barrier());
      case Op::Fault: return fault(inst);
      case Op::BreakIf: return line(fmt::format("if ({}) {{ break; }}", operand(inst, 0)));
      case Op::If: return construct(fmt::format("if ({})", operand(inst, 0)), inst);
      case Op::Loop: return construct("while (true)", inst);
      case Op::For:
        names_[value] = fmt::format("k{}", named_++);
        return construct(fmt::format("for ({0}; {1} < {2}; {1}++)", dialect_.counter(names_[value]),
                                     names_[value], operand(inst, 0)),
                         inst);
      default: return definition(value);
    }
  }

  void block(const ir::Block& values) {
    ++depth_;
    for (const Value value : values) {
      // Each user comes later, so only those in this block are marked before a value is printed.
      for (const Value operand : program_[value].operands) uses_[operand].in_own_block = true;
    }
    // Names end with their block, so the next one can have them again.
    const int named = named_;
    for (const Value value : values) statement(value);
    named_ = named;
    --depth_;
  }

  struct Uses {
    int all = 0;
    bool in_own_block = false;
  };

  const ir::Function& program_;
  const Dialect& dialect_;
  ShaderExpressions expressions_;
  LaunchPlan plan_;
  ir::ValueMap<std::string> names_;
  ir::ValueMap<Uses> uses_;
  /// For each buffer, whether an Atomic touches it.
  std::vector<bool> atomic_;
  /// For each buffer, whether some index into it is no constant.
  std::vector<bool> computes_index_;
  int named_ = 0;
  int depth_ = 0;
  std::string text_;
};

}  // namespace

std::string print_shader(const ir::Function& program, const Dialect& dialect) {
  return ShaderPrinter(program, dialect).run();
}

std::string print_natives(const ir::Function& program, const Dialect& dialect) {
  std::string text;
  for (const ir::NativeFunction& native : program.natives) {
    if (native.language == dialect.language()) text += "\n" + native.source + "\n";
  }
  return text;
}

std::string print_statements(const ir::Function& program, const Dialect& dialect) {
  return ShaderPrinter(program, dialect).statements();
}

std::string print_glsl(const ir::Function& program) { return print_shader(program, Glsl()); }

}  // namespace cellwise::codegen
