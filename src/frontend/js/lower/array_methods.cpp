// The constructors of arrays, and those of their methods that keep the length known.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "frontend/js/limits.hpp"
#include "frontend/js/lower/library.hpp"
#include "frontend/js/lower/lowering.hpp"

namespace cellwise::js {
namespace {

const std::vector<std::string> kSearches{"every", "findIndex", "includes", "indexOf", "some"};

std::optional<Storage> storage_of(const Value& array) {
  const auto* local = array.sample().as<Local>();
  return local != nullptr ? local->table->storage : std::nullopt;
}

}  // namespace

int Lowering::known_integer(const Operand& operand) {
  const Number value = number(operand);
  if (value.code || value.known != std::trunc(value.known)) {
    refuse(operand.span,
           fmt::format("{} must be a whole number that is known before the kernel runs",
                       quote(operand.span)),
           "A local array has a fixed length: use a literal or a constant.");
  }
  return static_cast<int>(std::clamp<double>(value.known, -kMaxInlinedSize, kMaxInlinedSize));
}

Value Lowering::construct_array(const std::string& path, Arguments arguments, const Node& call) {
  const std::string type = path.substr(0, path.find('.'));
  const std::optional<Storage> storage = storage_of_array(type);
  if (path == "Array" && (arguments.size() != 1 || !arguments[0].value.is<Number>())) {
    return memory_.new_array(arguments, site(call), call.span);
  }
  require_arguments(1, arguments, call);
  Operand source{arguments[0].value.as_reference(), arguments[0].span};
  if (!Memory::is_array(source.value)) {
    if (path != type) source.value = member(source, {Text{"length"}, source.span}, call);
    const Local zeros =
        memory_.new_table({known_integer(source)}, storage, site(call, "zeros"), call.span);
    memory_.fill(zeros, {Number{}}, call.span);
    if (path == type) return zeros;
    source.value = zeros;
  }
  return map_array(source, storage, path != type && arguments.size() > 1 ? &arguments[1] : nullptr,
                   call);
}

Value Lowering::call_array_method(const Operand& array, const Operand& name, Arguments arguments,
                                  const Node& call) {
  const std::string method = key_name(name);
  if (method == "slice") return slice_array(array, arguments, call);
  std::vector<std::string> methods{"fill", "forEach", "map", "reduce", "slice"};
  methods.insert(methods.end(), kSearches.begin(), kSearches.end());
  if (std::ranges::count(methods, method) == 0) {
    refuse(name.span, fmt::format("an array in a kernel has no method '{}'", method),
           suggest(method, methods,
                   "Arrays keep their length: make one with 'new Array(n).fill(0)', and write a "
                   "loop over its elements."));
  }
  require_arguments(1, arguments, call);
  if (method == "reduce") return reduce_array(array, arguments, call);
  if (arguments.size() > 1) {
    refuse(arguments[1].span, fmt::format("in a kernel, '{}' takes one argument", method),
           "Write a loop.");
  }
  const Operand& argument = arguments[0];
  if (method == "map") return map_array(array, storage_of(array.value), &argument, call);
  if (method == "fill") {
    if (!array.value.is<Local>()) {
      refuse(array.span, fmt::format("cannot fill {}", quote(array.span)),
             "Only a local array of numbers can be filled.");
    }
    memory_.fill(*array.value.as<Local>(), argument, array.span);
    return array.value;
  }
  if (method != "forEach") return search_array(array, method, argument, call);
  for_each(nullptr, array, call, [&](const Operand& element, const Number& index) {
    invoke(argument, std::array{element, Operand{index, call.span}, array}, call);
  });
  return Nothing{};
}

Value Lowering::slice_array(const Operand& array, Arguments arguments, const Node& call) {
  const std::vector<Operand> all = memory_.elements(array, call);
  const auto length = static_cast<int>(all.size());
  const auto bound = [&](std::size_t i, int otherwise) {
    const int given = i < arguments.size() ? known_integer(arguments[i]) : otherwise;
    return std::clamp(given < 0 ? given + length : given, 0, length);
  };
  const int first = bound(0, 0);
  const Arguments kept = std::span(all).subspan(first, std::max(bound(1, length) - first, 0));
  const Value copy = memory_.new_array(kept, site(call), call.span);
  if (copy.is<Local>()) copy.as<Local>()->table->storage = storage_of(array.value);
  return copy;
}

/// The callback is inlined once for each element, so that it may give rows or objects.
Value Lowering::map_array(const Operand& array, std::optional<Storage> storage,
                          const Operand* callback, const Node& call) {
  const std::size_t length = memory_.elements(array, call).size();
  const Lessons::Site context = memory_.context;
  std::vector<Operand> results;
  for (std::size_t i = 0; i < length; ++i) {
    const Operand index{Number{.known = static_cast<double>(i)}, call.span};
    Operand result{member(array, index, call), call.span};
    if (callback != nullptr) {
      memory_.context = lessons_.site(context, &call, std::to_string(i));
      result.value = memory_.settle(invoke(*callback, std::array{result, index, array}, call));
    }
    if (storage) result.value = arithmetic_.stored_as(*storage, number(result));
    results.push_back(std::move(result));
  }
  memory_.context = context;
  const Value mapped = memory_.new_array(results, site(call), call.span);
  if (storage) mapped.as<Local>()->table->storage = storage;
  return mapped;
}

Value Lowering::search_array(const Operand& array, const std::string& method, const Operand& sought,
                             const Node& call) {
  const Number none{.known = -1};
  const int found = builder_.variable(ir::kNumber);
  builder_.set(found, arithmetic_.code(none));
  for_each(nullptr, array, call, [&](const Operand& element, const Number& index) {
    Boolean hit;
    if (method == "includes" || method == "indexOf") {
      const Number a = number(element);
      const Number b = number(sought);
      hit = arithmetic_.compare(ir::Op::Eq, a, b);
      if (method == "includes") {
        const Boolean seeks_nan = arithmetic_.is_nan(b);
        hit = arithmetic_.combine(
            ir::Op::Or, hit, arithmetic_.combine(ir::Op::And, seeks_nan, arithmetic_.is_nan(a)));
      }
    } else {
      hit = truth(invoke(sought, std::array{element, Operand{index, call.span}, array}, call));
    }
    branch(method == "every" ? arithmetic_.invert(hit) : hit, [&] {
      builder_.set(found, index.code);
      leave(activations_.back().targets.back());
    });
  });
  const Number position{builder_.get(found)};
  if (method == "indexOf" || method == "findIndex") return position;
  return arithmetic_.compare(method == "every" ? ir::Op::Eq : ir::Op::Ne, position, none);
}

Value Lowering::reduce_array(const Operand& array, Arguments arguments, const Node& call) {
  const bool has_start = arguments.size() > 1;
  Slot& total = memory_.new_slot(site(call, "total"));
  memory_.store(total, has_start ? arguments[1]
                                 : Operand{memory_.element(array.value, {}, call), array.span});
  for_each(nullptr, array, call, [&](const Operand& element, const Number& index) {
    branch(has_start ? Boolean{.known = true} : arithmetic_.compare(ir::Op::Ne, index, {}), [&] {
      const Value next = invoke(arguments[0],
                                std::array{Operand{memory_.load(total, call), call.span}, element,
                                           Operand{index, call.span}, array},
                                call);
      memory_.store(total, {next, arguments[0].span});
    });
  });
  return memory_.load(total, call);
}

}  // namespace cellwise::js
