#include "runtime/pipeline/fuse_steps.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "ir/text/printer.hpp"
#include "passes/analysis/cost.hpp"
#include "passes/compose/fuse.hpp"
#include "passes/lower.hpp"
#include "runtime/access.hpp"
#include "runtime/built_kernel.hpp"
#include "runtime/device_state.hpp"
#include "runtime/pipeline/resolved.hpp"
#include "runtime/pipeline/tile_cost.hpp"

namespace cellwise::runtime {
namespace {

/// The largest formula that is made on an estimate. Larger ones take too long to compile.
constexpr std::int64_t kMaxFusedSize = 1200;
/// The share of their time that fused kernels must be estimated to stay below.
constexpr double kWorthFusing = 0.9;
constexpr std::size_t kLeastEstimatedCells = 1 << 16;
constexpr std::size_t kMaxReaders = 4;

Operand vector_of(const auto& integers) {
  return {Argument(std::vector<double>(integers.begin(), integers.end()))};
}

/// Whether the array's uniforms are its extents, and a vector can stand for them.
bool has_plain_extents(const ir::Function& cell, int parameter, const AnyArray& array) {
  return !cell.parameters[parameter].is_view() && array.rank() == cell.parameters[parameter].rank &&
         array.rank() <= 4;
}

/// The step of `model`, with other code. Parameters that are given the same array become one.
Step with_code(const Step& model, ir::Function cell, std::vector<Operand> operands) {
  for (int later = 0; later < std::ssize(operands); ++later) {
    for (int earlier = 0; earlier < later; ++earlier) {
      const AnyArray& array = operands[earlier].argument.array();
      if (is_same_array(operands[earlier], operands[later]) &&
          has_plain_extents(cell, earlier, array) &&
          has_plain_extents(cell, later, operands[later].argument.array()) &&
          array.shape() == operands[later].argument.array().shape() &&
          cell.parameters[earlier].element == cell.parameters[later].element &&
          cell.parameters[earlier].boundary == cell.parameters[later].boundary) {
        cell = passes::merge_arrays(cell, earlier, later);
        operands[later] = vector_of(array.shape());
      }
    }
  }
  // The cell has these two options in its code by now.
  Options options = model.kernel->options();
  options.checked = false;
  options.loop_cap.reset();
  cell.name = model.kernel->name();
  Step step = copy_of_call(model);
  step.kernel = built_kernel(ir::print(cell), [&] { return cell; })
                    .with(std::move(options))
                    .over(resolve(model).grid)
                    .on(Access::device(resolve(model).device));
  step.operands = std::move(operands);
  step.resolved = nullptr;
  return step;
}

/// The consumer, computing for itself all that it read of the producer.
std::optional<Step> fuse_into(const Step& producer, const Step& consumer, bool may_repeat_much) {
  const Resolved& first = resolve(producer);
  if (first.formula() == nullptr || resolve(consumer).request.cell.scheduled ||
      resolve(consumer).is_pinned)
    return std::nullopt;
  Step fused = copy_of_call(consumer);
  if (first.stop.stop_possible() && first.stop != resolve(consumer).stop) {
    if (resolve(consumer).stop.stop_possible()) return std::nullopt;
    fused.kernel = fused.kernel->also({.stop = first.stop});
    fused.resolved = nullptr;
  }
  for (int parameter = 0; parameter < std::ssize(consumer.operands); ++parameter) {
    const auto result = std::ranges::find(producer.results, fused.operands[parameter].slot);
    if (result == producer.results.end()) continue;
    const Resolved& second = resolve(fused);
    if (!has_plain_extents(second.request.cell, parameter,
                           fused.operands[parameter].argument.array()))
      return std::nullopt;
    const passes::FusionEdge edge{
        {*first.formula(), first.request.assumed},
        static_cast<int>(result - producer.results.begin()),
        {second.formula() != nullptr ? *second.formula() : second.request.cell,
         second.request.assumed},
        parameter};
    if (!passes::can_fuse(edge, second.target())) return std::nullopt;
    if (!may_repeat_much && !passes::repeats_little(edge)) return std::nullopt;

    std::vector<Operand> operands = all_operands(fused);
    operands[parameter] = vector_of(operands[parameter].argument.array().shape());
    std::ranges::copy(all_operands(producer), std::back_inserter(operands));
    operands.push_back(vector_of(std::span(first.uniforms).first(3)));
    fused = with_code(fused, passes::fuse(edge), std::move(operands));
  }
  fused.name = producer.name + " + " + consumer.name;
  return fused;
}

class Fusion {
 public:
  Fusion(Recording& recording, Estimates* estimates)
      : steps_(recording.steps), estimates_(estimates) {
    for (const Operand& result : recording.results) readers_[result.slot].insert(nullptr);
    for (Step& step : steps_) note_reads(step);
  }

  void run() {
    // Each fusion may leave an earlier kernel with fewer readers.
    while (sweep(&Fusion::fuse_if_plain_gain)) {
    }
    while (estimates_ != nullptr && sweep(&Fusion::fuse_if_faster)) {
    }
    std::erase_if(steps_, [](const Step& step) { return step.results.empty(); });
  }

 private:
  using Readers = std::set<Step*>;

  void note_reads(Step& step) {
    for_each_use(step,
                 [&](int slot) { readers_[slot].insert(is_plain_call(step) ? &step : nullptr); });
  }

  bool sweep(bool (Fusion::*try_to_fuse)(const Step&, const Readers&)) {
    bool changed = false;
    for (Step& producer : steps_) {
      if (!is_plain_call(producer) || !may_be_moved(producer)) continue;
      Readers readers;
      for (const int slot : producer.results) {
        readers.insert(readers_[slot].begin(), readers_[slot].end());
      }
      if (readers.empty() || readers.contains(nullptr)) continue;
      if (!(this->*try_to_fuse)(producer, readers)) continue;
      for_each_use(producer, [&](int slot) { readers_[slot].erase(&producer); });
      for (Step* reader : readers) note_reads(*reader);
      producer.results.clear();
      changed = true;
    }
    return changed;
  }

  bool fuse_if_plain_gain(const Step& producer, const Readers& readers) {
    if (readers.size() > 1) return false;
    Step& reader = **readers.begin();
    std::optional<Step> fused = fuse_into(producer, reader, false);
    if (fused) reader = std::move(*fused);
    return fused.has_value();
  }

  /// The cells of a block share what they compute of the producer, which the cost model knows.
  bool fuse_if_faster(const Step& producer, const Readers& readers) {
    // On a CPU, tiles save the trip through memory as well, so fusing must save instructions.
    const bool has_tiles = may_join_tiles(producer);
    if (readers.size() > kMaxReaders || (!has_tiles && !Estimates::apply_to(producer)))
      return false;
    std::vector<Step> fused;
    for (const Step* reader : readers) {
      if (!may_be_moved(*reader) || resolve(*reader).formula() == nullptr) return false;
      std::optional<Step> step = fuse_into(producer, *reader, true);
      const ir::Function* formula = step ? resolve(*step).formula() : nullptr;
      if (formula == nullptr || passes::code_size(*formula, formula->body) > kMaxFusedSize) {
        return false;
      }
      fused.push_back(std::move(*step));
    }
    const auto time_of = [&](const Step& step) {
      return has_tiles ? cycles_in_cache(step) : estimates_->seconds(step);
    };
    double apart = time_of(producer);
    double together = 0;
    for (const Step* reader : readers) apart += time_of(*reader);
    for (const Step& step : fused) together += time_of(step);
    if (together > (has_tiles ? 1 : kWorthFusing) * apart) return false;
    for (auto step = fused.begin(); Step * reader : readers) *reader = std::move(*step++);
    return true;
  }

  std::vector<Step>& steps_;
  Estimates* estimates_;
  /// By slot. Null stands for a reader that needs the array in memory.
  std::map<int, Readers> readers_;
};

}  // namespace

bool Estimates::apply_to(const Step& step) {
  const ir::Target& target = resolve(step).target();
  return target.has_threads() && !resolve(step).request.cell.scheduled &&
         resolve(step).grid.count() >= kLeastEstimatedCells;
}

double Estimates::seconds(const Step& step) {
  const Resolved& kernel = resolve(step);
  std::string key = kernel.device->info().name + ir::print(kernel.request.cell);
  for (const std::int32_t word : kernel.request.assumed.typical) key += std::to_string(word) + " ";
  const auto [entry, is_new] = known_.try_emplace(std::move(key));
  if (is_new) {
    entry->second =
        passes::estimate_seconds(kernel.request.cell, kernel.request.assumed, kernel.target());
  }
  return entry->second;
}

void fuse_steps(Recording& recording, Estimates* estimates) { Fusion(recording, estimates).run(); }

}  // namespace cellwise::runtime
