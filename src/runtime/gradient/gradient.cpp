// The public functions: they check what users pass, and give arrays in the form that users expect.

#include "cellwise/gradient.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "cellwise/algorithms.hpp"
#include "runtime/access.hpp"
#include "runtime/copies.hpp"
#include "runtime/gradient/rule.hpp"
#include "runtime/gradient/tangents.hpp"
#include "runtime/gradient/tape.hpp"
#include "runtime/pipeline/recording.hpp"

namespace cellwise::runtime {
namespace {

using detail::ArrayFunction;

/// What an array's derivative must be like. It does not keep the array's memory.
struct Form {
  explicit Form(const AnyArray& array)
      : shape(array.shape()), element(array.element()), device(array.device()) {}

  AnyArray zeros() const { return filled(device, shape, element, 0); }

  /// For a derivative in any shape, or an empty one.
  AnyArray given(const AnyArray& derivative) const {
    return derivative ? cast(derivative, element.storage)
                            .reshaped(shape, element.components)
                            .materialized()
                      : zeros();
  }

  void check(const AnyArray& derivative, std::string_view what, std::size_t index) const {
    if (!derivative ||
        (derivative.shape() == shape && derivative.element().components == element.components &&
         derivative.device() == device))
      return;
    throw ArgumentError(fmt::format("{} {} is {} of {} on '{}', but goes with {} of {} on '{}'",
                                    what, index, to_string(derivative.shape()),
                                    describe(derivative.element()), derivative.device().name(),
                                    to_string(shape), describe(element), device.name()));
  }

  Shape shape;
  Element element;
  Device device;
};

using Forms = std::vector<Form>;

Forms forms_of(const Arrays& arrays) { return {arrays.begin(), arrays.end()}; }

void check_all(const Forms& forms, const Arrays& derivatives, std::string_view what) {
  if (derivatives.size() != forms.size())
    throw ArgumentError(
        fmt::format("there must be {} {}s, not {}", forms.size(), what, derivatives.size()));
  for (std::size_t i = 0; i < forms.size(); ++i) forms[i].check(derivatives[i], what, i);
}

/// A derivative need not read the results, but is worthless if they hold a fault.
Arrays in_forms(const Forms& forms, Arrays derivatives, const Faults& faults = {}) {
  // Placeholders hold no faults, so a replay must do this for them.
  if (Recorder* const recorder = Recorder::active()) recorder->note_derivative();
  for (std::size_t i = 0; i < forms.size(); ++i)
    derivatives[i] = with_faults(forms[i].given(derivatives[i]), faults);
  return derivatives;
}

Faults faults_of(const Arrays& arrays) {
  Faults faults;
  for (const AnyArray& each : arrays) faults.inherit(Access::memory(each)->faults);
  return faults;
}

/// Each element of a view has a derivative of its own, even where several share one number.
Arrays variables_of(Arrays arguments) {
  for (int i = 0; AnyArray & each : arguments) {
    Access::memory(each);
    if (!is_float(each.element().storage)) {
      throw ArgumentError(
          fmt::format("a derivative is with respect to floats, and array {} holds {}; convert it",
                      i, describe(each.element())));
    }
    each = each.materialized();
    ++i;
  }
  return arguments;
}

class CustomOperation final : public Operation {
 public:
  CustomOperation(ArrayFunction function, detail::Backward backward)
      : function_(std::move(function)), backward_(std::move(backward)) {}

  Arrays run(const Arrays& inputs) const override {
    return detail::call_with_derivative(function_, backward_, inputs);
  }

  // The user's function may draw random numbers, in a kernel or on the host.
  bool is_repeatable() const override { return false; }

  // The pullback is linear in its cotangents, so its own pullback is the pushforward.
  Arrays push(const Arrays& inputs, const Arrays& results, Arrays tangents) const override {
    Arrays anywhere;
    for (const Form& each : forms_of(results)) anywhere.push_back(each.zeros());
    const auto pullback = [&](const Arrays& cotangents) {
      return in_forms(forms_of(inputs), checked_backward(inputs, results, cotangents));
    };
    const auto tape = std::make_shared<Tape>();
    tape->record(pullback, anywhere);
    return tape->pull_last(tangents);
  }

  void pull(const Arrays& inputs, const Arrays& results, Arrays cotangents,
            const std::vector<bool>& is_wanted, Arrays& sums) const override {
    const Arrays pulled =
        checked_backward(inputs, results, in_forms(forms_of(results), std::move(cotangents)));
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (is_wanted[i] && pulled[i])
        sums[i] = added(sums[i], cast(pulled[i], derivative_element(inputs[i]).storage));
    }
  }

 private:
  Arrays checked_backward(const Arrays& inputs, const Arrays& results,
                          const Arrays& cotangents) const {
    Arrays pulled = backward_(inputs, results, cotangents);
    check_all(forms_of(inputs), pulled, "the derivative's cotangent");
    return pulled;
  }

  ArrayFunction function_;
  detail::Backward backward_;
};

}  // namespace
}  // namespace cellwise::runtime

namespace cellwise::detail {

using namespace runtime;

Linearized any_vjp(const ArrayFunction& function, const Arrays& arguments) {
  const auto tape = std::make_shared<Tape>();
  Arrays results = tape->record(function, variables_of(arguments));
  const auto pull = [tape, of_results = forms_of(results), of_arguments = forms_of(arguments),
                     faults = faults_of(results)](const Arrays& cotangents) {
    check_all(of_results, cotangents, "cotangent");
    return in_forms(of_arguments, tape->pull(cotangents), faults);
  };
  return {std::move(results), pull,
          [tape](const Arrays& others) { return tape->run_again(others); }};
}

std::pair<Arrays, Arrays> any_value_and_grad(const ArrayFunction& function,
                                             const Arrays& arguments) {
  const auto tape = std::make_shared<Tape>();
  const Arrays results = tape->record(function, variables_of(arguments));
  if (results.empty())
    throw ArgumentError("a gradient is that of one float, and the function gives nothing");
  const AnyArray& value = results[0];
  if (value.shape().count() * value.element().components != 1 ||
      !is_float(value.element().storage)) {
    throw ArgumentError(
        fmt::format("a gradient is that of one float, and the function gives {} of {}; "
                    "reduce it, or use vjp",
                    to_string(value.shape()), describe(value.element())));
  }
  const Element element = derivative_element(value);
  Arrays cotangents(results.size());
  cotangents[0] = filled(value.device(), value.shape(), element,
                         element.storage == Storage::Float64 ? std::bit_cast<ir::Bits>(1.0)
                                                             : std::bit_cast<std::int32_t>(1.0F));
  return {results, in_forms(forms_of(arguments), tape->pull_last(cotangents), faults_of(results))};
}

std::pair<Arrays, Arrays> any_jvp(const ArrayFunction& function, const Arrays& arguments,
                                  const Arrays& tangents) {
  const Arrays variables = variables_of(arguments);
  check_all(forms_of(arguments), tangents, "tangent");
  auto [results, pushed] = std::make_shared<Tangents>()->carry(function, variables, tangents);
  return {results, in_forms(forms_of(results), std::move(pushed), faults_of(results))};
}

Arrays call_with_derivative(const ArrayFunction& function, const Backward& backward,
                            const Arrays& arguments) {
  Derivation* derivation = nullptr;
  for (const AnyArray& each : arguments) derivation = Derivation::watching(each, derivation);
  if (derivation == nullptr) {
    // Whatever else the function uses must be a constant.
    const Derivation::Scope unseen;
    return function(arguments);
  }
  return derivation->apply(std::make_shared<CustomOperation>(function, backward), arguments);
}

}  // namespace cellwise::detail
