#include "ir/text/printer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ir/text/spelling.hpp"

namespace cellwise::ir {
namespace {

using text::kAxisWords;
using text::quoted;

std::string print_element(Element element) {
  if (element.components == 1) return std::string(name_of(element.storage));
  return fmt::format("{}x{}", name_of(element.storage), element.components);
}

std::string print_output(const Output& output) {
  if (output.count == 0) return print_element(output);
  return fmt::format("{}[{}]{}", print_element(output), output.count,
                     output.is_planar ? " planar" : "");
}

template <typename Item, typename Print>
std::string print_list(const std::vector<Item>& items, const Print& print_item) {
  std::string list;
  for (const Item& item : items) list += (list.empty() ? "" : ", ") + print_item(item);
  return list;
}

std::string print_shape(const BlockShape& shape) {
  std::vector<std::string> fields;
  for (int axis = 0; axis < kAxes; ++axis) {
    const auto [count, run, step] = shape.axes[axis];
    if (run < count) {
      fields.push_back(fmt::format("{}={}/{}/{}", kAxisWords[axis], count, run, step));
    } else if (count > 1) {
      fields.push_back(fmt::format("{}={}", kAxisWords[axis], count));
    }
  }
  if (shape.lane_axis >= 0) fields.push_back(fmt::format("lanes={}", kAxisWords[shape.lane_axis]));
  return fmt::format("{}", fmt::join(fields, " "));
}

std::string print_lane(const Inst& constant) {
  switch (constant.type.scalar) {
    case Scalar::Bool: return constant.bits() != 0 ? "true" : "false";
    case Scalar::Int32: return std::to_string(constant.bits());
    case Scalar::Float32: {
      const float real = constant.float32();
      if (std::isnan(real)) return fmt::format("nan({})", constant.bits());
      return fmt::format("{}{}", real, std::isinf(real) ? "" : "f");
    }
    case Scalar::Int64: return fmt::format("{}l", constant.bits());
    case Scalar::Float64:
      if (std::isnan(constant.real())) return fmt::format("nan({}l)", constant.bits());
      return fmt::format("{}d", constant.real());
    case Scalar::Void:
    case Scalar::Number: break;
  }
  return "?";
}

class Printer {
 public:
  explicit Printer(const Function& function)
      : function_(function),
        parameters_(text::parameter_labels(function)),
        slots_(text::slot_labels(function)),
        names_(function, "%?"),
        variables_(function.variables.size()) {}

  std::string run() {
    signature();
    settings();
    tables();
    variables();
    block(function_.body, 1);
    return text_ + "}\n";
  }

 private:
  void line(int depth, const std::string& content) {
    text_.append(2 * static_cast<std::size_t>(depth), ' ').append(content) += '\n';
  }

  void signature() {
    auto label = parameters_.begin();
    const auto parameter = [&](const Parameter& each) {
      std::string text = *label++;
      if (text != each.name) text += " " + quoted(each.name);
      text += ": " + print_element(each.element);
      for (int axis = 0; axis < each.rank; ++axis) text += "[]";
      if (each.boundary != Boundary::Zero) {
        text.append(" ").append(text::kBoundaryWords[static_cast<int>(each.boundary)]);
      }
      if (each.is_written()) text.append(" ").append(text::kUseWords[static_cast<int>(each.role)]);
      if (each.is_view()) {
        text.append(" ").append(text::kAddressingWords[static_cast<int>(each.addressing)]);
      }
      return text + (each.wide ? " wide" : "");
    };
    const std::string& name = function_.name;
    const std::string_view mode = text::word_for(function_.math);
    line(0, fmt::format(
                "{} {}({}) -> {}{}{} {{", function_.scheduled ? "program" : "cell",
                text::is_identifier(name) ? name : quoted(name),
                print_list(function_.parameters, parameter),
                function_.outputs.empty() ? "void" : print_list(function_.outputs, print_output),
                mode.empty() ? "" : " ", mode));
  }

  void settings() {
    const auto [threads, cells, row_length, most_at_once] = function_.group;
    if (function_.precision == Precision::Double) line(1, "double_precision");
    if (function_.has_whole_numbers) line(1, "whole_numbers");
    if (function_.stoppable) line(1, "stoppable");
    if (function_.has_long_outputs) line(1, "long_outputs");
    if (function_.owns_accumulators) line(1, "owns_accumulators");
    if (function_.confined_to_floats) line(1, "confined_to_floats");
    if (function_.scheduled) {
      line(1, fmt::format("work_group threads={} cells={}", fmt::join(threads, "x"),
                          fmt::join(cells, "x")));
    }
    if (row_length != 0) line(1, fmt::format("row_length {}", row_length));
    if (most_at_once != 0) line(1, fmt::format("most_at_once {}", most_at_once));
  }

  void tables() {
    for (int index = 0; const Parameter& each : function_.parameters) {
      const std::string& label = parameters_[index++];
      if (!each.table.empty())
        line(1, fmt::format("table {} {}", label, fmt::join(each.table, " ")));
    }
    for (int index = 0; const Buffer& buffer : function_.buffers) {
      const bool is_bound =
          buffer.role == Buffer::Role::Input || buffer.role == Buffer::Role::Output;
      line(1, fmt::format("@{}: {} {} of {}{}", index++,
                          text::kRoleWords[static_cast<int>(buffer.role)],
                          is_bound ? buffer.index : buffer.length,
                          print_element({buffer.storage, buffer.width}),
                          buffer.texel_relative ? " texel_relative" : ""));
    }
    for (int index = 0; const FaultSite& site : function_.fault_sites) {
      line(1, fmt::format("!{}: {}", index++, quoted(site.message)));
    }
    const auto type = [](Type each) { return print(each); };
    for (int index = 0; const NativeFunction& native : function_.natives) {
      line(1, fmt::format("&{}: {} {}({}) -> {} {}", index++,
                          native.language == NativeFunction::Language::Glsl ? "glsl" : "wgsl",
                          quoted(native.name), print_list(native.parameters, type),
                          print(native.result), quoted(native.source)));
    }
  }

  /// In the order of their first use.
  void variables() {
    int used = 0;
    walk(function_, [&](Value, const Inst& inst) {
      if (!is_variable_access(inst.op) || !variables_[inst.variable()].empty()) return;
      const auto [type, length] = function_.variables[inst.variable()];
      const std::string& name = variables_[inst.variable()] = fmt::format("${}", used++);
      line(1, fmt::format("{}: {}{}", name, print(type),
                          length > 0 ? fmt::format("[{}]", length) : ""));
    });
  }

  // One for each kind of attributes. What an instruction names comes bare, and the rest in
  // brackets.

  static std::string spell(std::monostate /*none*/) { return ""; }
  static std::string spell(Relaxation each) { return fmt::format("[{}]", name_of(each)); }
  static std::string spell(attr::Unsigned /*each*/) { return "[unsigned]"; }
  static std::string spell(attr::Literal /*each*/) { return ""; }
  static std::string spell(attr::Axis axis) { return std::string(kAxisWords[axis.index]); }
  static std::string spell(attr::GridAxis axis) { return fmt::format("[axis={}]", axis.index); }
  static std::string spell(attr::Join join) { return fmt::format("[{}]", info(join.op).name); }
  static std::string spell(attr::Lane lane) { return fmt::format("[lane={}]", lane.index); }
  static std::string spell(attr::Site site) { return fmt::format("!{}", site.index); }
  static std::string spell(attr::Callee callee) { return fmt::format("&{}", callee.index); }
  static std::string spell(attr::Update update) {
    return fmt::format("@{} [{}]", update.buffer, info(update.op).name);
  }
  static std::string spell(attr::Lookahead ahead) {
    return fmt::format("@{} [distance={}]", ahead.buffer, ahead.distance);
  }
  static std::string spell(attr::Product product) {
    return fmt::format("@{} @{}{} @{}{}{}", product.sums, product.left,
                       product.left_is_transposed ? " transposed" : "", product.right,
                       product.right_is_transposed ? " transposed" : "",
                       product.overwrites ? " overwrites" : "");
  }
  static std::string spell(attr::Access access) {
    if (access.stride == 0 && !access.streaming) return fmt::format("@{}", access.buffer);
    return fmt::format("@{} [stride={}{}]", access.buffer, access.stride,
                       access.streaming ? " streaming" : "");
  }
  std::string spell(attr::Slot slot) const { return slots_[slot.index]; }
  std::string spell(attr::Variable variable) const {
    return variables_[variable.index] + (variable.in_range ? " [in_range]" : "");
  }
  std::string spell(attr::Element element) const {
    const std::string& label = parameters_[element.parameter];
    if (function_.parameters[element.parameter].element.components == 1) return label;
    return fmt::format("{} [component={}]", label, element.component);
  }
  std::string spell(attr::Shape shape) const {
    return "[" + print_shape(function_.shapes[shape.index]) + "]";
  }
  std::string spell(attr::Pattern pattern) const {
    return fmt::format("[{}]", fmt::join(function_.patterns[pattern.index], " "));
  }

  std::string attributes(const Inst& inst) const {
    return std::visit([this](const auto& each) { return this->spell(each); }, inst.attributes);
  }

  std::string leaf(const Inst& inst) const {
    if (inst.op == Op::Uniform) return attributes(inst);
    if (!std::holds_alternative<attr::Literal>(inst.attributes)) {
      return fmt::format("{}.{}", info(inst.op).name, attributes(inst));
    }
    std::string text = print_lane(inst);
    if (inst.type.lanes > 1) text = fmt::format("{}({})", print(inst.type), text);
    return inst.op == Op::Opaque ? fmt::format("opaque({})", text) : text;
  }

  void block(const Block& values, int depth) {
    for (const Value value : values) {
      if (info(function_[value].op).family == Family::Leaf) {
        names_[value] = leaf(function_[value]);
      } else {
        instruction(value, depth);
      }
    }
  }

  void instruction(Value value, int depth) {
    const Inst& inst = function_[value];
    std::string text;
    if (inst.type != kVoid || inst.op == Op::Scope || inst.op == Op::Loop) {
      names_[value] = fmt::format("%{}", named_++);
      text = names_[value] + (inst.type == kVoid ? "" : ": " + print(inst.type)) + " = ";
    }
    text += info(inst.op).name;
    if (const std::string extra = attributes(inst); !extra.empty()) text += " " + extra;
    for (const char* separator = " "; const Value operand : inst.operands) {
      text += separator + names_[operand];
      separator = ", ";
    }
    if (!has_body(inst.op)) return line(depth, text);
    line(depth, text + " {");
    block(inst.body, depth + 1);
    if (has_statements(inst.otherwise)) line(depth, "} else {");
    block(inst.otherwise, depth + 1);
    line(depth, "}");
  }

  bool has_statements(const Block& values) const {
    return std::ranges::any_of(
        values, [&](Value value) { return info(function_[value].op).family != Family::Leaf; });
  }

  const Function& function_;
  std::vector<std::string> parameters_;
  std::vector<std::string> slots_;
  ValueMap<std::string> names_;
  std::vector<std::string> variables_;
  int named_ = 0;
  std::string text_;
};

}  // namespace

std::string print(Type type) {
  const std::string_view name = info(type.scalar).name;
  return type.lanes == 1 ? std::string(name) : fmt::format("{}x{}", name, type.lanes);
}

std::string print(const Function& function) { return Printer(function).run(); }

}  // namespace cellwise::ir
