#include <list>

#include "cellwise/pipeline.hpp"
#include "interrupts.hpp"
#include "operands.hpp"
#include "runtime/pipeline/recording.hpp"

namespace cellwise::python {
namespace {

using Arrays = detail::Arrays;
/// A value and the bound that it must fall below.
using Condition = std::optional<std::pair<Handle, double>>;

Below below(const Condition& condition) {
  return condition ? Below{condition->first.array, condition->second} : Below{};
}

/// For arguments of one set of types.
class PythonPipeline {
 public:
  /// It takes the arrays among the arguments. The numbers it gets from its caller, who knows their
  /// types, since a recording is made on the thread of the call.
  explicit PythonPipeline(std::function<Handles(Handles)> function)
      : function_(std::move(function)) {}

  nb::list call(const nb::tuple& arguments) {
    const Operands operands = Operands::of(arguments, nullptr).value();
    Arrays results = use(operands, &AnyPipeline::call);
    Handles handles = handles_of(std::exchange(results, {}), results_);
    nb::list all;
    for (Handle& handle : handles) all.append(operands.present(std::move(handle)));
    return all;
  }

  std::string listing(const nb::tuple& arguments) {
    return use(Operands::of(arguments, nullptr).value(), &AnyPipeline::listing);
  }

 private:
  template <typename Result>
  Result use(const Operands& operands,
             Result (AnyPipeline::*method)(std::span<const Argument>) const) {
    return interruptibly([&](const std::stop_token& interrupt) {
      return (recordings_for(interrupt, operands).*method)(operands.arguments());
    });
  }

  /// A recording holds the token of its calls, so it serves only as long as that does.
  AnyPipeline recordings_for(const std::stop_token& interrupt, const Operands& operands) {
    const nb::gil_scoped_acquire with_gil;
    recordings_.remove_if([](const auto& each) { return each.first.stop_requested(); });
    for (const auto& [token, recordings] : recordings_) {
      if (token == interrupt) return recordings;
    }
    const auto record = [this, types = operands.types()](std::span<const Argument> arguments) {
      Handles given;
      for (std::size_t i = 0; i < arguments.size(); ++i) {
        if (arguments[i].array()) given.emplace_back(arguments[i].array(), types[i].type.meaning);
      }
      const nb::gil_scoped_acquire in_python;
      const Handles results = function_(std::move(given));
      if (results_.empty()) results_ = meanings_of(results);
      if (results_ != meanings_of(results)) {
        throw ArgumentError(
            "a pipeline's function must return booleans and complex numbers in the same places "
            "each time; choose between results with an argument that is True or False");
      }
      return arrays_of(results);
    };
    return recordings_.emplace_back(interrupt, AnyPipeline(record)).second;
  }

  std::function<Handles(Handles)> function_;
  /// The same for all recordings, since a replay does not tell which one it was.
  std::vector<Meaning> results_;
  std::list<std::pair<std::stop_token, AnyPipeline>> recordings_;
};

Handles repeat_rounds(int rounds, const Handles& state,
                      const std::function<std::pair<Handles, Condition>(Handles)>& round,
                      const Condition& first) {
  const std::vector<Meaning> meanings = meanings_of(state);
  const auto on_arrays = [&](const Arrays& before) {
    const auto [after, stop] = round(handles_of(before, meanings));
    if (after.size() == meanings.size() && meanings_of(after) != meanings)
      throw ArgumentError("a loop's state must keep its type, but a round changes it");
    return std::pair(arrays_of(after), below(stop));
  };
  return handles_of(detail::repeat(rounds, arrays_of(state), on_arrays, below(first)), meanings);
}

}  // namespace

void define_pipelines(nb::module_& module) {
  nb::class_<PythonPipeline>(module, "Pipeline")
      .def(nb::init<std::function<Handles(Handles)>>())
      .def("call", &PythonPipeline::call)
      .def("listing", &PythonPipeline::listing);
  module.def("repeat", repeat_rounds, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             kWithoutGil);
  module.def("is_recording", [] { return runtime::Recorder::active() != nullptr; });
}

}  // namespace cellwise::python
