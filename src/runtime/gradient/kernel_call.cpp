// A call of a kernel as an operation. Its inputs are the arrays among the arguments, and with a
// region the targets too. Its results are the kernel's, and then what its stages keep for the way
// back.

#include <fmt/core.h>

#include <algorithm>

#include "runtime/access.hpp"
#include "runtime/gradient/execution.hpp"
#include "runtime/gradient/rule.hpp"
#include "runtime/pipeline/recording.hpp"
#include "runtime/variants.hpp"

namespace cellwise::runtime {
namespace {

using passes::gradient::Port;

/// Every launch that belongs to the call must draw the same random numbers.
AnyKernel with_fixed_seed(const Call& call) {
  AnyKernel kernel = call.placed_kernel();
  const Options& options = kernel.options();
  // A needless seed would make each call unlike the last, and a pipeline could share nothing.
  if (!options.random && (options.seed || !call.draws_random_numbers())) return kernel;
  if (Recorder::active() != nullptr && call.draws_random_numbers()) {
    throw ArgumentError(fmt::format(
        "kernel '{}' draws new random numbers at each call, which a derivative inside a pipeline "
        "cannot repeat; give it a seed, or take the derivative outside the pipeline",
        kernel.name()));
  }
  return kernel.also({.seed = options.random ? options.random->next_seed() : fresh_seed()});
}

class KernelCall final : public Operation {
 public:
  /// Appends the inputs.
  KernelCall(const Call& call, const Derivation& derivation, Arrays& inputs)
      : kernel_(with_fixed_seed(call)),
        device_(Access::device(call.shared_device())),
        region_(call.partial_region()),
        arguments_(call.arguments().begin(), call.arguments().end()),
        given_(arguments_.size()) {
    for (int i = 0; Argument & each : arguments_) {
      if (each.array()) {
        inputs.push_back(each.array());
        parameters_.push_back(i);
        each = Access::with_memory(each, nullptr);
      }
      ++i;
    }
    std::ranges::copy(call.bound_arguments(), std::back_inserter(arguments_));
    const auto yielded = static_cast<int>(call.variants().outputs().size());
    for (int i = 0; region_ && i < yielded; ++i) {
      inputs.push_back(*call.targets()[i]);
      parameters_.push_back(DerivativePlans::opening_of(call).earlier_contents(i));
    }
    for (const WrittenParameter& each : call.variants().written()) written_.push_back(each.index);
    for (std::size_t i = 0; i < call.variants().result_count(); ++i)
      layouts_.push_back(call.layout_of(i));

    std::vector<int> varied;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (derivation.is_active(inputs[i])) varied.push_back(parameters_[i]);
    }
    const auto holds_floats = [](const Layout& each) { return is_float(each.element.storage); };
    if (!varied.empty() && call.grid().count() > 0 && std::ranges::any_of(layouts_, holds_floats))
      planned_ = DerivativePlans::for_call(call, derivation.mode(), varied);
  }

  Arrays run(const Arrays& inputs) const override {
    if (!planned_.plan || planned_.plan->stages.empty()) return call_kernel(inputs);
    const PreparedPlan& plan = *planned_.plan;
    Execution execution = begin(inputs, {});
    execution.run(plan.stages, plan.stage_kernels);
    const bool is_as_asked = kernel_.options().schedule.empty() && !kernel_.options().tune;
    Arrays results = plan.last_stage && plan.last_stage_kernel && is_as_asked
                         ? execution.run(*plan.last_stage, *plan.last_stage_kernel)
                         : call_kernel(inputs);
    for (int i = 0; const auto& [shape, element] : layouts_) {
      results[i] = results[i].reshaped(shape, element.components);
      ++i;
    }
    for (const int each : plan.kept) results.push_back(execution[each]);
    return results;
  }

  bool needs_result(int index) const override { return index >= std::ssize(layouts_); }

  Arrays push(const Arrays& inputs, const Arrays& /*results*/, Arrays tangents) const override {
    Arrays pushed(layouts_.size());
    if (!planned_.plan) {
      for_each_written(
          [&](std::size_t input, std::size_t result) { pushed[result] = tangents[input]; });
      return pushed;
    }
    const PreparedPlan& plan = *planned_.plan;
    Execution execution = begin(inputs, {});
    for (std::size_t i = 0; i < inputs.size(); ++i)
      put(execution, port_of(i), std::move(tangents[i]));
    execution.run(plan.launches, plan.kernels);
    for (std::size_t i = 0; i < pushed.size(); ++i)
      pushed[i] = taken(execution, plan.of_outputs[i], layouts_[i]);
    return pushed;
  }

  void pull(const Arrays& inputs, const Arrays& results, Arrays cotangents,
            const std::vector<bool>& /*is_wanted*/, Arrays& sums) const override {
    if (!planned_.plan) {
      for_each_written([&](std::size_t input, std::size_t result) {
        sums[input] = added(sums[input], cotangents[result]);
      });
      return;
    }
    const PreparedPlan& plan = *planned_.plan;
    Execution execution = begin(inputs, std::span(results).subspan(layouts_.size()));
    for (std::size_t i = 0; i < layouts_.size(); ++i)
      put(execution, plan.of_outputs[i], std::move(cotangents[i]));
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (port_of(i).accumulates) put(execution, port_of(i), std::move(sums[i]));
    }
    execution.run(plan.launches, plan.kernels);
    for (std::size_t i = 0; i < inputs.size(); ++i)
      sums[i] =
          added(sums[i], taken(execution, port_of(i), {inputs[i].shape(), inputs[i].element()}));
  }

 private:
  Port port_of(std::size_t input) const { return planned_.plan->of_parameters[parameters_[input]]; }

  static void put(Execution& execution, Port port, AnyArray array) {
    if (port.array != passes::gradient::kNone) execution.put(port.array, std::move(array));
  }

  static AnyArray taken(const Execution& execution, Port port, const Layout& like) {
    if (port.array == passes::gradient::kNone || !execution[port.array]) return {};
    return execution[port.array].reshaped(like.shape, like.element.components);
  }

  /// With no cells, a call gives back the arrays that it would have written.
  void for_each_written(const auto& visit) const {
    for (std::size_t result = layouts_.size() - written_.size(); const int each : written_)
      visit(std::ranges::find(parameters_, each) - parameters_.begin(), result++);
  }

  Execution begin(const Arrays& inputs, std::span<const AnyArray> kept) const {
    Execution execution(planned_, kernel_, device_, arguments_);
    for (std::size_t i = given_; i < arguments_.size(); ++i)
      execution.put(static_cast<int>(i), arguments_[i].array());
    for (std::size_t i = 0; i < inputs.size(); ++i) execution.put(parameters_[i], inputs[i]);
    for (std::size_t i = 0; i < kept.size(); ++i) execution.put(planned_.plan->kept[i], kept[i]);
    return execution;
  }

  Arrays call_kernel(const Arrays& inputs) const {
    std::vector arguments(arguments_.begin(),
                          arguments_.begin() + static_cast<std::ptrdiff_t>(given_));
    Arrays targets;
    for (int i = 0; const int parameter : parameters_) {
      const AnyArray& input = inputs[i++];
      if (parameter < std::ssize(arguments)) {
        arguments[parameter] = Access::with_memory(arguments[parameter], Access::memory(input));
      } else {
        targets.push_back(input);
      }
    }
    if (!region_) return kernel_.call(arguments);
    for (const int each : written_) targets.push_back(arguments[each].array());
    std::vector<AnyArray*> pointers;
    for (AnyArray& each : targets) pointers.push_back(&each);
    return kernel_.into(pointers, region_).call(arguments);
  }

  AnyKernel kernel_;
  Device device_;
  std::optional<Region> region_;
  /// The caller's, of which the arrays have no memory, and then the bound ones.
  std::vector<Argument> arguments_;
  std::size_t given_;
  /// For each input, its parameter in the open function.
  std::vector<int> parameters_;
  std::vector<int> written_;
  std::vector<Layout> layouts_;
  /// It has no plan where no derivative passes through any cell.
  PlannedCall planned_;
};

}  // namespace

void Derivation::take_call(const Call& call, std::span<AnyArray> results) {
  Arrays inputs;
  auto operation = std::make_shared<const KernelCall>(call, *this, inputs);
  const Arrays all = apply(std::move(operation), std::move(inputs));
  std::copy_n(all.begin(), results.size(), results.begin());
  for (int i = 0; AnyArray * target : call.targets()) *target = results[i++];
}

}  // namespace cellwise::runtime
