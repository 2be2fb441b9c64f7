#include "ir/verifier.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "cellwise/error.hpp"
#include "ir/builder.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::ir {
namespace {

bool is_index_of(int index, const auto& table) { return index >= 0 && index < std::ssize(table); }

class Verifier {
 public:
  Verifier(const Function& function, std::string_view producer)
      : function_(function), producer_(producer), visible_(function), placed_(function) {}

  void run() {
    block(function_.body);
    current_ = {};
    require(function_.scheduled ||
                (!function_.body.empty() && function_[function_.body.back()].op == Op::Yield),
            "a cell function must end in yield");
  }

 private:
  void require(bool holds, std::string_view rule) const {
    if (holds) return;
    const std::string where =
        current_ ? fmt::format(" at {} #{}", info(function_[current_].op).name, current_.index)
                 : "";
    throw InternalError(
        fmt::format("{} left '{}' malformed{}: {}", producer_, function_.name, where, rule));
  }

  Type operand(const Inst& inst, int index) const { return function_[inst.operands[index]].type; }

  void signature(const Inst& inst, Type result, const std::vector<Type>& operands) const {
    require(inst.operands.size() == operands.size(), "wrong number of operands");
    for (int i = 0; i < std::ssize(operands); ++i) {
      require(operand(inst, i) == operands[i], "an operand has the wrong type");
    }
    require(inst.type == result, "the result has the wrong type");
  }

  void block(const Block& values) {
    for (const Value value : values) {
      current_ = value;
      require(!placed_[value], "an instruction appears twice");
      placed_[value] = true;
      const Inst& inst = function_[value];
      require(value == values.back() || (inst.op != Op::Exit && inst.op != Op::Yield),
              "it must end its block");
      instruction(inst);
      visible_[value] = true;
      if (has_body(inst.op)) {
        enclosing_.push_back(value);
        block(inst.body);
        block(inst.otherwise);
        enclosing_.pop_back();
        visible_[value] = false;
      }
    }
    for (const Value value : values) visible_[value] = false;
  }

  void instruction(const Inst& inst) const {
    for (const Value used : inst.operands) {
      require(is_index_of(used.index, function_.insts) && visible_[used],
              "an operand is not visible here");
    }
    require(has_body(inst.op) || inst.body.empty(), "it takes no body");
    require(inst.op == Op::If || inst.otherwise.empty(), "it takes no second body");
    if (inst.op >= Op::GroupId && inst.op <= Op::Barrier && inst.op != Op::Load) {
      require(function_.scheduled, "it belongs in a scheduled program");
    }
    if (is_elementwise(inst.op)) return elementwise(inst);
    if (is_variable_access(inst.op)) return variable_access(inst);
    if (inst.op >= Op::Load && inst.op <= Op::Prefetch) return memory_access(inst);
    if (inst.op >= Op::Splat) return lane_operation(inst);
    other(inst);
  }

  void elementwise(const Inst& inst) const {
    require(!inst.operands.empty(), "it needs operands");
    const Type last = function_[inst.operands.back()].type;
    const Type result = result_type(function_, inst.op, inst.operands);
    if (inst.op == Op::Select)
      return signature(inst, result, {kBool.with_lanes(last.lanes), last, last});

    const bool bitcast = inst.op == Op::Bitcast;
    const unsigned accepts = bitcast ? kOnInt | kOnFloat : info(inst.op).accepts;
    require((accepts & (1U << static_cast<unsigned>(last.scalar) >> 1)) != 0,
            "it is not defined on this type");
    signature(inst, result, std::vector(bitcast ? 1 : info(inst.op).arity, last));
  }

  void variable_access(const Inst& inst) const {
    require(is_index_of(inst.id, function_.variables), "no such variable");
    const auto [type, length] = function_.variables[inst.id];
    require((length > 0) == (inst.op == Op::GetAt || inst.op == Op::SetAt),
            "only a local array takes an index");
    if (inst.op == Op::Get) return signature(inst, type, {});
    if (inst.op == Op::Set) return signature(inst, kVoid, {type});
    const bool per_lane = !inst.operands.empty() && operand(inst, 0).lanes > 1;
    const Type index = kInt.with_lanes(per_lane ? type.lanes : 1);
    if (inst.op == Op::GetAt) return signature(inst, type, {index});
    signature(inst, kVoid, {index, type});
  }

  void memory_access(const Inst& inst) const {
    require(is_index_of(inst.id, function_.buffers), "no such buffer");
    const Buffer& buffer = function_.buffers[inst.id];
    if (inst.op == Op::Prefetch) return signature(inst, kVoid, {kInt});
    const bool load = inst.op == Op::Load;
    require(load || buffer.role != Buffer::Role::Input, "inputs are read-only");
    if (inst.op == Op::Atomic) {
      const bool adds_floats = static_cast<Op>(inst.aux) == Op::Add && inst.operands.size() == 2 &&
                               operand(inst, 1) == kFloat;
      return signature(inst, kVoid, {kInt, adds_floats ? kFloat : kInt});
    }

    const std::size_t required = load ? 1 : 2;
    require(inst.operands.size() >= required, "wrong number of operands");
    const int lanes = load ? inst.type.lanes : operand(inst, 1).lanes;
    require(buffer.width == 1 || lanes == buffer.width, "it must cover the buffer's width");
    const Type data = type_of(buffer.storage).with_lanes(lanes);
    std::vector operands{kInt.with_lanes(operand(inst, 0).lanes > 1 ? lanes : 1)};
    if (!load) operands.push_back(data);
    if (inst.operands.size() > required) operands.push_back(kBool.with_lanes(lanes / buffer.width));
    signature(inst, load ? data : kVoid, operands);
  }

  void lane_operation(const Inst& inst) const {
    if (inst.op == Op::Iota) return signature(inst, kInt.with_lanes(inst.type.lanes), {});
    require(!inst.operands.empty(), "it needs operands");
    const Type first = operand(inst, 0);
    const Type lane = inst.type.with_lanes(1);
    switch (inst.op) {
      case Op::Splat: return signature(inst, inst.type, {lane});
      case Op::Pack: return signature(inst, inst.type, std::vector(inst.type.lanes, lane));
      case Op::Any: return signature(inst, kBool, {kBool.with_lanes(first.lanes)});
      case Op::Shuffle: {
        require(is_index_of(inst.id, function_.patterns), "no such pattern");
        const auto lanes = static_cast<int>(function_.patterns[inst.id].size());
        return signature(inst, first.with_lanes(lanes), {first, first});
      }
      default:
        require(inst.op == Op::Reduce || (inst.id >= 0 && inst.id < first.lanes), "no such lane");
        return signature(inst, first.with_lanes(1), {first});
    }
  }

  void other(const Inst& inst) const {
    switch (inst.op) {
      case Op::Constant:
        require(inst.type != kVoid && inst.type != kNumber, "it has no such constants");
        return signature(inst, inst.type, {});
      case Op::Uniform:
        require(inst.id >= 0 && inst.id < slot::count(function_), "no such slot");
        return signature(inst, inst.type == kFloat ? kFloat : kInt, {});
      case Op::Cell:
      case Op::GroupId:
      case Op::ThreadId:
        require(inst.id >= 0 && inst.id < kAxes, "no such axis");
        return signature(inst, kInt, {});
      case Op::BreakIf:
        require(!enclosing_.empty() && is_loop(function_[enclosing_.back()].op),
                "it must stand directly in a loop");
        [[fallthrough]];
      case Op::If: return signature(inst, kVoid, {kBool});
      case Op::For: return signature(inst, kInt, {kInt});
      case Op::Exit:
        return require(inst.operands.size() == 1 && (is_loop(function_[inst.operands[0]].op) ||
                                                     function_[inst.operands[0]].op == Op::Scope),
                       "it must name an enclosing scope or loop");
      case Op::Fault: {
        require(is_index_of(inst.id, function_.fault_sites), "no such site");
        const int lanes = inst.operands.empty() ? 1 : operand(inst, 0).lanes;
        const Type word = kInt.with_lanes(lanes);
        return signature(inst, kVoid, {kBool.with_lanes(lanes), word, word});
      }
      case Op::Call:
        require(is_index_of(inst.id, function_.natives), "no such native function");
        return signature(inst, function_.natives[inst.id].result,
                         function_.natives[inst.id].parameters);
      case Op::Read: return read(inst);
      case Op::Yield: return yield(inst);
      case Op::Cells:
        require(is_index_of(inst.id, function_.shapes), "no such shape");
        return signature(inst, kVoid, std::vector(kAxes, kInt));
      case Op::Misguessed: return signature(inst, kBool, {});
      case Op::Combine: return signature(inst, inst.type, {inst.type});
      default: return signature(inst, kVoid, {});
    }
  }

  void read(const Inst& inst) const {
    require(!function_.scheduled, "it belongs in a cell function");
    require(is_index_of(inst.id, function_.parameters), "no such parameter");
    const Parameter& array = function_.parameters[inst.id];
    require(array.rank > 0 && !inst.operands.empty(), "it needs an array and an index");
    require(inst.aux >= 0 && inst.aux < array.element.components, "no such component");
    const std::size_t indices =
        array.boundary == Boundary::Flat ? inst.operands.size() : array.rank;
    signature(inst, type_of(array.element.storage), std::vector(indices, kInt));
  }

  void yield(const Inst& inst) const {
    require(!function_.scheduled && enclosing_.empty(), "it must end a cell function");
    std::vector<Type> components;
    for (const Element output : function_.outputs) {
      components.insert(components.end(), output.components, type_of(output.storage));
    }
    signature(inst, kVoid, components);
  }

  const Function& function_;
  std::string_view producer_;
  ValueMap<bool> visible_;
  ValueMap<bool> placed_;
  std::vector<Value> enclosing_;
  Value current_;
};

}  // namespace

void verify(const Function& function, std::string_view producer) {
  Verifier(function, producer).run();
}

}  // namespace cellwise::ir
