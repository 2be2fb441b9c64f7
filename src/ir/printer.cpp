#include "ir/printer.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "ir/uniforms.hpp"

namespace cellwise::ir {
namespace {

constexpr std::array kAxisNames{"x", "y", "z", "part"};

std::string print(Element element) {
  if (element.components == 1) return std::string(name_of(element.storage));
  return fmt::format("{}x{}", name_of(element.storage), element.components);
}

std::string print(const Parameter& parameter) {
  constexpr std::array kRules{"", " clamp", " wrap", " flat"};
  std::string text = fmt::format("{}: {}", parameter.name, print(parameter.element));
  for (int axis = 0; axis < parameter.rank; ++axis) text += "[]";
  return text + kRules[static_cast<int>(parameter.boundary)] + (parameter.wide ? " wide" : "");
}

std::string print(const BlockShape& shape) {
  std::string text;
  for (int axis = 0; axis < kAxes; ++axis) {
    const auto [count, run, step] = shape.axes[axis];
    if (count == 1) continue;
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", kAxisNames[axis], count);
    if (axis == shape.lane_axis) text += " lanes";
    if (run != step) text += fmt::format(" in runs of {} every {}", run, step);
  }
  return text.empty() ? "one" : text;
}

std::string print_constant(const Inst& inst) {
  if (inst.type.scalar == Scalar::Bool) return inst.id != 0 ? "true" : "false";
  if (inst.type.scalar == Scalar::Int) return std::to_string(inst.id);
  const auto real = std::bit_cast<float>(inst.id);
  if (std::isnan(real)) return fmt::format("nan:{:#x}", static_cast<std::uint32_t>(inst.id));
  return fmt::format("{}f", real);
}

template <typename Items>
std::string print_list(const Items& items) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + print(item);
  return text;
}

class Printer {
 public:
  explicit Printer(const Function& function)
      : function_(function), names_(function, "%?"), variables_(function.variables.size()) {}

  std::string run() {
    constexpr std::array kModes{"", " strict", " fast"};
    text_ = fmt::format("{} {}({}) -> {}{} {{\n", function_.scheduled ? "program" : "cell",
                        function_.name, print_list(function_.parameters),
                        print_list(function_.outputs), kModes[static_cast<int>(function_.math)]);
    declarations();
    block(function_.body, 1);
    return text_ + "}\n";
  }

 private:
  void line(int depth, const std::string& content) {
    text_ += fmt::format("{:{}}{}\n", "", depth * 2, content);
  }

  void declarations() {
    if (function_.stoppable) line(1, "stoppable");
    if (function_.scheduled) {
      line(1,
           fmt::format("group of {} threads for {} cells", fmt::join(function_.group.threads, "x"),
                       fmt::join(function_.group.cells, "x")));
    }
    if (function_.group.row_length != 0) {
      line(1, fmt::format("in rows of {}", function_.group.row_length));
    }
    for (int index = 0; const Buffer& buffer : function_.buffers) {
      constexpr std::array kRoles{"input", "output", "shared", "scratch"};
      const bool shared = buffer.length > 0;
      line(1, fmt::format("@{}: {} {} of {}", index++, kRoles[static_cast<int>(buffer.role)],
                          shared ? buffer.length : buffer.index,
                          print(Element{buffer.storage, buffer.width})));
    }
    for (const NativeFunction& native : function_.natives) {
      line(1, fmt::format("{} {} {{{}}}",
                          native.language == NativeFunction::Language::Glsl ? "glsl" : "wgsl",
                          native.name, native.source));
    }
    int used = 0;
    walk(function_, [&](Value, const Inst& inst) {
      if (!is_variable_access(inst.op) || !variables_[inst.id].empty()) return;
      const auto [type, length] = function_.variables[inst.id];
      variables_[inst.id] = fmt::format("${}", used++);
      line(1, fmt::format("{}: {}{}", variables_[inst.id], ir::print(type),
                          length > 0 ? fmt::format("[{}]", length) : ""));
    });
  }

  /// What `id` and `aux` say.
  std::string attributes(const Inst& inst) const {
    switch (inst.op) {
      case Op::Get:
      case Op::Set:
      case Op::GetAt:
      case Op::SetAt: return variables_[inst.id];
      case Op::Read: {
        const Parameter& parameter = function_.parameters[inst.id];
        if (parameter.element.components == 1) return parameter.name;
        return fmt::format("{}.{}", parameter.name, inst.aux);
      }
      case Op::Load:
      case Op::Store:
        if (inst.aux == 0) return fmt::format("@{}", inst.id);
        return fmt::format("@{} stride {}", inst.id, inst.aux);
      case Op::Atomic: return fmt::format("@{} {}", inst.id, info(static_cast<Op>(inst.aux)).name);
      case Op::Prefetch: return fmt::format("@{} ahead {}", inst.id, inst.aux);
      case Op::Combine:
      case Op::Reduce: return std::string(info(static_cast<Op>(inst.id)).name);
      case Op::Fault: return fmt::format("\"{}\"", function_.fault_sites[inst.id].message);
      case Op::Call: return function_.natives[inst.id].name;
      case Op::Cells: return fmt::format("({})", print(function_.shapes[inst.id]));
      case Op::Extract: return fmt::format("lane {}", inst.id);
      case Op::Shuffle: return fmt::format("({})", fmt::join(function_.patterns[inst.id], " "));
      case Op::ToNumber: return inst.id != 0 ? "unsigned" : "";
      default: return "";
    }
  }

  /// Leaves are written where they are used.
  std::string leaf(const Inst& inst) const {
    switch (inst.op) {
      case Op::Constant: return print_constant(inst);
      case Op::Uniform: return slot::name(function_, inst.id);
      case Op::Cell: return fmt::format("cell.{}", kAxisNames[inst.id]);
      case Op::GroupId: return fmt::format("group.{}", kAxisNames[inst.id]);
      case Op::ThreadId: return fmt::format("thread.{}", kAxisNames[inst.id]);
      default: return "";
    }
  }

  void block(const Block& values, int depth) {
    for (const Value value : values) {
      names_[value] = leaf(function_[value]);
      if (names_[value].empty()) instruction(value, depth);
    }
  }

  void instruction(Value value, int depth) {
    const Inst& inst = function_[value];
    std::string text;
    if (inst.type != kVoid || inst.op == Op::Scope || inst.op == Op::Loop) {
      names_[value] = fmt::format("%{}", named_++);
      text = names_[value] + (inst.type == kVoid ? "" : ": " + ir::print(inst.type)) + " = ";
    }
    text += fmt::format("{}{}", inst.native ? "native " : "", info(inst.op).name);
    if (const std::string extra = attributes(inst); !extra.empty()) text += " " + extra;
    for (const char* separator = " "; const Value operand : inst.operands) {
      text += separator + names_[operand];
      separator = ", ";
    }
    if (!has_body(inst.op)) return line(depth, text);

    line(depth, text + " {");
    block(inst.body, depth + 1);
    if (!inst.otherwise.empty()) line(depth, "} else {");
    block(inst.otherwise, depth + 1);
    line(depth, "}");
  }

  const Function& function_;
  ValueMap<std::string> names_;
  std::vector<std::string> variables_;
  int named_ = 0;
  std::string text_;
};

}  // namespace

std::string print(Type type) {
  constexpr std::array kNames{"void", "bool", "int", "float", "number"};
  const char* name = kNames[static_cast<int>(type.scalar)];
  return type.lanes == 1 ? name : fmt::format("{}x{}", name, type.lanes);
}

std::string print(const Function& function) { return Printer(function).run(); }

}  // namespace cellwise::ir
