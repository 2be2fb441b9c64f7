#include "runtime/pipeline/same_work.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "ir/text/printer.hpp"
#include "runtime/access.hpp"
#include "runtime/call.hpp"
#include "runtime/variants.hpp"

namespace cellwise::runtime {
namespace {

/// But for their numbers, contents and offsets.
bool is_alike(const Operand& left, const Operand& right) {
  const Argument& a = left.argument;
  const Argument& b = right.argument;
  if (left.slot != right.slot || a.kind() != b.kind()) return false;
  if (a.kind() != Argument::Kind::Array) return a.numbers().size() == b.numbers().size();
  const AnyArray& x = a.array();
  const AnyArray& y = b.array();
  return a.boundary() == b.boundary() && a.slice_axes() == b.slice_axes() &&
         x.shape() == y.shape() && x.element() == y.element() && x.device() == y.device() &&
         x.is_view() == y.is_view() && Access::view(x).strides == Access::view(y).strides &&
         Access::memory(x)->bytes() == Access::memory(y)->bytes();
}

/// An iteration that uploads the same numbers each time needs only one array of them.
bool is_same_operand(const Operand& left, const Operand& right) {
  if (!is_alike(left, right)) return false;
  if (is_same_value(left, right)) return true;
  const AnyArray& array = left.argument.array();
  return array && left.slot < 0 && !array.is_view() &&
         std::ranges::equal(array.map<std::byte>(), right.argument.array().map<std::byte>());
}

auto effects_of(const Options& options) {
  return std::tie(options.math, options.checked, options.seed, options.loop_cap, options.schedule,
                  options.tune, options.stop, options.random);
}

/// For kernels that were each made in their own iteration.
bool has_same_code(const Step& a, const Step& b) {
  if (a.action || b.action) return false;
  const std::array arguments{arguments_of(a), arguments_of(b)};
  const Call first(*a.kernel, arguments[0]);
  const Call second(*b.kernel, arguments[1]);
  return ir::print(first.variants().cell()) == ir::print(second.variants().cell()) &&
         std::ranges::equal(
             first.bound_arguments(), second.bound_arguments(),
             [](const Argument& x, const Argument& y) { return is_same_operand({x}, {y}); });
}

bool is_same_launch(const Step& a, const Step& b) {
  const bool same_region = a.region && b.region ? a.region->offset == b.region->offset &&
                                                      a.region->shape == b.region->shape
                                                : !a.region && !b.region;
  return same_region && a.kernel->grid() == b.kernel->grid() &&
         effects_of(a.kernel->options()) == effects_of(b.kernel->options()) &&
         (&Access::program(*a.kernel) == &Access::program(*b.kernel) || has_same_code(a, b));
}

bool has_same_types(const Step& a, const Step& b) {
  if (std::ranges::equal(a.operands, b.operands, is_same_value)) return true;
  const Program& program = Access::program(*a.kernel);
  return program.signature(arguments_of(a)) == program.signature(arguments_of(b));
}

bool matches(const Recording& a, const Recording& b,
             bool (*operands_match)(const Operand&, const Operand&)) {
  const auto bodies_match = [&](const Recording& x, const Recording& y) {
    return matches(x, y, operands_match);
  };
  const auto steps_match = [&](const Step& x, const Step& y) {
    if (x.results != y.results || x.layouts != y.layouts || !x.loop != !y.loop ||
        !std::ranges::equal(x.operands, y.operands, operands_match)) {
      return false;
    }
    if (!x.loop) return is_same_launch(x, y) && (x.action || has_same_types(x, y));
    return x.loop->iterations == y.loop->iterations && x.loop->segments == y.loop->segments &&
           x.loop->first_bound == y.loop->first_bound &&
           std::ranges::equal(x.loop->bodies, y.loop->bodies, bodies_match);
  };
  return std::ranges::equal(a.steps, b.steps, steps_match) &&
         std::ranges::equal(a.results, b.results, operands_match);
}

}  // namespace

bool is_same_value(const Operand& left, const Operand& right) {
  const Argument& a = left.argument;
  const Argument& b = right.argument;
  if (a.array()) {
    return Access::view(a.array()).offset == Access::view(b.array()).offset &&
           (left.slot >= 0 || Access::memory(a.array()) == Access::memory(b.array()));
  }
  for (int i = 0; i < std::ssize(a.numbers()); ++i) {
    if (a.low_bits(i) != b.low_bits(i)) return false;
  }
  return std::ranges::equal(std::as_bytes(a.numbers()), std::as_bytes(b.numbers()));
}

bool is_same_work(const Recording& a, const Recording& b) { return matches(a, b, is_same_operand); }

bool is_same_work_on_other_values(const Recording& a, const Recording& b) {
  return matches(a, b, is_alike);
}

}  // namespace cellwise::runtime
