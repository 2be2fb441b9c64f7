#include <algorithm>
#include <utility>

#include "ir/text/printer.hpp"
#include "passes/fuse.hpp"
#include "runtime/access.hpp"
#include "runtime/built_kernel.hpp"
#include "runtime/call.hpp"
#include "runtime/pipeline/recording.hpp"
#include "runtime/variants.hpp"

namespace cellwise::runtime {
namespace {

/// A kernel's step as the compiler would see it.
struct Resolved {
  explicit Resolved(const Step& step) : operands(step.operands) {
    const std::vector<Argument> arguments = arguments_of(step);
    const Call call(*step.kernel, arguments);
    for (const Argument& constant : call.bound_arguments()) operands.push_back({constant});
    request = call.variants().request_for(call.uniforms());
    grid = call.grid();
    device = call.shared_device();
  }

  passes::FusedKernel stage() const { return {request.cell, request.assumed}; }

  std::vector<Operand> operands;
  CompileRequest request;
  Shape grid;
  std::shared_ptr<DeviceState> device;
};

Operand vector_of(const auto& integers) {
  return {Argument(std::vector<double>(integers.begin(), integers.end()))};
}

bool try_to_fuse(const Step& producer, int output, Step& consumer, int parameter) {
  const Options& lost = producer.kernel->options();
  if (!lost.schedule.empty() || lost.tune || lost.stop.stop_possible()) return false;
  const Resolved first(producer);
  const Resolved second(consumer);
  const passes::FusionEdge edge{first.stage(), output, second.stage(), parameter};
  if (!passes::fusion_pays(edge, second.device->target())) return false;

  // The cell has these two options in its code by now.
  Options options = consumer.kernel->options();
  options.checked = false;
  options.loop_cap.reset();
  ir::Function cell = passes::fuse(edge);
  cell.name = consumer.kernel->name();
  consumer.kernel = built_kernel(ir::print(cell), [&] { return cell; })
                        .with(std::move(options))
                        .over(second.grid)
                        .on(Access::device(second.device));
  consumer.name = producer.name + " + " + consumer.name;

  std::vector<Operand>& operands = consumer.operands = second.operands;
  operands[parameter] = vector_of(operands[parameter].argument.array().shape());
  operands.insert(operands.end(), first.operands.begin(), first.operands.end());
  operands.push_back(vector_of(std::span(first.request.assumed.typical).first(3)));
  return true;
}

/// Fusing takes far longer than a launch, so it is left out where hardly any rounds are alike.
void fuse_bodies(Loop& loop) {
  constexpr std::size_t kMaxFusedBodies = 256;
  if (loop.bodies.size() > kMaxFusedBodies) return;
  for (Recording& body : loop.bodies) fuse_steps(body);
}

}  // namespace

void fuse_steps(Recording& recording) {
  std::map<int, int> uses;
  for (const Operand& result : recording.results) ++uses[result.slot];
  for (const Step& step : recording.steps) for_each_use(step, [&](int slot) { ++uses[slot]; });

  // By the slot of their only result that is used, and that only once.
  std::map<int, Step*> producers;
  for (Step& step : recording.steps) {
    if (step.loop) fuse_bodies(*step.loop);
    if (step.loop || step.action) continue;
    for (int parameter = 0; parameter < std::ssize(step.operands); ++parameter) {
      const auto found = producers.find(step.operands[parameter].slot);
      if (found == producers.end()) continue;
      const auto [slot, producer] = *found;
      const auto output = std::ranges::find(producer->results, slot) - producer->results.begin();
      if (try_to_fuse(*producer, static_cast<int>(output), step, parameter)) {
        producer->results.clear();
      }
    }
    int total = 0;
    for (const int slot : step.results) total += uses[slot];
    for (const int slot : step.results) {
      if (total == 1 && uses[slot] == 1) producers[slot] = &step;
    }
  }
  std::erase_if(recording.steps, [](const Step& step) { return step.results.empty(); });
}

}  // namespace cellwise::runtime
