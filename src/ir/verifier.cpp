#include "ir/verifier.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "cellwise/error.hpp"
#include "ir/builder.hpp"
#include "ir/traits.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::ir {
namespace {

bool is_index_of(int index, const auto& table) { return index >= 0 && index < std::ssize(table); }

bool is_join(Op op) { return op == Op::Add || op == Op::Min || op == Op::Max; }

bool is_canonical(Bits bits, Type type) {
  if (type.scalar == Scalar::Bool) return bits == 0 || bits == 1;
  const Bits beyond = bits >> (type.width() - 1);
  return beyond == 0 || beyond == -1;
}

bool allows(Relaxation listed, Relaxation given) {
  return given != Relaxation::None &&
         (given == listed || (given == Relaxation::Guarded && listed == Relaxation::InDomain) ||
          (given == Relaxation::Speculative && listed == Relaxation::Unordered));
}

class Verifier {
 public:
  Verifier(const Function& function, std::string_view producer)
      : function_(function),
        producer_(producer),
        slots_(slot::count(function)),
        visible_(function),
        placed_(function) {}

  void run() {
    declarations();
    block(function_.body);
    current_ = {};
    require(function_.scheduled ||
                (!function_.body.empty() && function_[function_.body.back()].op == Op::Yield),
            "a cell function must end in yield");
  }

 private:
  void require(bool holds, std::string_view rule) const {
    if (!holds) fail(rule);
  }

  [[noreturn]] void fail(std::string_view rule) const {
    const std::string where =
        current_ ? fmt::format(" at {} #{}", info(function_[current_].op).name, current_.index)
                 : "";
    throw MalformedError(
        fmt::format("{} left '{}' malformed{}: {}", producer_, function_.name, where, rule));
  }

  Type operand(const Inst& inst, int index) const { return function_[inst.operands[index]].type; }

  void declarations() const {
    // A fragment shader reads the old contents of its outputs as further inputs.
    const auto inputs = std::ssize(function_.parameters) + std::ssize(function_.outputs);
    for (const Buffer& buffer : function_.buffers) {
      require(buffer.role != Buffer::Role::Input || (buffer.index >= 0 && buffer.index < inputs),
              "a buffer names no parameter");
      require(buffer.role != Buffer::Role::Output ||
                  (buffer.index >= 0 && buffer.index < function_.output_count()),
              "a buffer names no output");
    }
    for (const Parameter& each : function_.parameters) {
      require(each.rank > 0 || (!each.is_written() && !each.is_view()),
              "only an array can be written or a view");
      require(!each.is_written() || each.boundary != Boundary::Flat, "a written array is not flat");
    }
  }

  void block(const Block& values) {
    for (const Value value : values) {
      current_ = value;
      require(!placed_[value], "an instruction appears twice");
      placed_[value] = true;
      const Inst& inst = function_[value];
      require(value == values.back() || (inst.op != Op::Exit && inst.op != Op::Yield),
              "it must end its block");
      placement(inst);
      types(inst);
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

  void placement(const Inst& inst) const {
    for (const Value used : inst.operands) {
      require(is_index_of(used.index, function_.insts) && visible_[used],
              "an operand is not visible here");
    }
    require(has_body(inst.op) || inst.body.empty(), "it takes no body");
    require(inst.op == Op::If || inst.otherwise.empty(), "it takes no second body");
    const Level level = info(inst.op).level;
    require(level != Level::ScheduledProgram || function_.scheduled,
            "it belongs in a scheduled program");
    require(level != Level::CellFunction || !function_.scheduled, "it belongs in a cell function");
    require(inst.op != Op::Yield || enclosing_.empty(), "it must end a cell function");
    require(
        inst.op != Op::BreakIf || (!enclosing_.empty() && is_loop(function_[enclosing_.back()].op)),
        "it must stand directly in a loop");
  }

  /// Checks the instruction's types against its row in the table of operations.
  void types(const Inst& inst) const {
    const OpInfo& row = info(inst.op);
    const auto given = static_cast<int>(inst.operands.size());
    const bool is_listed = row.operands[0] != TypeRule::Declared;
    Type data = inst.type;
    if (is_listed) {
      const int most = row.arity();
      require(given == most || (given == most - 1 && row.operands[given] == TypeRule::Mask),
              "wrong number of operands");
      for (int i = 0; i < given; ++i) {
        if (row.operands[i] == TypeRule::Data) data = operand(inst, i);
      }
    }
    const bool has_data =
        row.result == TypeRule::Data || std::ranges::count(row.operands, TypeRule::Data) > 0;
    require(!has_data || (row.accepts & info(data.scalar).kind) != 0,
            "it is not defined on this type");
    attributes(inst, data);
    for (int i = 0; is_listed && i < given; ++i) {
      require(fits(inst, row.operands[i], inst.operands[i], data), "an operand has the wrong type");
    }
    if (!is_listed || row.result == TypeRule::Declared) return declared_types(inst);
    const Type result = apply_rule(row.result, data);
    require(!is_elementwise(inst.op) || result != kVoid, "it is not defined on this type");
    require(inst.type ==
                (row.result == TypeRule::Resized ? result.with_lanes(inst.type.lanes) : result),
            "the result has the wrong type");
  }

  bool fits(const Inst& inst, TypeRule rule, Value value, Type data) const {
    const Inst& used = function_[value];
    if (rule == TypeRule::Construct) return is_loop(used.op) || used.op == Op::Scope;
    if (rule == TypeRule::Index && used.type == kInt32) return true;
    if (rule == TypeRule::Address) {
      return used.type.is_integer() && (used.type.lanes == 1 || used.type.lanes == data.lanes);
    }
    if (rule == TypeRule::Mask) data.lanes /= function_.buffers[inst.buffer()].width;
    return used.type == apply_rule(rule, data);
  }

  void declared_types(const Inst& inst) const {
    std::vector<Type> operands;
    Type result = kVoid;
    if (inst.op == Op::Uniform) {
      result = slot::type(function_, inst.slot());
    } else if (inst.op == Op::Call) {
      operands = function_.natives[inst.callee()].parameters;
      result = function_.natives[inst.callee()].result;
    } else if (is_array_access(inst.op)) {
      const Parameter& array = function_.parameters[inst.parameter()];
      const bool takes_any = array.boundary == Boundary::Flat && !inst.operands.empty();
      operands.assign(takes_any ? inst.operands.size() : array.rank, kInt32);
      (inst.op == Op::Write ? operands.emplace_back() : result) = type_of(array.element.storage);
    } else if (inst.op == Op::Pack) {
      operands.assign(inst.type.lanes, inst.type.with_lanes(1));
      result = inst.type;
    } else {
      for (const Output& output : function_.outputs) {
        operands.insert(operands.end(), output.numbers(), type_of(output.storage));
      }
    }
    require(inst.operands.size() == operands.size(), "wrong number of operands");
    for (int i = 0; i < std::ssize(operands); ++i) {
      require(operand(inst, i) == operands[i], "an operand has the wrong type");
    }
    require(inst.type == result, "the result has the wrong type");
  }

  void attributes(const Inst& inst, Type data) const {
    const bool may_lack = is_elementwise(inst.op) && inst.attributes.index() == 0;
    require(may_lack || inst.attributes.index() == info(inst.op).attributes,
            "it has the wrong kind of attributes");
    std::visit([&](const auto& attribute) { check(inst, attribute, data); }, inst.attributes);
  }

  // There is one overload for each kind of attribute.

  void check(const Inst& /*inst*/, std::monostate /*none*/, Type /*data*/) const {}

  void check(const Inst& inst, Relaxation relaxation, Type data) const {
    const OpInfo& row = info(inst.op);
    require(data != kNumber && allows(data.is_float() ? row.on_floats : row.on_ints, relaxation),
            "it cannot be relaxed in this way");
  }

  void check(const Inst& /*inst*/, attr::Unsigned /*is_unsigned*/, Type data) const {
    require(data.is_integer(), "only an integer can be unsigned");
  }

  void check(const Inst& /*inst*/, attr::Literal literal, Type data) const {
    require(is_canonical(literal.bits, data), "its bits do not fit its type");
  }

  void check(const Inst& /*inst*/, attr::Slot slot, Type /*data*/) const {
    require(slot.index >= 0 && slot.index < slots_, "no such slot");
  }

  void check(const Inst& inst, attr::Axis axis, Type /*data*/) const {
    const bool may_be_part = inst.op == Op::Cell && function_.scheduled;
    require(axis.index >= 0 && axis.index < (may_be_part ? kAxes : kPartAxis), "no such axis");
  }

  void check(const Inst& inst, attr::Variable variable, Type data) const {
    require(is_index_of(variable.index, function_.variables), "no such variable");
    const auto [type, length] = function_.variables[variable.index];
    require((length > 0) == (inst.op == Op::GetAt || inst.op == Op::SetAt),
            "only a local array takes an index");
    require(data == type, "its variable has the wrong type");
  }

  void check(const Inst& inst, attr::GridAxis axis, Type /*data*/) const {
    require(axis.index >= 0 && axis.index < (inst.op == Op::CopyIndex ? kAxes : kMaxAxes),
            "no such axis");
  }

  void check(const Inst& /*inst*/, attr::Product product, Type /*data*/) const {
    const auto is = [&](int buffer, Buffer::Role role) {
      return is_index_of(buffer, function_.buffers) && function_.buffers[buffer].role == role;
    };
    using enum Buffer::Role;
    require(is(product.sums, Fragment) && is(product.right, Tiles) &&
                (is(product.left, Fragment) || product.left == product.right),
            "it multiplies tiles, or a fragment and tiles, into a fragment");
  }

  void check(const Inst& inst, attr::Element element, Type /*data*/) const {
    require(is_index_of(element.parameter, function_.parameters), "no such parameter");
    const Parameter& array = function_.parameters[element.parameter];
    require(array.rank > 0, "it needs an array");
    require(array.is_written() == (inst.op != Op::Read) &&
                (inst.op != Op::ReadBack || !array.is_accumulator()),
            "the array has another role");
    require(element.component >= 0 && element.component < array.element.components,
            "no such component");
  }

  const Buffer& accessed(const Inst& inst) const {
    require(is_index_of(inst.buffer(), function_.buffers), "no such buffer");
    const Buffer& buffer = function_.buffers[inst.buffer()];
    require(info(inst.op).effect != Effect::Observable || buffer.role != Buffer::Role::Input,
            "inputs are read-only");
    require(function_.scheduled || info(inst.op).effect != Effect::Observable ||
                function_.is_written_parameter(buffer),
            "it belongs in a scheduled program");
    return buffer;
  }

  void check(const Inst& inst, attr::Access access, Type data) const {
    const Buffer& buffer = accessed(inst);
    require(buffer.width == 1 || data.lanes == buffer.width, "it must cover the buffer's width");
    require(data.scalar == type_of(buffer.storage).scalar, "its buffer has the wrong type");
    require(!access.streaming || inst.op == Op::Store, "only a store can be streaming");
  }

  void check(const Inst& inst, attr::Update update, Type data) const {
    require(type_of(accessed(inst).storage).width() == data.width(),
            "its buffer has the wrong type");
    const bool on_ints = is_join(update.op) || update.op == Op::And || update.op == Op::Or;
    require(data.is_float() ? update.op == Op::Add : on_ints, "there is no such atomic operation");
  }

  void check(const Inst& inst, attr::Lookahead /*ahead*/, Type /*data*/) const { accessed(inst); }

  void check(const Inst& /*inst*/, attr::Join join, Type /*data*/) const {
    require(is_join(join.op), "it must join by add, min or max");
  }

  void check(const Inst& /*inst*/, attr::Lane lane, Type data) const {
    require(lane.index >= 0 && lane.index < data.lanes, "no such lane");
  }

  void check(const Inst& /*inst*/, attr::Site site, Type /*data*/) const {
    require(is_index_of(site.index, function_.fault_sites), "no such site");
  }

  void check(const Inst& /*inst*/, attr::Callee callee, Type /*data*/) const {
    require(is_index_of(callee.index, function_.natives), "no such native function");
  }

  void check(const Inst& /*inst*/, attr::Shape shape, Type /*data*/) const {
    require(is_index_of(shape.index, function_.shapes), "no such shape");
    require(std::ranges::none_of(enclosing_,
                                 [&](Value outer) { return function_[outer].op == Op::Cells; }),
            "blocks of cells do not nest");
  }

  void check(const Inst& inst, attr::Pattern pattern, Type data) const {
    require(is_index_of(pattern.index, function_.patterns), "no such pattern");
    const std::vector<int>& lanes = function_.patterns[pattern.index];
    require(std::ssize(lanes) == inst.type.lanes, "the result has the wrong type");
    require(
        std::ranges::all_of(lanes, [&](int lane) { return lane >= 0 && lane < 2 * data.lanes; }),
        "no such lane");
  }

  const Function& function_;
  std::string_view producer_;
  int slots_;
  ValueMap<bool> visible_;
  ValueMap<bool> placed_;
  std::vector<Value> enclosing_;
  Value current_;
};

}  // namespace

Traits verify(const Function& function, std::string_view producer, Form promised) {
  Verifier(function, producer).run();
  const Traits found = traits_of(function);
  if (!promised.admits(found)) {
    throw MalformedError(fmt::format("{} left '{}' in the wrong form: it {}", producer,
                                     function.name, promised.objection(found)));
  }
  return found;
}

}  // namespace cellwise::ir
