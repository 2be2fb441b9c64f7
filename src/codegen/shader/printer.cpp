// The printer for all shader languages. Each instruction becomes one statement, in program order,
// unless it is inlined into its only user. Global names begin with `cw_`, to avoid clashes with
// native functions.

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "cellwise/error.hpp"
#include "codegen/launch_plan.hpp"
#include "codegen/shader/expressions.hpp"
#include "codegen/shader/glsl.hpp"
#include "ir/traits.hpp"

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

class ShaderPrinter {
 public:
  ShaderPrinter(const ir::Function& program, const Dialect& dialect)
      : program_(program),
        dialect_(dialect),
        expressions_(dialect),
        plan_(plan_launch(program)),
        names_(program),
        uses_(program),
        atomic_(program.buffers.size()) {
    walk(program, [&](Value, const Inst& inst) {
      if (inst.op == Op::Atomic || inst.op == Op::CompareExchange) atomic_[inst.buffer()] = true;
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
        arrays.push_back({kFaults, ir::kInt32, point++, 0, /*written=*/true, /*atomic=*/true});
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
      if (!is_variable_access(inst.op) || declared[inst.variable()]) return;
      declared[inst.variable()] = true;
      line("  " +
           dialect_.variable(variable_name(inst.variable()), program_.variables[inst.variable()]));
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

  /// What an instruction on a variable or a buffer reads or writes.
  std::string place(const Inst& inst) const {
    if (inst.op == Op::Get || inst.op == Op::Set) return variable_name(inst.variable());
    return fmt::format(
        "{}[{}]",
        is_variable_access(inst.op) ? variable_name(inst.variable()) : buffer_name(inst.buffer()),
        operand(inst, 0));
  }

  std::vector<std::string> operands_of(const Inst& inst) const {
    std::vector<std::string> operands;
    operands.reserve(inst.operands.size());
    for (const Value value : inst.operands) operands.push_back(names_[value]);
    return operands;
  }

  void require_language(const Inst& inst) const {
    const ir::NativeFunction& native = program_.natives[inst.callee()];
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
    return fmt::format("{}({}.{})", dialect_.type(ir::kInt32), vector, kLanes[axis]);
  }

  /// Whether to inline the value into its only user. Both must be in one block, so that nothing
  /// moves into a loop.
  bool may_nest(Value value) const {
    const auto [all, in_own_block] = uses_[value];
    const Op op = program_[value].op;
    const bool is_pure = is_elementwise(op) || op == Op::Pack || op == Op::Splat;
    return dialect_.is_eager() && is_pure && all == 1 && in_own_block;
  }

  /// Binds the value to a name, or keeps its text to be inlined where it is used.
  void define(Value value, const std::string& text) {
    const Inst& inst = program_[value];
    const bool written_in_place = inst.op == Op::Constant || inst.op == Op::Opaque ||
                                  inst.op == Op::Uniform ||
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
    if (inst.op == Op::Store && atomic_[inst.buffer()]) {
      line(fmt::format("atomicExchange({}, {});", dialect_.atomic_place(place(inst)), value));
    } else {
      line(fmt::format("{} = {};", place(inst), value));
    }
  }

  void compare_exchange(Value value) {
    const Inst& inst = program_[value];
    names_[value] = fmt::format("v{}", named_++);
    for (const std::string& each : dialect_.compare_exchange(names_[value], place(inst),
                                                             operand(inst, 1), operand(inst, 2))) {
      line(each);
    }
  }

  /// The first thread to set the record's flag fills in the rest of the record.
  void fault(const Inst& inst) {
    const auto exchange = [&](int word, const std::string& value) {
      const std::string field = dialect_.atomic_place(fmt::format("{}[{}]", kFaults, word));
      return fmt::format("atomicExchange({}, {})", field, value);
    };
    line(fmt::format("if ({}) {{", operand(inst, 0)));
    line(fmt::format("  if ({} == 0) {{", exchange(0, "1")));
    line(fmt::format("    {};", exchange(1, std::to_string(inst.site()))));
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
    if (inst.op == Op::Call) require_language(inst);
    if (!has_body(inst.op)) {
      const std::string own = dialect_.instruction(inst, operands_of(inst));
      if (!own.empty()) return inst.type == ir::kVoid ? line(own) : define(value, own);
    }
    const auto call = [&](const std::string& function) {
      define(value, fmt::format("{}({})", function, operand_list(inst)));
    };
    switch (inst.op) {
      case ANY_ELEMENTWISE: {
        const ir::Scalar data = program_[inst.operands.back()].type.scalar;
        std::vector<std::string> operands = operands_of(inst);
        // A count has 32 bits, and wgpu cannot narrow a constant of 64.
        if (is_shift(inst.op) && is_constant(inst.operands[1])) {
          operands[1] = expressions_.constant(ir::kInt32, program_[inst.operands[1]].bits());
        }
        return define(value, expressions_.operation(inst.op, data, std::move(operands)));
      }
      case Op::Constant: return define(value, expressions_.constant(inst.type, inst.bits()));
      case Op::Opaque: return define(value, expressions_.opaque(inst.type, inst.bits()));
      case Op::Uniform: return define(value, expressions_.uniform(inst.slot(), inst.type));
      case Op::ThreadId: return define(value, builtin_id(dialect_.thread_id(), inst.axis()));
      case Op::GroupId: {
        const std::string first =
            expressions_.uniform(plan_.first_group_slot + inst.axis(), ir::kInt32);
        return define(value, builtin_id(dialect_.group_id(), inst.axis()) + " + " + first);
      }
      case Op::Get:
      case Op::GetAt: return define(value, place(inst));
      case Op::Load:
        return define(value,
                      atomic_[inst.buffer()] ? dialect_.atomic_load(place(inst)) : place(inst));
      case Op::Call: return call(program_.natives[inst.callee()].name);
      case Op::Splat:
      case Op::Pack: return call(dialect_.type(inst.type));
      case Op::Extract:
        return define(value, fmt::format("{}.{}", operand(inst, 0), kLanes[inst.lane()]));

      case Op::Set:
      case Op::SetAt:
      case Op::Store: return assignment(inst);
      case Op::Atomic:
        return line(fmt::format("{}({}, {});", atomic_function(inst.get<ir::attr::Update>().op),
                                dialect_.atomic_place(place(inst)), operand(inst, 1)));
      case Op::CompareExchange: return compare_exchange(value);
      case Op::Barrier: return line(dialect_.barrier());
      case Op::Exchange:
        return define(value, dialect_.exchange(operand(inst, 1), operand(inst, 0)));
      case Op::Fault: return fault(inst);
      case Op::BreakIf: return line(fmt::format("if ({}) {{ break; }}", operand(inst, 0)));
      case Op::If: return construct(fmt::format("if ({})", operand(inst, 0)), inst);
      case Op::Loop: return construct("while (true)", inst);
      case Op::For:
        names_[value] = fmt::format("k{}", named_++);
        return construct(fmt::format("for ({0}; {1} < {2}; {1}++)", dialect_.counter(names_[value]),
                                     names_[value], operand(inst, 0)),
                         inst);

      case Op::Cell:
      case Op::Scope:
      case Op::Exit:
      case Op::Read:
      case Op::Yield:
      case ANY_WRITTEN_OR_UNFOLDED:
      case Op::Prefetch:
      case Op::Iota:
      case Op::Shuffle:
      case Op::Any:
      case Op::Reduce:
      case ANY_MATRIX_OPERATION:
      case ANY_SCHEDULING: break;
    }
    ir::unexpected(inst.op, "the shader printer");
  }

  void block(const ir::Block& values) {
    ++depth_;
    for (const Value value : values) {
      // Each user comes later, so only those in this block are marked before a value is printed.
      for (const Value operand : program_[value].operands) uses_[operand].in_own_block = true;
    }
    // Names go out of scope with their block, so the next block can reuse them.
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
  int named_ = 0;
  int depth_ = 0;
  std::string text_;
};

}  // namespace

std::string print_shader(const ir::Function& program, const Dialect& dialect) {
  ir::require_form(program, kIntegerShaderForm, "the shader printer");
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
