// Prints a scheduled program as LLVM assembly: its entry point, variables and control flow.

#include <utility>

#include "cellwise/error.hpp"
#include "codegen/llvm.hpp"
#include "codegen/llvm/arithmetic.hpp"
#include "codegen/llvm/memory.hpp"
#include "ir/traits.hpp"

namespace cellwise::codegen {
namespace llvm {
namespace {

using namespace ir;

// LLVM's time is quadratic in a basic block's length, so a long program gets short basic blocks.
constexpr std::size_t kLongProgram = 4000;
constexpr int kLongestBlock = 192;
constexpr const char* kEnd = "end";

class Printer {
 public:
  Printer(const Function& program, const Target& target)
      : program_(program),
        target_(target),
        is_long_(program.insts.size() > kLongProgram),
        operands_(program),
        addresses_(program),
        in_address_(program) {
    walk(program, [&](Value, const Inst& inst) {
      if (inst.op == Op::Load || inst.op == Op::Store) mark_address(inst.operands[0]);
    });
  }

  std::string print() {
    for (const Buffer& buffer : program_.buffers) buffers_.push_back(locate(buffer));
    for (const Variable& variable : program_.variables) variables_.push_back(allocate(variable));
    block(program_.body);
    out_.jump(kEnd, kEnd);
    // Non-temporal stores are ordered only by a full fence.
    if (bypasses_cache_) out_.line("fence seq_cst");
    return fmt::format(
        "define void @{}(ptr noalias %arrays, ptr noalias %uniforms, ptr noalias %scratch, "
        "ptr %fault, ptr %stop, i32 %group0, i32 %group1, i32 %group2) nounwind "
        "\"warn-stack-size\"=\"{}\" {{\n{}  ret void\n}}\n\n{}",
        kLlvmEntry, kMaxStackBytes, out_.text(), kMemoryMetadata);
  }

 private:
  static bool is_exact_sum(const Inst& inst) { return inst.relaxation() == Relaxation::NoWrap; }

  /// Address arithmetic is also emitted in 64 bits, so that LLVM can strength-reduce it to
  /// pointers.
  void mark_address(Value address) {
    for (Block pending{address}; !pending.empty();) {
      const Inst& inst = program_[pending.back()];
      const bool is_new = inst.type == kInt32 && !std::exchange(in_address_[pending.back()], true);
      pending.pop_back();
      if (is_new && is_exact_sum(inst))
        pending.insert(pending.end(), inst.operands.begin(), inst.operands.end());
    }
  }

  Operand widen(Value value) {
    const Inst& inst = program_[value];
    if (inst.op == Op::Constant) return Operand{"i64"}.literal(inst.bits());
    if (!is_exact_sum(inst)) return out_.cast("sext", operands_[value], "i64");
    return out_.binary(fmt::format("{} nsw", info(inst.op).name), addresses_[inst.operands[0]],
                       addresses_[inst.operands[1]]);
  }

  Operand field(const Operand& like, std::string_view table, int index) {
    return out_.define({"ptr"}, "getelementptr {}, ptr {}, i32 {}", like.type(), table, index);
  }

  Operand read_field(const Operand& like, std::string_view table, int index) {
    return out_.define(like, "load {}, {}, !invariant.load !0", like.type(),
                       field(like, table, index));
  }

  Operand locate(const Buffer& buffer) {
    if (buffer.role == Buffer::Role::Shared) {
      return field({"i8"}, "%scratch", static_cast<int>(scratch_bytes(program_, buffers_.size())));
    }
    const auto first = buffer.role == Buffer::Role::Output ? std::ssize(program_.parameters) : 0;
    return read_field({"ptr"}, "%arrays", static_cast<int>(first) + buffer.index);
  }

  /// A local array holds integers.
  static Storage word_of(Type type) { return type.width() == 64 ? Storage::Int64 : Storage::Int32; }

  Operand allocate(const Variable& variable) {
    const Operand element = typed(variable.type);
    if (variable.length == 0) {
      Operand slot = out_.define({"ptr"}, "alloca {}", element.type());
      out_.line("store {}, {}", element.zero(), slot);
      return slot;
    }
    const int words = variable.length * element.lanes;
    const std::size_t bytes = words * size_of(word_of(variable.type));
    Operand slot = out_.define({"ptr"}, "alloca [{} x i8], align 64", bytes);
    out_.line("call void @llvm.memset({}, i8 0, i64 {}, i1 false)", slot, bytes);
    return slot;
  }

  void block(const Block& values) {
    for (const Value value : values) {
      if (is_long_ && out_.block_length() > kLongestBlock) end_block();
      const Inst& inst = program_[value];
      std::vector<Operand> operands;
      operands.reserve(inst.operands.size());
      for (const Value operand : inst.operands) operands.push_back(operands_[operand]);
      if (const std::optional<Operand> result = instruction(value, operands)) {
        operands_[value] = *result;
        if (in_address_[value]) addresses_[value] = widen(value);
      }
    }
  }

  /// Splits the basic block with a branch that is never taken, but that LLVM cannot remove. Both
  /// ways go on, or LLVM would sink all the code below the last such branch.
  void end_block() {
    const auto read_zero = [&] {
      return out_.define({"i32"}, "load volatile i32, {}",
                         field({"i32"}, "%uniforms", slot::kZero));
    };
    const Operand zero = read_zero();
    const std::string after = out_.new_label();
    out_.continue_if(out_.compare("ne", zero, zero.zero()), after);
    read_zero();
    out_.jump(after, after);
  }

  /// Returns from the work group if the launch has been asked to stop.
  void poll() {
    const Operand stop = out_.define({"i8"}, "load atomic i8, ptr %stop monotonic, align 1");
    out_.continue_if(out_.compare("eq", stop, stop.zero()), kEnd);
  }

  /// Such a loop ends soon by itself, and would be slowed the most by a poll.
  bool is_brief(const Inst& loop) const {
    constexpr std::int32_t kMostIterations = 1 << 20;
    if (loop.op != Op::For || contains(program_, loop.body, Op::For) ||
        contains(program_, loop.body, Op::Loop))
      return false;
    const Inst& count = program_[loop.operands[0]];
    return count.op == Op::Constant && count.int32() <= kMostIterations;
  }

  void loop(Value value) {
    const Inst& inst = program_[value];
    const std::string before = out_.new_label(), top = out_.new_label(), again = out_.new_label();
    const std::string outer_exit = std::exchange(loop_exit_, out_.new_label());
    out_.jump(before, before);
    out_.jump(top, top);
    if (inst.op == Op::For) {
      addresses_[value] =
          out_.define({"i64"}, "phi i64 [0, %{}], [%{}.next, %{}]", before, top, again);
      operands_[value] = out_.cast("trunc nuw nsw", addresses_[value], "i32");
      const Operand count = out_.cast("sext", operands_[inst.operands[0]], "i64");
      out_.continue_if(out_.compare("slt", addresses_[value], count), loop_exit_);
    }
    if (program_.stoppable && !is_brief(inst)) poll();
    block(inst.body);
    out_.jump(again, again);
    if (inst.op == Op::For) out_.line("%{}.next = add nuw nsw {}, 1", top, addresses_[value]);
    out_.jump(top, std::exchange(loop_exit_, outer_exit));
  }

  void branch(const Inst& inst) {
    const std::string otherwise = out_.new_label(), after = out_.new_label();
    out_.continue_if(operands_[inst.operands[0]], otherwise);
    block(inst.body);
    out_.jump(after, otherwise);
    block(inst.otherwise);
    out_.jump(after, after);
  }

  /// Gives nothing for a statement.
  std::optional<Operand> instruction(Value value, const std::vector<Operand>& operands) {
    const Inst& inst = program_[value];
    const Operand result = typed(inst.type);
    const auto conversion = [](const Operand& word, const char* for_truth) {
      return word.element == "i1" ? for_truth : "bitcast";
    };
    switch (inst.op) {
      case ANY_ELEMENTWISE: return write_arithmetic(out_, inst, operands, program_.math, target_);
      case Op::Constant: return constant(inst.type, inst.bits());
      case Op::Uniform: return read_field(result, "%uniforms", inst.slot());
      case Op::GroupId: return Operand{"i32", 1, fmt::format("%group{}", inst.axis())};
      case Op::Get:
        return out_.define(result, "load {}, {}", result.type(), variables_[inst.variable()]);
      case Op::GetAt: {
        const Operand words = write_load(out_, element_of(inst.variable(), operands[0]), false);
        return out_.cast(conversion(result, "trunc"), words, result.element);
      }
      case Op::Load:
        return write_load(out_, access(inst, result.lanes),
                          program_.buffers[inst.buffer()].role == Buffer::Role::Input);
      case Op::Splat: return out_.splat(operands[0], result.lanes);
      case Op::Iota: return Writer::ramp(result.lanes, 1);
      case Op::Extract:
        return out_.define(result, "extractelement {}, i32 {}", operands[0], inst.lane());
      case Op::Any: return out_.any(operands[0]);
      case Op::Shuffle:
        return out_.define(result, "shufflevector {}, {}, {} <i32 {}>", operands[0], operands[1],
                           result.of("i32").type(),
                           fmt::join(program_.patterns[inst.pattern()], ", i32 "));
      case Op::Reduce: return reduce(inst.join(), operands[0]);

      case Op::Set: out_.line("store {}, {}", operands[0], variables_[inst.variable()]); break;
      case Op::SetAt: {
        const Access element = element_of(inst.variable(), operands[0]);
        const Operand words = out_.cast(conversion(operands[1], "zext"), operands[1],
                                        typed(type_of(element.storage)).element);
        write_store(out_, element, words, false);
        break;
      }
      case Op::Store: {
        const bool streaming = inst.get<attr::Access>().streaming;
        bypasses_cache_ = bypasses_cache_ || streaming;
        write_store(out_, access(inst, operands[1].lanes), operands[1], streaming);
        break;
      }
      case Op::Atomic:
        write_atomic(out_, access(inst, 1), inst.get<attr::Update>().op, operands[1]);
        break;
      case Op::CompareExchange:
        return write_compare_exchange(out_, access(inst, 1), operands[1], operands[2]);
      case Op::Prefetch:
        write_prefetch(out_, access(inst, 1), inst.get<attr::Lookahead>().distance);
        break;
      case Op::If: branch(inst); break;
      case Op::Loop:
      case Op::For: loop(value); break;
      case Op::BreakIf:
        out_.continue_if(out_.binary("xor", operands[0], operands[0].literal(1)), loop_exit_);
        break;
      case Op::Fault: fault(inst.site(), operands[0], operands[1], operands[2]); break;

      case Op::Opaque:
      case Op::Cell:
      case Op::ThreadId:
      case Op::Scope:
      case Op::Exit:
      case Op::Call:
      case Op::Read:
      case Op::Yield:
      case ANY_WRITTEN_OR_UNFOLDED:
      case ANY_COOPERATION:
      case Op::Pack:
      case ANY_SCHEDULING: ir::unexpected(inst.op, "the LLVM printer");
    }
    return std::nullopt;
  }

  Access access(const Inst& inst, int lanes) {
    const Value address = inst.operands[0];
    Access result{program_.buffers[inst.buffer()].storage, buffers_[inst.buffer()],
                  in_address_[address] ? addresses_[address] : operands_[address], lanes};
    if (inst.op != Op::Load && inst.op != Op::Store) return result;
    result.is_long = program_[address].type.width() == 64;
    result.stride = inst.stride();
    if (!mask_of(inst)) return result;
    result.mask = operands_[mask_of(inst)];
    if (target_.faults.ignores_known_masks && result.mask->lanes > 1 && result.stride == 1)
      result.mask = hidden(*result.mask);
    return result;
  }

  /// The same mask, of which LLVM knows no lane.
  Operand hidden(const Operand& mask) {
    const Operand zero = read_field({"i32"}, "%uniforms", slot::kZero);
    return out_.binary("xor", mask, out_.splat(out_.compare("ne", zero, zero.zero()), mask.lanes));
  }

  Access element_of(int variable, const Operand& index) {
    const Type type = program_.variables[variable].type;
    const Operand word = out_.binary("mul", index, index.literal(type.lanes));
    return {word_of(type), variables_[variable],
            index.lanes == 1 ? out_.cast("zext", word, "i64")
                             : out_.binary("add", word, Writer::ramp(type.lanes, 1)),
            type.lanes, 1};
  }

  Operand reduce(Op op, const Operand& vector) {
    const Operand lane{vector.element};
    const bool on_floats = vector.is_float();
    if (op == Op::Add && on_floats) {
      return out_.define(lane, "call reassoc {0} @llvm.vector.reduce.fadd({0} -0.0, {1})",
                         lane.element, vector);
    }
    const char* name = op == Op::Add   ? "add"
                       : op == Op::Min ? (on_floats ? "fminimum" : "smin")
                                       : (on_floats ? "fmaximum" : "smax");
    return out_.intrinsic(lane, fmt::format("vector.reduce.{}", name), {vector});
  }

  void fault(int site, const Operand& condition, Operand cell, Operand detail) {
    const std::string after = out_.new_label();
    out_.continue_if(out_.any(condition), after);
    const Operand raised = out_.define({"i32"}, "atomicrmw xchg ptr %fault, i32 1 monotonic");
    out_.continue_if(out_.compare("eq", raised, raised.zero()), after);
    if (condition.lanes > 1) {
      const Operand bits = out_.define({fmt::format("i{}", condition.lanes)}, "bitcast {} to i{}",
                                       condition, condition.lanes);
      const Operand lane = out_.intrinsic(bits, "cttz", {bits, {"i1", 1, "true"}});
      for (Operand* word : {&cell, &detail})
        *word = out_.define({"i32"}, "extractelement {}, {}", *word, lane);
    }
    for (int index = 1; const Operand& word : {constant(kInt32, site), cell, detail}) {
      out_.line("store {}, {}", word, field(word, "%fault", index++));
    }
    out_.jump(after, after);
  }

  const Function& program_;
  const Target& target_;
  bool is_long_;
  Writer out_;
  ValueMap<Operand> operands_;
  ValueMap<Operand> addresses_;
  ValueMap<bool> in_address_;
  std::vector<Operand> buffers_;
  std::vector<Operand> variables_;
  std::string loop_exit_;
  bool bypasses_cache_ = false;
};

}  // namespace
}  // namespace llvm

std::size_t scratch_bytes(const ir::Function& program, std::size_t buffers) {
  constexpr std::size_t kLine = 64;
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < buffers; ++i) {
    const ir::Buffer& buffer = program.buffers[i];
    bytes += (buffer.length * size_of(buffer.storage) + kLine - 1) / kLine * kLine;
  }
  return bytes;
}

std::string print_llvm(const ir::Function& program, const ir::Target& target) {
  using namespace ir::trait;
  ir::require_form(program,
                   {.with = kScheduled,
                    .without = kNumbers | kExits | kBlocks | kSpeculation | kLibraryMath |
                               kEdgeCases | kTraps | kUncheckedIndices | kUpdates | kFloatAtomics},
                   "the LLVM printer");
  return llvm::Printer(program, target).print();
}

}  // namespace cellwise::codegen
