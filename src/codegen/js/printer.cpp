// Prints a function as JavaScript, for pages that have no GPU.

#include "codegen/js.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

#include "cellwise/error.hpp"
#include "codegen/js/expressions.hpp"
#include "codegen/json.hpp"
#include "ir/traits.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::codegen {
namespace {

using namespace ir;

constexpr std::string_view kAxisNames = "xyz";

/// Such as "Uint8Array".
std::string typed_array(Storage storage) {
  std::string name(name_of(storage));
  name[0] += 'A' - 'a';
  return name + "Array";
}

class Printer {
 public:
  explicit Printer(const Function& cell) : cell_(cell) {}

  std::string run() && {
    describe();
    open(fmt::format("function ([sizeX, sizeY = 1, sizeZ = 1], args, seed = [0, 0]{}) {{",
                     cell_.scheduled ? ", memory" : ""));
    if (contains(cell_, cell_.body, Op::Bitcast)) line("{}", js::kBitcastHelpers);
    unpack_arguments();
    const std::vector<std::string> outputs = cell_.scheduled ? view_buffers() : allocate_outputs();
    for (int i = 0; const Variable& variable : cell_.variables) {
      if (variable.length > 0) line("const t{} = new Array({});", i, variable.length);
      ++i;
    }
    open("const compute = (x, y, z, cell) => {");
    reset_variables();
    block(cell_.body, {});
    close("};");
    open("for (let z = 0, cell = 0; z < sizeZ; z++) {");
    line(
        "for (let y = 0; y < sizeY; y++) for (let x = 0; x < sizeX; x++) compute(x, y, z, "
        "cell++);");
    close();
    line("return [{}];", fmt::join(outputs, ", "));
    close();
    return std::move(text_);
  }

 private:
  template <typename... Values>
  void line(fmt::format_string<Values...> pattern, Values&&... values) {
    text_.append(2 * depth_, ' ');
    text_ += fmt::format(pattern, std::forward<Values>(values)...) + '\n';
  }

  void open(std::string_view text) {
    line("{}", text);
    ++depth_;
  }

  void close(std::string_view text = "}") {
    --depth_;
    line("{}", text);
  }

  void describe() {
    line("/* Kernel {}. Gives {{ data, components }} for each output.", string_literal(cell_.name));
    for (int i = 0; const Parameter& parameter : cell_.parameters) {
      const auto [storage, components] = parameter.element;
      line(" * args[{}] is {}: {}{}", i++, string_literal(parameter.name),
           parameter.rank > 0 ? fmt::format("{{ data: {}, shape }} of rank {}",
                                            typed_array(storage), parameter.rank)
                              : std::string(name_of(storage)),
           components > 1 ? fmt::format(", in vectors of {}", components) : "");
      if (parameter.wide)
        line(" * Each of its numbers is given as three floats that add up to it.");
    }
    line(" */");
  }

  /// A parameter's uniforms are named `u` followed by their slot.
  void unpack_arguments() {
    for (int i = 0; i < std::ssize(cell_.parameters); ++i) {
      const Parameter& parameter = cell_.parameters[i];
      std::vector<std::string> words(slot::of_parameter(cell_, i + 1) -
                                     slot::of_parameter(cell_, i));
      std::ranges::generate(
          words, [&, at = slot::of_parameter(cell_, i)]() mutable { return uniform(at++); });
      // A whole number stays exact, as it would in a kernel that was compiled for one.
      const std::string_view convert = parameter.element.storage == Storage::Float32
                                           ? "Number.isInteger(v) ? v : Math.fround(v)"
                                           : "v | 0";
      if (parameter.rank > 0) {
        line("const {{ data: in{0}, shape: [{1}] }} = args[{0}];", i, fmt::join(words, ", "));
      } else {
        line("const [{}] = [args[{}]].flat().map((v) => {});", fmt::join(words, ", "), i, convert);
      }
    }
  }

  std::vector<std::string> allocate_outputs() {
    std::vector<std::string> outputs;
    for (const Element output : cell_.outputs) {
      line("const out{} = new {}(sizeX * sizeY * sizeZ * {});", outputs.size(),
           typed_array(output.storage), output.components);
      outputs.push_back(
          fmt::format("{{ data: out{}, components: {} }}", outputs.size(), output.components));
    }
    return outputs;
  }

  /// The caller has made the outputs, so there are none to return.
  std::vector<std::string> view_buffers() {
    for (int i = 0; const Buffer& buffer : cell_.buffers) {
      const Storage storage = buffer.storage == Storage::Uint32 ? Storage::Int32 : buffer.storage;
      line("const buffer{} = new {}({});", i++, typed_array(storage),
           buffer.role == Buffer::Role::Input ? fmt::format("in{}.buffer", buffer.index)
                                              : fmt::format("memory[{}]", buffer.index));
    }
    return {};
  }

  void reset_variables() {
    for (int i = 0; const Variable& variable : cell_.variables) {
      if (variable.length > 0) {
        line("t{}.fill({});", i++, zero(variable.type));
      } else {
        line("let t{} = {};", i++, zero(variable.type));
      }
    }
  }

  static std::string_view zero(Type type) { return type == kBool ? "false" : "0"; }
  static std::string name(Value value) { return fmt::format("v{}", value.index); }

  static std::string uniform(int at) {
    if (at >= slot::kFirstParameter) return fmt::format("u{}", at);
    if (at == slot::kZero || (at >= slot::kBegin && at < slot::kEnd)) return "0";
    if (at >= slot::kSeed) return fmt::format("seed[{}] | 0", at - slot::kSeed);
    return fmt::format("size{}", "XYZ"[at % 3]);
  }

  void block(const Block& body, Value owner) {
    for (const Value value : body) statement(value, owner);
  }

  void construct(Value value, std::string_view head) {
    open(fmt::format("exit{}: {}{{", value.index, head));
    block(cell_[value].body, value);
    close();
  }

  void statement(Value value, Value owner) {
    const Inst& inst = cell_[value];
    std::vector<std::string> operands;
    std::ranges::transform(inst.operands, std::back_inserter(operands), name);
    const auto define = [&](const std::string& text) { line("const {} = {};", name(value), text); };
    switch (inst.op) {
      case Op::If:
        open(fmt::format("if ({}) {{", operands[0]));
        block(inst.body, value);
        if (!inst.otherwise.empty()) {
          --depth_;
          open("} else {");
          block(inst.otherwise, value);
        }
        return close();
      case Op::Scope: return construct(value, "");
      case Op::Loop: return construct(value, "for (;;) ");
      case Op::For:
        return construct(
            value, fmt::format("for (let {0} = 0; {0} < {1}; {0}++) ", name(value), operands[0]));
      case Op::Exit: return line("break exit{};", inst.operands[0].index);
      case Op::BreakIf: return line("if ({}) break exit{};", operands[0], owner.index);
      case Op::Set: return line("t{} = {};", inst.variable(), operands[0]);
      case Op::SetAt:
        return line("if ({1} >>> 0 < t{0}.length) t{0}[{1}] = {2};", inst.variable(), operands[0],
                    operands[1]);
      case Op::Fault:
        return line("if ({}) throw new Error({}.replace('{{detail}}', {}) + ', in cell ' + {});",
                    operands[0], string_literal(cell_.fault_sites[inst.site()].message),
                    operands[2], operands[1]);
      case Op::Store: return line("buffer{}[{}] = {};", inst.buffer(), operands[0], operands[1]);
      case Op::Yield: return yield(operands);

      case ANY_ELEMENTWISE:
        return define(js::operation(inst, cell_[inst.operands.back()].type.scalar, operands));
      case Op::Constant: return define(js::literal(inst));
      case Op::Uniform: return define(uniform(inst.slot()));
      case Op::Cell:
      case Op::GroupId: return define({kAxisNames[inst.axis()]});
      case Op::ThreadId: return define("0");
      case Op::Load: return define(fmt::format("buffer{}[{}] ?? 0", inst.buffer(), operands[0]));
      case Op::Get: return define(fmt::format("t{}", inst.variable()));
      case Op::GetAt:
        return define(fmt::format("t{}[{}] ?? {}", inst.variable(), operands[0], zero(inst.type)));
      case Op::Read: return define(read(inst, operands));

      // Only a native call needs vectors.
      case Op::Call:
      case ANY_LANE_OPERATION:
        throw CompileError(fmt::format(
            "kernel '{}' calls a function in a shader language, which JavaScript cannot run",
            cell_.name));
      case Op::Opaque:
      case ANY_WRITTEN_OR_UNFOLDED:
      case Op::Atomic:
      case Op::CompareExchange:
      case Op::Prefetch:
      case ANY_COOPERATION:
      case ANY_SCHEDULING: break;
    }
    unexpected(inst.op, "the JavaScript printer");
  }

  std::string read(const Inst& inst, const std::vector<std::string>& indices) const {
    const Parameter& array = cell_.parameters[inst.parameter()];
    const int first = slot::of_parameter(cell_, inst.parameter());
    std::string position;
    std::string guards;
    // Under Flat, the last index goes with the last axis, and missing axes have extent 1.
    for (int axis = array.rank - static_cast<int>(indices.size()); std::string index : indices) {
      const std::string extent = axis >= 0 ? uniform(first + axis) : "1";
      ++axis;
      switch (array.boundary) {
        case Boundary::Zero: guards += fmt::format("{} >>> 0 < {} && ", index, extent); break;
        case Boundary::Clamp:
          index = fmt::format("Math.min(Math.max({}, 0), {} - 1)", index, extent);
          break;
        case Boundary::Wrap: index = fmt::format("({0} % {1} + {1}) % {1}", index, extent); break;
        case Boundary::Flat: break;
      }
      position = position.empty() ? index : fmt::format("({}) * {} + {}", position, extent, index);
    }
    if (array.element.components > 1) {
      position =
          fmt::format("({}) * {} + {}", position, array.element.components, inst.component());
    }
    std::string value = fmt::format("in{}[{}]", inst.parameter(), position);
    if (array.boundary == Boundary::Flat) value = fmt::format("({} ?? 0)", value);
    if (array.element.storage == Storage::Uint32) value += " | 0";
    if (guards.empty()) return value;
    return fmt::format("{} ? {} : 0", guards.substr(0, guards.rfind(" &&")), value);
  }

  void yield(const std::vector<std::string>& operands) {
    auto next = operands.begin();
    for (int i = 0; const Element output : cell_.outputs) {
      for (int component = 0; component < output.components; ++component) {
        line("out{}[cell * {} + {}] = {};", i, output.components, component, *next++);
      }
      ++i;
    }
  }

  const Function& cell_;
  std::string text_;
  std::size_t depth_ = 0;
};

}  // namespace

std::string print_js(const Function& cell) {
  const auto is_foreign = [](Element element) {
    return is_half(element.storage) || size_of(element.storage) == 8;
  };
  if (cell.precision == Precision::Double ||
      (traits_of(cell) & (trait::kDoubles | trait::kLongs)) != 0 ||
      std::ranges::any_of(cell.outputs, is_foreign) ||
      std::ranges::any_of(cell.parameters, is_foreign, &Parameter::element)) {
    throw DeviceError(fmt::format(
        "kernel '{}' has 64-bit numbers or 16-bit floats, so it cannot be printed as JavaScript",
        cell.name));
  }
  if (const std::string_view feature = wide_feature_of(cell); !feature.empty()) {
    throw DeviceError(fmt::format("kernel '{}' has {}, so it cannot be printed as JavaScript",
                                  cell.name, feature));
  }
  return Printer(cell).run();
}

}  // namespace cellwise::codegen
