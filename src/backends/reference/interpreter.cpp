#include "backends/reference/interpreter.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <iterator>
#include <optional>
#include <string>

#include "cellwise/half.hpp"
#include "ir/evaluate.hpp"

namespace cellwise::backends {
namespace {

using namespace ir;
using std::int32_t;
using std::int64_t;

template <typename Stored>
Bits load_as(const std::byte* array, int64_t index) {
  Stored stored{};
  std::memcpy(static_cast<void*>(&stored), array + index * sizeof stored, sizeof stored);
  if constexpr (std::is_integral_v<Stored>) {
    return stored;
  } else {
    return std::bit_cast<int32_t>(float{stored});
  }
}

Bits load(Storage storage, const std::byte* array, int64_t index) {
  switch (storage) {
    case Storage::Int8: return load_as<std::int8_t>(array, index);
    case Storage::Uint8: return load_as<std::uint8_t>(array, index);
    case Storage::Int16: return load_as<std::int16_t>(array, index);
    case Storage::Uint16: return load_as<std::uint16_t>(array, index);
    case Storage::Float16: return load_as<Float16>(array, index);
    case Storage::BFloat16: return load_as<BFloat16>(array, index);
    case Storage::Int64:
    case Storage::Uint64:
    case Storage::Float64: return load_as<int64_t>(array, index);
    case Storage::Int32:
    case Storage::Uint32:
    case Storage::Float32: return load_as<int32_t>(array, index);
  }
  return 0;
}

/// On a little-endian host, the first bytes are the truncated value.
void store(Storage storage, std::byte* array, int64_t index, Bits word) {
  const auto real = std::bit_cast<float>(static_cast<int32_t>(word));
  if (storage == Storage::Float16) word = Float16(real).bits;
  if (storage == Storage::BFloat16) word = BFloat16(real).bits;
  std::memcpy(array + index * size_of(storage), &word, size_of(storage));
}

class Interpreter {
 public:
  Interpreter(const Function& function, std::span<const int32_t> uniforms,
              std::span<const std::byte* const> inputs, std::span<std::byte* const> outputs,
              const std::function<void()>& poll)
      : function_(function),
        uniforms_(uniforms),
        inputs_(inputs),
        outputs_(outputs),
        poll_(poll),
        values_(function) {
    for (const Variable& variable : function.variables) {
      offsets_.push_back(static_cast<int>(variables_.size()));
      variables_.resize(variables_.size() + std::max(variable.length, 1));
    }
  }

  FaultRecord run() {
    const auto begin = uniforms_.subspan(slot::kBegin);
    const auto end = uniforms_.subspan(slot::kEnd);
    for (cell_[2] = begin[2]; cell_[2] < end[2]; ++cell_[2]) {
      for (cell_[1] = begin[1]; cell_[1] < end[1]; ++cell_[1]) {
        for (cell_[0] = begin[0]; cell_[0] < end[0]; ++cell_[0]) {
          std::ranges::fill(variables_, 0);
          run_block(function_.body, {});
        }
      }
    }
    return fault_;
  }

 private:
  /// These three return the construct that is being left, if any.
  Value run_block(const Block& block, Value owner) {
    if (function_.stoppable) poll_();
    for (const Value value : block) {
      if (const Value left = step(value, owner)) return left;
    }
    return {};
  }

  Value run_construct(Value construct) {
    const Inst& inst = function_[construct];
    Value left;
    if (inst.op == Op::For) {
      Bits& iteration = values_[construct];
      for (iteration = 0; !left && iteration < operand(inst, 0); ++iteration) {
        left = run_block(inst.body, construct);
      }
    } else {
      do {
        left = run_block(inst.body, construct);
      } while (inst.op == Op::Loop && !left);
    }
    return left == construct ? Value{} : left;
  }

  Value step(Value value, Value owner) {
    const Inst& inst = function_[value];
    Bits& result = values_[value];
    switch (inst.op) {
      case Op::If: return run_block(operand(inst, 0) != 0 ? inst.body : inst.otherwise, value);
      case Op::Scope:
      case Op::Loop:
      case Op::For: return run_construct(value);
      case Op::Exit: return inst.operands[0];
      case Op::BreakIf: return operand(inst, 0) != 0 ? owner : Value{};
      case Op::Set: variables_[offsets_[inst.variable()]] = operand(inst, 0); break;
      case Op::SetAt:
        if (Bits* element = local_element(inst)) *element = operand(inst, 1);
        break;
      case Op::Fault:
        if (operand(inst, 0) != 0 && fault_.raised == 0) {
          fault_ = {1, inst.site(), static_cast<int32_t>(operand(inst, 1)),
                    static_cast<int32_t>(operand(inst, 2))};
        }
        break;
      case Op::Yield: yield(inst); break;
      case Op::Store: {
        const Buffer& buffer = function_.buffers[inst.buffer()];
        store(buffer.storage, outputs_[buffer.index], operand(inst, 0), operand(inst, 1));
        break;
      }

      case ANY_ELEMENTWISE:
        result = evaluate(inst.op, function_[inst.operands.back()].type.scalar, operand(inst, 0),
                          operand(inst, 1), operand(inst, 2));
        break;
      case Op::Constant: result = inst.bits(); break;
      case Op::Uniform: result = uniforms_[inst.slot()]; break;
      case Op::Cell:
      case Op::GroupId: result = cell_[inst.axis()]; break;
      case Op::Load: {
        const Buffer& buffer = function_.buffers[inst.buffer()];
        const bool is_input = buffer.role == Buffer::Role::Input;
        result = load(buffer.storage, is_input ? inputs_[buffer.index] : outputs_[buffer.index],
                      operand(inst, 0));
        break;
      }
      case Op::Get: result = variables_[offsets_[inst.variable()]]; break;
      case Op::GetAt: {
        const Bits* element = local_element(inst);
        result = element != nullptr ? *element : 0;
        break;
      }
      case Op::Read:
      case Op::ReadBack: result = read(inst); break;
      case Op::Write: write(inst); break;
      case Op::Coordinate:
      case Op::Extent:

      case Op::Opaque:
      case Op::ThreadId:
      case Op::Call:
      case Op::Atomic:
      case Op::CompareExchange:
      case Op::Prefetch:
      case ANY_COOPERATION:
      case ANY_LANE_OPERATION:
      case ANY_SCHEDULING: unexpected(inst.op, "the interpreter");
    }
    return {};
  }

  Bits operand(const Inst& inst, int index) const {
    return index < std::ssize(inst.operands) ? values_[inst.operands[index]] : 0;
  }

  Bits* local_element(const Inst& inst) {
    const Bits index = operand(inst, 0);
    if (index < 0 || index >= function_.variables[inst.variable()].length) return nullptr;
    return &variables_[offsets_[inst.variable()] + index];
  }

  Bits read(const Inst& inst) const {
    const Parameter& array = function_.parameters[inst.parameter()];
    const std::optional<int64_t> address = address_of(inst);
    if (!address) return 0;
    return load(array.element.storage,
                array.is_written() ? outputs_[function_.output_of(inst.parameter())]
                                   : inputs_[inst.parameter()],
                *address);
  }

  void write(const Inst& inst) const {
    const Parameter& array = function_.parameters[inst.parameter()];
    const Storage storage = array.element.storage;
    const std::optional<int64_t> address = address_of(inst);
    if (!address) return;
    Bits number = values_[inst.operands.back()];
    if (array.is_accumulator())
      number = evaluate(join_of(array.role), type_of(storage).scalar, read(inst), number, 0);
    store(storage, outputs_[function_.output_of(inst.parameter())], *address, number);
  }

  std::optional<int64_t> address_of(const Inst& inst) const {
    const Parameter& array = function_.parameters[inst.parameter()];
    const auto words = uniforms_.subspan(slot::of_parameter(function_, inst.parameter()));
    const auto extents = words.first(array.rank);
    const std::optional<int64_t> position = array.boundary == Boundary::Flat
                                                ? locate_flat(inst, extents)
                                                : locate(inst, extents, array.boundary);
    if (!position) return std::nullopt;
    if (!array.is_view()) return *position * array.element.components + inst.component();

    // The offset, and then the strides.
    const auto number = [&](int index) -> int64_t {
      if (array.addressing == Parameter::Addressing::Strided) return words[array.rank + index];
      return load_as<int64_t>(std::as_bytes(words.subspan(array.rank)).data(), index);
    };
    int64_t address = number(0) + inst.component();
    int64_t rest = *position;
    for (int axis = array.rank - 1; axis >= 0; rest /= extents[axis--]) {
      address += rest % extents[axis] * number(axis + 1);
    }
    return address;
  }

  std::optional<int64_t> locate(const Inst& inst, std::span<const int32_t> extents,
                                Boundary boundary) const {
    int64_t position = 0;
    for (int axis = 0; const int64_t extent : extents) {
      int64_t index = operand(inst, axis++);
      if (boundary == Boundary::Clamp) index = std::clamp<int64_t>(index, 0, extent - 1);
      if (boundary == Boundary::Wrap) index = (index % extent + extent) % extent;
      if (index < 0 || index >= extent) return std::nullopt;
      position = position * extent + index;
    }
    return position;
  }

  /// The last index goes with the last axis, and missing axes have extent 1. The address wraps.
  std::optional<int64_t> locate_flat(const Inst& inst, std::span<const int32_t> extents) const {
    std::uint32_t position = 0;
    auto axis = std::ssize(extents) - std::ssize(inst.operands);
    for (const Value index : inst.operands) {
      position = position * (axis >= 0 ? extents[axis] : 1) + values_[index];
      ++axis;
    }
    std::uint32_t length = 1;
    for (const int32_t extent : extents) length *= extent;
    if (position >= length) return std::nullopt;
    return position;
  }

  void yield(const Inst& inst) {
    const auto size = uniforms_.subspan(slot::kSize);
    const int64_t position = (int64_t{cell_[2]} * size[1] + cell_[1]) * size[0] + cell_[0];
    const int64_t cells = int64_t{size[0]} * size[1] * size[2];
    int next = 0;
    for (auto array = outputs_.begin(); const Output& output : function_.outputs) {
      const int width = output.components;
      for (int i = 0; i < output.numbers(); ++i) {
        const int64_t address = output.is_planar
                                    ? (i / width * cells + position) * width + i % width
                                    : position * output.numbers() + i;
        store(output.storage, *array, address, operand(inst, next++));
      }
      ++array;
    }
  }

  const Function& function_;
  std::span<const int32_t> uniforms_;
  std::span<const std::byte* const> inputs_;
  std::span<std::byte* const> outputs_;
  const std::function<void()>& poll_;
  ValueMap<Bits> values_;
  std::vector<Bits> variables_;
  std::vector<int> offsets_;
  Extent3 cell_{};
  FaultRecord fault_;
};

}  // namespace

FaultRecord interpret(const Function& function, std::span<const int32_t> uniforms,
                      std::span<const std::byte* const> inputs, std::span<std::byte* const> outputs,
                      const std::function<void()>& poll) {
  return Interpreter(function, uniforms, inputs, outputs, poll).run();
}

}  // namespace cellwise::backends
