// Prints a scheduled program as PTX: its entry point, buffers, variables and control flow.

#include <algorithm>
#include <utility>

#include "codegen/ptx.hpp"
#include "codegen/ptx/arithmetic.hpp"
#include "codegen/ptx/matrix.hpp"
#include "codegen/ptx/memory.hpp"
#include "ir/traits.hpp"

namespace cellwise::codegen {
namespace ptx {
namespace {

using namespace ir;
using Role = Buffer::Role;

constexpr int kAddressBytes = 8;

int address_bytes(const Buffer& buffer) {
  return static_cast<int>(size_of(buffer.storage)) * buffer.width;
}

/// The driver compiles PTX for later GPUs too, but for that of `sm_90a`.
const char* architecture_of(int capability) {
  return capability == kTeamCapability ? "sm_90a" : capability >= 80 ? "sm_80" : "sm_70";
}

class Printer {
 public:
  Printer(const Function& program, int capability)
      : program_(program),
        plan_(plan_launch(program)),
        out_(capability),
        values_(program),
        uses_(program),
        buffers_(program.buffers.size()) {
    walk(program, [&](Value, const Inst& inst) {
      for (const Value operand : inst.operands) ++uses_[operand];
      if (is_copy(inst)) --uses_[inst.operands[1]];
    });
  }

  std::string print() {
    declare_buffers();
    for (const Variable& variable : program_.variables) declare(variable);
    block(program_.body);
    out_.line("ret");
    const bool has_tiles = ptx_tile_bytes(program_) > 0;
    return fmt::format(
        ".version 8.0\n.target {}\n.address_size 64\n\n{}"
        ".visible .entry {}(.param .align 8 .b8 launch[{}])\n.reqntid {}\n{{\n{}{}}}\n",
        architecture_of(out_.capability),
        has_tiles ? ".extern .shared .align 1024 .b8 tiles[];\n\n" : "", ptx_entry(program_),
        uniform_offset(4 * plan_.uniform_vectors), fmt::join(program_.group.threads, ", "), arrays_,
        out_.text());
  }

 private:
  int uniform_offset(int slot) const {
    return kAddressBytes * static_cast<int>(plan_.bindings.size()) + 4 * slot;
  }
  Register parameter(int width, int offset) {
    return out_.define(width, fmt::format("ld.param.b{}", width),
                       fmt::format("[launch+{}]", offset));
  }

  Register declare_array(std::string_view space, std::int64_t bytes) {
    const std::string name = fmt::format("array{}", array_count_++);
    arrays_ += fmt::format("  .{} .align 16 .b8 {}[{}];\n", space, name, bytes);
    return out_.define(32, "mov.u32", name);
  }

  void declare_buffers() {
    for (int offset = 0; const Binding& binding : plan_.bindings) {
      const Register address = parameter(64, std::exchange(offset, offset + kAddressBytes));
      (binding.source == Binding::Source::Faults ? faults_
                                                 : buffers_[binding.buffer].emplace_back()) =
          out_.define(64, "cvta.to.global.u64", address);
    }
    for (std::size_t id = 0; id < buffers_.size(); ++id) {
      const Buffer& buffer = program_.buffers[id];
      if (buffer.role == Role::Fragment) buffers_[id] = out_.fresh(32, buffer.length);
      if (buffer.role == Role::Tiles) buffers_[id] = {out_.define(32, "mov.u32", "tiles")};
      if (buffer.role == Role::Shared)
        buffers_[id] = {
            declare_array("shared", std::int64_t{buffer.length} * address_bytes(buffer))};
    }
  }

  /// A local array holds integers. The program clears it itself.
  static Storage word_of(Type type) { return type.width() == 64 ? Storage::Int64 : Storage::Int32; }

  void declare(const Variable& variable) {
    const auto [type, length] = variable;
    const auto bytes = static_cast<std::int64_t>(length * size_of(word_of(type)));
    variables_.push_back(length > 0 ? declare_array("local", bytes) : constant(type.width(), 0));
  }

  Register constant(int width, Bits bits) {
    if (width == 1) return out_.define(1, "mov.pred", bits);
    const auto word = static_cast<std::uint64_t>(bits) & ~std::uint64_t{0} >> (64 - width);
    return out_.define(width, "mov." + Writer::bits(width), fmt::format("{:#x}", word));
  }

  const Register& operand(const Inst& inst, int index) const {
    return values_[inst.operands[index]][0];
  }
  int constant_operand(const Inst& inst) const { return program_[inst.operands[0]].int32(); }

  /// A constant term becomes the instruction's own offset.
  Access locate(Access access, Value index, int scale) {
    const Inst& sum = program_[index];
    const bool is_near = access.space != "global";
    if (sum.op == Op::Add && (is_near || sum.relaxation() == Relaxation::NoWrap) &&
        sum.type == kInt32 && program_[sum.operands[1]].op == Op::Constant) {
      const std::int64_t offset = program_[sum.operands[1]].bits() * scale;
      if (std::in_range<std::int32_t>(2 * offset)) {
        access.offset = offset;
        index = sum.operands[0];
      }
    }
    const char* opcode = is_near              ? "mad.lo.s32"
                         : sum.type == kInt32 ? "mad.wide.s32"
                                              : "mad.lo.s64";
    access.base = out_.define(is_near ? 32 : 64, opcode, values_[index][0], scale, access.base);
    return access;
  }

  Access access_of(const Inst& inst) {
    const Buffer& buffer = program_.buffers[inst.buffer()];
    const bool is_masked = inst.op != Op::CompareExchange && mask_of(inst);
    return locate({.space = buffer.is_of_work_group() ? "shared" : "global",
                   .base = buffers_[inst.buffer()][0],
                   .storage = buffer.storage,
                   .lanes = buffer.width,
                   .mask = is_masked ? values_[mask_of(inst)][0] : "",
                   .is_unchanging = buffer.role == Role::Input},
                  inst.operands[0], address_bytes(buffer));
  }

  Access element_of(const Inst& inst) {
    const Storage word = word_of(program_.variables[inst.variable()].type);
    return locate({.space = "local", .base = variables_[inst.variable()], .storage = word},
                  inst.operands[0], static_cast<int>(size_of(word)));
  }

  /// Whether a store takes a chunk from an input to a tile as it is.
  bool is_copy(const Inst& inst) const {
    if (inst.op != Op::Store || mask_of(inst)) return false;
    const Buffer& to = program_.buffers[inst.buffer()];
    const Inst& load = program_[inst.operands[1]];
    return to.role == Role::Tiles && load.op == Op::Load &&
           program_.buffers[load.buffer()].role == Role::Input &&
           program_.buffers[load.buffer()].storage == to.storage;
  }

  const Register* fragment_register(const Inst& inst) const {
    if (program_.buffers[inst.buffer()].role != Role::Fragment) return nullptr;
    return &buffers_[inst.buffer()].at(constant_operand(inst));
  }

  Registers load(Value value) {
    const Inst& inst = program_[value];
    if (const Register* held = fragment_register(inst)) return {out_.define(32, "mov.b32", *held)};
    return uses_[value] > 0 ? write_load(out_, access_of(inst)) : Registers();
  }

  void store(const Inst& inst) {
    if (const Register* held = fragment_register(inst))
      return out_.move(32, *held, operand(inst, 1));
    const Access to = access_of(inst);
    if (is_copy(inst)) return write_copy(out_, to, access_of(program_[inst.operands[1]]));
    write_store(out_, to, values_[inst.operands[1]]);
  }

  void multiply(const Inst& inst) {
    const auto form = inst.get<attr::Product>();
    const Buffer& tiles = program_.buffers[form.right];
    const auto address = [&](int index) {
      return out_.define(32, "mad.lo.s32", operand(inst, index), address_bytes(tiles),
                         buffers_[form.right][0]);
    };
    write_product(
        out_, {form, tiles.storage, buffers_[form.sums],
               form.left == form.right ? nullptr : &buffers_[form.left], address(0), address(1)});
  }

  /// The first thread to set the record's flag fills in the rest of the record.
  void fault(const Inst& inst) {
    const std::string after = out_.new_label();
    out_.line("@!{} bra {}", operand(inst, 0), after);
    const Register raised =
        out_.define(32, "atom.global.exch.b32", fmt::format("[{}]", faults_), 1);
    out_.line("@{} bra {}", out_.define(1, "setp.ne.s32", raised, 0), after);
    for (int offset = 0; const std::string& word :
                         {std::to_string(inst.site()), operand(inst, 1), operand(inst, 2)})
      out_.line("st.global.b32 [{}+{}], {}", faults_, offset += 4, word);
    out_.place(after);
  }

  void branch(const Inst& inst) {
    const std::string otherwise = out_.new_label();
    const std::string after = inst.otherwise.empty() ? otherwise : out_.new_label();
    out_.line("@!{} bra {}", operand(inst, 0), otherwise);
    block(inst.body);
    if (!inst.otherwise.empty()) {
      out_.line("bra {}", after);
      out_.place(otherwise);
      block(inst.otherwise);
    }
    out_.place(after);
  }

  void loop(Value value) {
    const Inst& inst = program_[value];
    const std::string top = out_.new_label();
    const std::string outer_exit = std::exchange(loop_exit_, out_.new_label());
    const auto goes_on = [&] {
      return out_.define(1, "setp.lt.s32", values_[value][0], operand(inst, 0));
    };
    if (inst.op == Op::For) {
      values_[value] = {constant(32, 0)};
      out_.line("@!{} bra {}", goes_on(), loop_exit_);
    }
    out_.place(top);
    block(inst.body);
    if (inst.op == Op::For) out_.line("add.s32 {0}, {0}, 1", values_[value][0]);
    out_.line("{}bra {}", inst.op == Op::For ? fmt::format("@{} ", goes_on()) : "", top);
    out_.place(std::exchange(loop_exit_, outer_exit));
  }

  void block(const Block& values) {
    for (const Value value : values) {
      if (Registers result = instruction(value); !result.empty())
        values_[value] = std::move(result);
    }
  }

  Registers first_lanes(const Inst& inst) const {
    Registers lanes;
    for (const Value each : inst.operands) lanes.push_back(values_[each][0]);
    return lanes;
  }

  /// Gives nothing for a statement.
  Registers instruction(Value value) {
    const Inst& inst = program_[value];
    const int width = inst.type.width();
    const auto special = [&](const char* name) {
      return out_.define(32, "mov.u32", fmt::format("%{}.{}", name, "xyz"[inst.axis()]));
    };
    switch (inst.op) {
      case ANY_ELEMENTWISE: return {write_arithmetic(out_, program_, inst, first_lanes(inst))};
      case Op::Constant: return Registers(inst.type.lanes, constant(width, inst.bits()));
      case Op::Uniform: return {parameter(32, uniform_offset(inst.slot()))};
      case Op::ThreadId: return {special("tid")};
      case Op::GroupId: {
        const Register first = parameter(32, uniform_offset(plan_.first_group_slot + inst.axis()));
        return {out_.define(32, "add.s32", special("ctaid"), first)};
      }
      case Op::Get:
        return {out_.define(width, "mov." + Writer::bits(width), variables_[inst.variable()])};
      case Op::GetAt: {
        const Register word = write_load(out_, element_of(inst))[0];
        return {width == 1 ? out_.define(1, "setp.ne.s32", word, 0) : word};
      }
      case Op::Load: return load(value);
      case Op::CompareExchange:
        return {write_compare_exchange(out_, access_of(inst), operand(inst, 1), operand(inst, 2))};
      case Op::Exchange:
        return {out_.define(32, "shfl.sync.bfly.b32", operand(inst, 1), operand(inst, 0), 31, -1)};
      case Op::Splat: return Registers(inst.type.lanes, operand(inst, 0));
      case Op::Pack: return first_lanes(inst);
      case Op::Extract: return {values_[inst.operands[0]][inst.lane()]};

      case Op::Set:
        out_.move(program_[inst.operands[0]].type.width(), variables_[inst.variable()],
                  operand(inst, 0));
        break;
      case Op::SetAt: {
        Register word = operand(inst, 1);
        if (program_[inst.operands[1]].type == kBool)
          word = out_.define(32, "selp.b32", 1, 0, word);
        write_store(out_, element_of(inst), {word});
        break;
      }
      case Op::Store: store(inst); break;
      case Op::Atomic:
        write_atomic(out_, access_of(inst), inst.get<attr::Update>().op,
                     program_[inst.operands[1]].type, operand(inst, 1));
        break;
      case Op::Barrier: out_.line("bar.sync 0"); break;
      case Op::MultiplyTiles: multiply(inst); break;
      case Op::AwaitProducts: await_products(out_, constant_operand(inst)); break;
      case Op::AwaitStores: await_stores(out_, constant_operand(inst)); break;
      case Op::If: branch(inst); break;
      case Op::Loop:
      case Op::For: loop(value); break;
      case Op::BreakIf: out_.line("@{} bra {}", operand(inst, 0), loop_exit_); break;
      case Op::Fault: fault(inst); break;

      case Op::Opaque:
      case Op::Cell:
      case Op::Scope:
      case Op::Exit:
      case Op::Call:
      case Op::Read:
      case Op::Yield:
      case Op::Prefetch:
      case Op::Iota:
      case Op::Shuffle:
      case Op::Any:
      case Op::Reduce:
      case ANY_WRITTEN_OR_UNFOLDED:
      case ANY_SCHEDULING: ir::unexpected(inst.op, "the PTX printer");
    }
    return {};
  }

  const Function& program_;
  LaunchPlan plan_;
  Writer out_;
  ValueMap<Registers> values_;
  /// Not counting the stores that copy a load's source themselves.
  ValueMap<int> uses_;
  /// Each one's address, or a fragment's registers.
  std::vector<Registers> buffers_;
  /// Each one's register, or a local array's address.
  Registers variables_;
  Register faults_;
  std::string arrays_;
  int array_count_ = 0;
  std::string loop_exit_;
};

}  // namespace
}  // namespace ptx

std::string ptx_entry(const ir::Function& program) {
  constexpr std::size_t kLongest = 100;
  const auto is_foreign = [](char c) {
    return (c < '0' || c > '9') && ((c | ' ') < 'a' || (c | ' ') > 'z');
  };
  std::string name = program.name.substr(0, kLongest);
  std::ranges::replace_if(name, is_foreign, '_');
  return "cw_" + name;
}

int ptx_tile_bytes(const ir::Function& program) {
  int bytes = 0;
  for (const ir::Buffer& buffer : program.buffers) {
    if (buffer.role == ir::Buffer::Role::Tiles)
      bytes = std::max(bytes, buffer.length * ptx::address_bytes(buffer));
  }
  return bytes;
}

std::string print_ptx(const ir::Function& program, int capability) {
  using namespace ir::trait;
  ir::require_form(program,
                   {.with = kScheduled,
                    .without = kNumbers | kExits | kBlocks | kLanes | kSpeculation | kLibraryMath |
                               kUncheckedIndices | kUpdates},
                   "the PTX printer");
  return ptx::Printer(program, capability).print();
}

}  // namespace cellwise::codegen
