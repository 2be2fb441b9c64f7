#include "passes/fragment/gather_texels.hpp"

#include <map>
#include <utility>

#include "ir/rewriter.hpp"
#include "passes/fragment/texel_layout.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

class TexelGatherer final : public Rewriter {
 public:
  TexelGatherer(const Function& source, const Target& target) : Rewriter(source), target_(target) {
    for (int id = 0; id < std::ssize(source.buffers); ++id) {
      if (source.buffers[id].role != Buffer::Role::Output) continue;
      const TexelLayout layout = layout_of(id);
      collected_[id] =
          variable(type_of(source.buffers[id].storage), layout.cells * layout.components);
    }
  }

  Function gather() {
    rewrite_block(source().body);
    for (const auto& [output, collected] : collected_) {
      std::vector<Value> lanes = pick_numbers(layout_of(output), collected);
      Buffer& texture = function().buffers[output];
      if (!target_.has_narrow_accesses && size_of(texture.storage) < 4) {
        lanes = pack_into_words(lanes, 8 * static_cast<int>(size_of(texture.storage)));
        texture.storage = Storage::Int32;
      }
      texture.width = static_cast<int>(lanes.size());
      texture.texel_relative = false;
      store(output, integer(0), lanes.size() == 1 ? lanes[0] : pack(lanes));
    }
    return finish();
  }

 private:
  TexelLayout layout_of(int output) const {
    return {source().outputs[source().buffers[output].index], target_};
  }

  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (inst.op != Op::Store) return copy(old);
    set_at(collected_.at(inst.buffer()), operand(inst, 0), operand(inst, 1));
    return {};
  }

  /// Selects the numbers of the block that belong to this texel.
  std::vector<Value> pick_numbers(const TexelLayout& layout, int collected) {
    const Expr texel = expr(thread_id());
    const Expr phase = texel * layout.numbers % layout.components;
    std::vector<Value> numbers;
    for (int i = 0; i < layout.numbers; ++i) {
      Value number = get_at(collected, integer(i));
      for (int skip = layout.phase_step; skip < layout.components; skip += layout.phase_step) {
        number = select(equal(phase, skip), expr(get_at(collected, integer(i + skip))), number);
      }
      numbers.push_back(number);
    }
    return numbers;
  }

  std::vector<Value> pack_into_words(const std::vector<Value>& numbers, int bits) {
    std::vector<Value> words(target_.texel_words, integer(0));
    for (int at = 0; const Value number : numbers) {
      words[at / 32] =
          (expr(number) & ((1 << bits) - 1)).in_domain(Op::Shl, at % 32) | words[at / 32];
      at += bits;
    }
    return words;
  }

  const Target& target_;
  /// The local array that stands for each output buffer.
  std::map<int, int> collected_;
};

}  // namespace

Function gather_texels(const Function& program, const Target& target) {
  return TexelGatherer(program, target).gather();
}

}  // namespace cellwise::passes
