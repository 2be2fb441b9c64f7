// Writes a scheduled program as WebAssembly: its frame, its locals and its control flow.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codegen/wasm.hpp"
#include "codegen/wasm/arithmetic.hpp"
#include "codegen/wasm/memory.hpp"
#include "ir/traits.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::codegen {
namespace wasm {
namespace {

using namespace ir;

// The limits of the JavaScript API, which all engines share.
constexpr int kMaxLocals = 50'000;
constexpr std::size_t kMaxFunctionBytes = 7'654'321;

constexpr Operand kFrame{kInt32, 0};
constexpr int kFirstAddress = sizeof(FaultRecord);

class Printer {
 public:
  Printer(const Function& program, bool keeps_text)
      : program_(program),
        out_(keeps_text),
        first_uniform_(kFirstAddress +
                       4 * (static_cast<int>(program.parameters.size()) + program.output_count())),
        frame_bytes_(first_uniform_ + 4 * slot::count(program)),
        operands_(program),
        depths_(program),
        last_users_(program),
        dying_(program) {
    using namespace trait;
    require_form(program,
                 {.with = kScheduled,
                  .without = kNumbers | kExits | kBlocks | kSpeculation | kLibraryMath |
                             kEdgeCases | kTraps | kUncheckedIndices},
                 "the WebAssembly printer");
    find_last_users(program.body);
    walk(program, [&](Value value, const Inst&) {
      if (last_users_[value]) dying_[last_users_[value]].push_back(value);
    });
    for (const Buffer& buffer : program.buffers) buffers_.push_back(locate(buffer));
    for (const Variable& variable : program.variables) variables_.push_back(allocate(variable));
    block(program.body);
    reserve(0);  // The next thread's frame starts on a line of its own.
  }

  const Writer& writer() const { return out_; }
  int frame_bytes() const { return frame_bytes_; }

 private:
  /// A load or a store adds the constant term of its address by itself.
  std::pair<Value, std::int32_t> split_address(Value address) const {
    const Inst& sum = program_[address];
    if (sum.op != Op::Add || program_[sum.operands[1]].op != Op::Constant) return {address, 0};
    return {sum.operands[0], program_[sum.operands[1]].int32()};
  }

  /// A value's local is free after the last instruction of its own block that uses it, which may be
  /// a loop. A value with no user is not computed.
  void find_last_users(const Block& values) {
    const std::size_t depth = path_.size();
    for (const Value value : values) {
      const Inst& inst = program_[value];
      depths_[value] = depth;
      path_.push_back(value);
      for (bool is_address = is_memory_access(inst.op); Value used : inst.operands) {
        if (std::exchange(is_address, false)) used = split_address(used).first;
        last_users_[used] = path_[depths_[used]];
      }
      find_last_users(inst.body);
      find_last_users(inst.otherwise);
      path_.pop_back();
    }
  }

  /// Takes the address of an array from the stack.
  Operand keep_array() {
    const Operand array = out_.new_local(kInt32);
    out_.integer(kWasmReach);
    out_.op(kI32Sub);
    out_.pop(array);
    return array;
  }

  /// Adds room to the frame, and gives its offset.
  int reserve(int bytes) {
    constexpr int kLine = 64;
    const int offset = (frame_bytes_ + kLine - 1) / kLine * kLine;
    frame_bytes_ = offset + bytes;
    return offset;
  }

  void push_in_frame(int offset) {
    out_.push(kFrame);
    out_.integer(offset);
    out_.op(kI32Add);
  }

  void read_frame(int offset, Type type = kInt32) {
    out_.push(kFrame);
    out_.access(type.is_float() ? kF32Load : kI32Load, offset);
  }

  Operand locate(const Buffer& buffer) {
    if (buffer.role == Buffer::Role::Shared) {
      push_in_frame(reserve(buffer.length * static_cast<int>(size_of(buffer.storage))));
    } else {
      const auto first = buffer.role == Buffer::Role::Output ? std::ssize(program_.parameters) : 0;
      read_frame(kFirstAddress + 4 * (static_cast<int>(first) + buffer.index));
    }
    return keep_array();
  }

  Operand allocate(const Variable& variable) {
    if (variable.length == 0) return out_.new_local(variable.type);
    const int bytes = 4 * variable.length * variable.type.lanes;
    const int offset = reserve(bytes);
    push_in_frame(offset);
    out_.integer(0);
    out_.integer(bytes);
    out_.op(kMemoryFill, 0);
    push_in_frame(offset);
    return keep_array();
  }

  void block(const Block& values) {
    for (const Value value : values) {
      const Inst& inst = program_[value];
      if (inst.type.lanes > kLanes) unexpected(inst.op, "the WebAssembly printer, with its lanes");
      if (has_body(inst.op) || inst.type == kVoid) {
        statement(value);
      } else if (last_users_[value]) {
        operands_[value] = define(inst);
      }
      for (const Value dead : dying_[value]) out_.release(operands_[dead]);
    }
  }

  std::vector<Operand> operands_of(const Inst& inst) const {
    std::vector<Operand> operands;
    operands.reserve(inst.operands.size());
    for (const Value each : inst.operands) operands.push_back(operands_[each]);
    return operands;
  }

  Operand define(const Inst& inst) {
    if (inst.op == Op::GroupId) return {kInt32, 1 + inst.axis()};
    // A vector constant takes several instructions, so it is made once, outside the loops.
    if (inst.op == Op::Constant && inst.type.lanes == 1) return {inst.type, -1, inst.bits(), true};
    const std::vector<Operand> operands = operands_of(inst);
    expression(inst, operands);
    Operand result = out_.take_local(inst.type);
    result.is_uniform =
        inst.op == Op::Constant || inst.op == Op::Splat ||
        (is_elementwise(inst.op) && std::ranges::all_of(operands, &Operand::is_uniform));
    out_.pop(result);
    return result;
  }

  void expression(const Inst& inst, const std::vector<Operand>& operands) {
    const bool on_bools = inst.type.scalar == Scalar::Bool;
    const auto push_as_lane = [&](const Operand& scalar) {
      if (on_bools) out_.integer(0);
      out_.push(scalar);
      if (on_bools) out_.op(kI32Sub);
    };
    switch (inst.op) {
      case ANY_ELEMENTWISE: return write_arithmetic(out_, inst.op, operands, inst.type);
      case Op::Constant: return out_.push({inst.type, -1, inst.bits()});
      case Op::Uniform: return read_frame(first_uniform_ + 4 * inst.slot(), inst.type);
      case Op::Get: return out_.push(variables_[inst.variable()]);
      case Op::GetAt:
        return with_element(inst, [&](const Access& at) { write_load(out_, at, inst.type); });
      case Op::Load: return write_load(out_, access(inst), inst.type);
      case Op::Splat:
        if (inst.type.lanes == 1) return out_.push(operands[0]);
        push_as_lane(operands[0]);
        return out_.splat(inst.type);
      case Op::Iota: return inst.type.lanes == 1 ? out_.integer(0) : out_.iota();
      case Op::Pack: return out_.by_lanes(inst.type, [&](int i) { push_as_lane(operands[i]); });
      case Op::Extract:
        out_.push_lane(operands[0], inst.lane());
        if (!on_bools) return;
        out_.integer(1);
        return out_.op(kI32And);
      case Op::Shuffle: return shuffle(inst, operands[0], operands[1]);
      case Op::Any: return out_.any(operands[0]);
      case Op::Reduce: return write_reduction(out_, inst.join(), operands[0]);

      case Op::Opaque:
      case Op::Cell:
      case Op::GroupId:
      case Op::ThreadId:
      case Op::Set:
      case Op::SetAt:
      case Op::Store:
      case Op::Fault:
      case Op::Call:
      case Op::Read:
      case Op::Yield:
      case ANY_WRITTEN_OR_UNFOLDED:
      case Op::Atomic:
      case Op::CompareExchange:
      case Op::Prefetch:
      case ANY_COOPERATION:
      case ANY_CONTROL_FLOW:
      case ANY_SCHEDULING: unexpected(inst.op, "the WebAssembly printer");
    }
  }

  void statement(Value value) {
    const Inst& inst = program_[value];
    const std::vector<Operand> operands = operands_of(inst);
    if (is_loop(inst.op)) return loop(value);
    if (inst.op == Op::Store) return write_store(out_, access(inst), operands[1]);
    if (inst.op == Op::Fault) return fault(inst.site(), operands[0], operands[1], operands[2]);
    if (inst.op == Op::SetAt) {
      return with_element(inst, [&](const Access& at) { write_store(out_, at, operands[1]); });
    }
    if (inst.op != Op::Set && inst.op != Op::BreakIf && inst.op != Op::If) {
      unexpected(inst.op, "the WebAssembly printer");
    }
    out_.push(operands[0]);
    if (inst.op == Op::Set) return out_.pop(variables_[inst.variable()]);
    if (inst.op == Op::BreakIf) return out_.op(kBrIf, 1);
    out_.open(kIf);
    block(inst.body);
    if (!inst.otherwise.empty()) out_.otherwise();
    block(inst.otherwise);
    out_.close();
  }

  /// A `loop` inside a `block`, so that a branch to 0 repeats it and a branch to 1 leaves it.
  void loop(Value value) {
    const Inst& inst = program_[value];
    out_.open(kBlock);
    if (inst.op == Op::Loop) {
      out_.open(kLoop);
      block(inst.body);
      out_.op(kBr, 0);
    } else {
      const Operand count = operands_[inst.operands[0]];
      const Operand iteration = out_.take_local(kInt32);
      operands_[value] = iteration;
      const auto set_and_test = [&] {
        out_.op(kLocalTee, iteration.local);
        out_.push(count);
        out_.op(kI32LtS);
      };
      out_.integer(0);
      set_and_test();
      out_.op(kI32Eqz);
      out_.op(kBrIf, 0);
      out_.open(kLoop);
      block(inst.body);
      out_.push(iteration);
      out_.integer(1);
      out_.op(kI32Add);
      set_and_test();
      out_.op(kBrIf, 0);
      if (!last_users_[value]) out_.release(iteration);
    }
    out_.close();
    out_.close();
  }

  Access access(const Inst& inst) const {
    const auto [index, constant] = split_address(inst.operands[0]);
    Access result{program_.buffers[inst.buffer()].storage, buffers_[inst.buffer()],
                  operands_[index], constant, operands_[index].is_vector() ? 0 : inst.stride()};
    if (mask_of(inst)) result.mask = operands_[mask_of(inst)];
    return result;
  }

  /// A local array holds a word for each lane of each element.
  template <typename Use>
  void with_element(const Inst& inst, const Use& use) {
    const Type type = program_.variables[inst.variable()].type;
    const Operand& index = operands_[inst.operands[0]];
    const Operand word = out_.take_local(index.type);
    write_arithmetic(out_, Op::Mul, std::array{index, Operand{index.type, -1, type.lanes}},
                     index.type);
    out_.pop(word);
    use({type.is_float() ? Storage::Float32 : Storage::Int32, variables_[inst.variable()], word, 0,
         1});
    out_.release(word);
  }

  void shuffle(const Inst& inst, const Operand& a, const Operand& b) {
    std::array<int, 16> bytes{};
    for (int byte = 0; const int pick : program_.patterns[inst.pattern()]) {
      const int lane = pick / a.type.lanes * kLanes + pick % a.type.lanes;
      for (int i = 0; i < 4; ++i) bytes[byte++] = 4 * lane + i;
    }
    out_.push(a);
    out_.push(b);
    out_.shuffle(bytes);
  }

  /// Each thread keeps its first fault.
  void fault(int site, const Operand& condition, const Operand& cell, const Operand& detail) {
    out_.any(condition);
    out_.open(kIf);
    for (int lane = 0; lane < condition.type.lanes; ++lane) {
      read_frame(0);
      out_.op(kI32Eqz);
      out_.push_lane(condition, lane);
      out_.op(kI32And);
      out_.open(kIf);
      const std::array record{Operand{.bits = 1}, Operand{.bits = site}, cell, detail};
      for (int word = 0; word < std::ssize(record); ++word) {
        out_.push(kFrame);
        out_.push_lane(record[word], lane);
        out_.access(kI32Store, 4 * word);
      }
      out_.close();
    }
    out_.close();
  }

  const Function& program_;
  Writer out_;
  int first_uniform_;
  int frame_bytes_;
  ValueMap<Operand> operands_;
  std::vector<Operand> buffers_;
  std::vector<Operand> variables_;

  /// The instruction that `find_last_users` is at, and the constructs around it.
  Block path_;
  ValueMap<std::size_t> depths_;
  ValueMap<Value> last_users_;
  ValueMap<Block> dying_;
};

}  // namespace
}  // namespace wasm

WasmModule compile_wasm(const ir::Function& program) {
  const wasm::Printer printer(program, /*keeps_text=*/false);
  WasmModule module = printer.writer().module();
  if (printer.writer().count_locals() > wasm::kMaxLocals ||
      module.binary.size() > wasm::kMaxFunctionBytes) {
    throw DeviceError(fmt::format(
        "kernel '{}' is too long for one WebAssembly function, which may have {} bytes and {} "
        "variables; split it",
        program.name, wasm::kMaxFunctionBytes, wasm::kMaxLocals));
  }
  module.frame_bytes = printer.frame_bytes();
  return module;
}

std::string print_wasm(const ir::Function& program) {
  return wasm::Printer(program, /*keeps_text=*/true).writer().text();
}

}  // namespace cellwise::codegen
