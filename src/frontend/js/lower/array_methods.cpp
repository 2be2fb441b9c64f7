#include "frontend/js/lower/array_methods.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "frontend/js/lower/arguments.hpp"
#include "frontend/js/values/library.hpp"

namespace cellwise::js {
namespace {

const std::vector<std::string> kSearches{"every", "findIndex", "includes", "indexOf", "some"};

std::optional<Storage> storage_of(const Value& array) {
  const auto* local = array.representative().as<Local>();
  return local != nullptr ? local->table->storage : std::nullopt;
}

}  // namespace

int ArrayMethods::known_integer(const Operand& operand) {
  const Number value = operands_.to_number(operand);
  if (value.code || value.known != std::trunc(value.known)) {
    refuse(operand.span,
           fmt::format("{} must be a whole number that is known before the kernel runs",
                       quote(operand.span)),
           "A local array has a fixed length: use a literal or a constant.");
  }
  return static_cast<int>(
      std::clamp<double>(value.known, -frontend::kMaxInlinedSize, frontend::kMaxInlinedSize));
}

Value ArrayMethods::construct(const std::string& path, Arguments arguments, const Node& call) {
  const std::string type = path.substr(0, path.find('.'));
  const std::optional<Storage> storage = storage_of_array(type);
  if (path == "Array" && (arguments.size() != 1 || (arguments[0].value.types() & kNumber) == 0)) {
    return arrays_.create(arguments, sites_.of(&call), call.span);
  }
  require_arguments(1, arguments, call);
  Operand source = heap_.dereference(arguments[0]);
  if (!is_array(source.value)) {
    if (path != type) source.value = members_.read(source, {Text{"length"}, source.span}, call);
    const Local zeros =
        heap_.new_table({known_integer(source)}, storage, sites_.of(&call, "zeros"), call.span);
    heap_.fill(zeros, {Number{}}, call.span);
    if (path == type) return zeros;
    source.value = zeros;
  }
  return map(source, storage, path != type && arguments.size() > 1 ? &arguments[1] : nullptr, call);
}

Value ArrayMethods::call(const Operand& array, const Operand& name, Arguments arguments,
                         const Node& call) {
  const std::string method = key_name(name);
  if (method == "slice") return slice(array, arguments, call);
  std::vector<std::string> methods{"fill", "forEach", "map", "reduce", "slice"};
  methods.insert(methods.end(), kSearches.begin(), kSearches.end());
  if (std::ranges::count(methods, method) == 0) {
    refuse(name.span, fmt::format("an array in a kernel has no method '{}'", method),
           suggest(method, methods,
                   "Arrays keep their length: make one with 'new Array(n).fill(0)', and write a "
                   "loop over its elements."));
  }
  require_arguments(1, arguments, call);
  if (method == "reduce") return reduce(array, arguments, call);
  if (arguments.size() > 1) {
    refuse(arguments[1].span, fmt::format("in a kernel, '{}' takes one argument", method),
           "Write a loop.");
  }
  const Operand& argument = arguments[0];
  if (method == "map") return map(array, storage_of(array.value), &argument, call);
  if (method == "fill") {
    if (!array.value.is<Local>()) {
      refuse(array.span, fmt::format("cannot fill {}", quote(array.span)),
             "Only a local array of numbers can be filled.");
    }
    heap_.fill(*array.value.as<Local>(), argument, array.span);
    return array.value;
  }
  if (method != "forEach") return search(array, method, argument, call);
  control_.for_each(array, call, [&](const Operand& element, const Number& index, ExitTarget&) {
    evaluator_.invoke(argument, std::array{element, Operand{index, call.span}, array}, call);
  });
  return Nullish{};
}

Value ArrayMethods::slice(const Operand& array, Arguments arguments, const Node& call) {
  const std::vector<Operand> all = arrays_.elements(array, call);
  const auto length = static_cast<int>(all.size());
  const auto bound = [&](std::size_t i, int otherwise) {
    const int given = i < arguments.size() ? known_integer(arguments[i]) : otherwise;
    return std::clamp(given < 0 ? given + length : given, 0, length);
  };
  const int first = bound(0, 0);
  const Arguments kept = std::span(all).subspan(first, std::max(bound(1, length) - first, 0));
  const Value copy = arrays_.create(kept, sites_.of(&call), call.span);
  if (copy.is<Local>()) copy.as<Local>()->table->storage = storage_of(array.value);
  return copy;
}

/// The callback is inlined once for each element, so that it may give rows or objects.
Value ArrayMethods::map(const Operand& array, std::optional<Storage> storage,
                        const Operand* callback, const Node& call) {
  const std::size_t length = arrays_.elements(array, call).size();
  const Site context = sites_.context();
  std::vector<Operand> results;
  for (std::size_t i = 0; i < length; ++i) {
    const Operand index{Number{.known = static_cast<double>(i)}, call.span};
    Operand result{members_.read(array, index, call), call.span};
    if (callback != nullptr) {
      sites_.set_context(sites_.within(context, &call, std::to_string(i)));
      result.value = inputs_.read_pending(
          evaluator_.invoke(*callback, std::array{result, index, array}, call));
    }
    if (storage) result.value = arithmetic_.stored_as(*storage, operands_.to_number(result));
    results.push_back(std::move(result));
  }
  sites_.set_context(context);
  const Value mapped = arrays_.create(results, sites_.of(&call), call.span);
  if (storage) mapped.as<Local>()->table->storage = storage;
  return mapped;
}

Value ArrayMethods::search(const Operand& array, const std::string& method, const Operand& sought,
                           const Node& call) {
  const Number none{.known = -1};
  const int found = builder_.variable(ir::kNumber);
  builder_.set(found, arithmetic_.code(none));
  control_.for_each(array, call,
                    [&](const Operand& element, const Number& index, ExitTarget& loop) {
                      Boolean hit;
                      if (method == "includes" || method == "indexOf") {
                        const Number a = operands_.to_number(element);
                        const Number b = operands_.to_number(sought);
                        hit = arithmetic_.compare(ir::Op::Eq, a, b);
                        if (method == "includes") {
                          const Boolean seeks_nan = arithmetic_.is_nan(b);
                          hit = arithmetic_.combine(
                              ir::Op::Or, hit,
                              arithmetic_.combine(ir::Op::And, seeks_nan, arithmetic_.is_nan(a)));
                        }
                      } else {
                        hit = operands_.to_boolean(evaluator_.invoke(
                            sought, std::array{element, Operand{index, call.span}, array}, call));
                      }
                      control_.branch(method == "every" ? arithmetic_.invert(hit) : hit, [&] {
                        builder_.set(found, index.code);
                        flow_.leave(loop);
                      });
                    });
  const Number position{builder_.get(found)};
  if (method == "indexOf" || method == "findIndex") return position;
  return arithmetic_.compare(method == "every" ? ir::Op::Eq : ir::Op::Ne, position, none);
}

Value ArrayMethods::reduce(const Operand& array, Arguments arguments, const Node& call) {
  const bool has_start = arguments.size() > 1;
  Slot& total = slots_.create(sites_.of(&call, "total"));
  slots_.store(total, has_start ? arguments[1]
                                : Operand{arrays_.element(array.value, {}, call), array.span});
  control_.for_each(array, call, [&](const Operand& element, const Number& index, ExitTarget&) {
    control_.branch(has_start ? Boolean{.known = true} : arithmetic_.compare(ir::Op::Ne, index, {}),
                    [&] {
                      const Value next =
                          evaluator_.invoke(arguments[0],
                                            std::array{Operand{slots_.load(total, call), call.span},
                                                       element, Operand{index, call.span}, array},
                                            call);
                      slots_.store(total, {next, arguments[0].span});
                    });
  });
  return slots_.load(total, call);
}

}  // namespace cellwise::js
