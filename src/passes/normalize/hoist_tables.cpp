#include "passes/normalize/hoist_tables.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "ir/rewriter.hpp"
#include "passes/analysis/known_contents.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

class TableHoister final : public Rewriter {
 public:
  TableHoister(const Function& source, const Target& target)
      : Rewriter(source), known_(find_known_contents(source)) {
    const auto is_array = [](const Parameter& each) { return each.rank > 0; };
    // One binding is left for the fault record.
    const auto spare = target.max_buffers - 1 - std::ssize(source.outputs) -
                       std::ranges::count_if(source.parameters, is_array);
    max_buffers_ = spare;
  }

 private:
  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    const auto read = known_.reads.find(old);
    if (read == known_.reads.end() || inst.type.width() != 32) return copy(old);
    const Storage storage = storage_of(inst.type);
    if (!buffers_.contains(storage)) {
      if (std::ssize(buffers_) >= max_buffers_) return copy(old);
      add_parameter(storage);
    }
    const int id = buffers_.at(storage);
    const Table& table = known_.tables[read->second];
    std::vector<std::int32_t>& all = function().parameters[function().buffers[id].index].table;
    const auto [start, is_new] = starts_.try_emplace({storage, read->second}, all.size());
    if (is_new) all.insert(all.end(), table.begin(), table.end());
    const Expr index = operand(inst, 0);
    const Value inside = index.apply(Op::ULt, static_cast<int>(table.size()));
    return load(id, index + start->second, inside);
  }

  void add_parameter(Storage storage) {
    std::vector<Parameter>& parameters = function().parameters;
    buffers_[storage] = buffer({.index = static_cast<int>(parameters.size()), .storage = storage});
    parameters.push_back({std::string(name_of(storage)) + "_tables", {storage}, 1});
  }

  KnownContents known_;
  std::ptrdiff_t max_buffers_ = 0;
  std::map<Storage, int> buffers_;
  /// Where each table lies among those of its type.
  std::map<std::pair<Storage, int>, int> starts_;
};

}  // namespace

Function hoist_tables(const Function& cell, Assumptions& assumed, const Target& target) {
  Function result = TableHoister(cell, target).run();
  for (std::size_t i = cell.parameters.size(); i < result.parameters.size(); ++i) {
    const auto length = static_cast<std::int32_t>(result.parameters[i].table.size());
    assumed.ranges.push_back(Interval::point(length));
    assumed.typical.push_back(length);
  }
  return result;
}

}  // namespace cellwise::passes
