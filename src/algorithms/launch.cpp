#include "algorithms/launch.hpp"

#include "ir/convert.hpp"
#include "runtime/access.hpp"
#include "runtime/call.hpp"
#include "runtime/copies.hpp"
#include "runtime/memory.hpp"

namespace cellwise::algorithms {
using runtime::Access;
using runtime::describe;

int count_of(const AnyArray& array) {
  const std::size_t count = array.shape().count();
  if (std::cmp_greater(count * array.element().components, runtime::kMostIndexed)) {
    throw ArgumentError(
        fmt::format("the shape {} has more than {} numbers, which only kernels and reductions take",
                    to_string(array.shape()), runtime::kMostIndexed));
  }
  return static_cast<int>(count);
}

AnyArray zeros(const Device& device, const Layout& layout) {
  return runtime::filled(device, layout.shape, layout.element, 0);
}

const ir::Target& target_of(const AnyArray& array) {
  return Access::memory(array)->device()->target();
}

bool is_threaded(const AnyArray& array, std::string_view algorithm) {
  const ir::Target& target = target_of(array);
  if (target.draws()) {
    throw DeviceError(fmt::format(
        "device '{}' cannot run {}, since a fragment shader writes only its own cell; use the "
        "device 'gles31', 'webgpu' or 'cpu'",
        array.device().name(), algorithm));
  }
  return target.has_threads();
}

void refuse(std::string_view algorithm, std::string_view takes, const AnyArray& given) {
  throw ArgumentError(fmt::format("{} takes {}, not {} of {}", algorithm, takes,
                                  to_string(given.shape()), describe(given.element())));
}

void require_numbers(std::string_view algorithm, const AnyArray& array) {
  if (array.element().components != 1) refuse(algorithm, "single numbers", array);
}

void require_alike(std::string_view algorithm, const AnyArray& first, const AnyArray& second) {
  if (first.device() != second.device()) {
    throw ArgumentError(fmt::format("{} takes arrays on one device, not on '{}' and '{}'",
                                    algorithm, first.device().name(), second.device().name()));
  }
  if (first.shape() != second.shape()) {
    throw ArgumentError(fmt::format("{} takes arrays of one shape, not {} and {}", algorithm,
                                    to_string(first.shape()), to_string(second.shape())));
  }
}

Arrays run_groups(const AnyKernel& program, int groups, std::vector<Argument> arguments,
                  const std::vector<Layout>& results, Start start) {
  const Device device = arguments[0].array().device();
  // An algorithm that runs a program has its own derivative.
  const runtime::Derivation::Scope unseen;
  for (Argument& argument : arguments) {
    runtime::require_untracked(argument.array());
    if (argument.array().is_view()) argument = argument.array().materialized();
  }
  const AnyKernel kernel = program.over(groups);
  const auto action = [=](std::span<const Argument> given) {
    Arrays arrays;
    for (const Layout& layout : results) {
      arrays.push_back(start == Start::Zeros
                           ? zeros(device, layout)
                           : Access::allocate(device, layout.shape, layout.element));
    }
    runtime::Call(kernel, given).launch(arrays);
    return arrays;
  };
  runtime::Recorder* const recorder = runtime::Recorder::active();
  if (recorder == nullptr) return action(arguments);
  return recorder->add({.name = program.name(), .kernel = kernel, .action = action}, arguments,
                       device, results);
}

AnyArray viewed(const AnyArray& array, const Shape& shape, Element element) {
  if (element.storage == array.element().storage) return array.reshaped(shape, element.components);
  return Access::array(Access::memory(array.materialized()), shape, element);
}

AnyArray flattened(const AnyArray& array) {
  return viewed(array, count_of(array), array.element());
}

AnyArray map_elements(const AnyArray& array, const std::string& key, Element result,
                      const std::function<Exprs(CellBuilder&, const Exprs&)>& formula) {
  const auto build = [&] {
    CellBuilder builder(key.substr(0, key.find(' ')));
    const Exprs element =
        builder.read_element(builder.take_array(array.element()), {builder.cell(0)});
    return builder.finish({result}, formula(builder, element));
  };
  const Argument argument = flattened(array);
  return built_kernel(fmt::format("{} {} {}", key, describe(array.element()), describe(result)),
                      build)
      .call({&argument, 1})[0];
}

AnyArray converted(const AnyArray& array, Storage storage) {
  return cast(array.reshaped(count_of(array) * array.element().components), storage);
}

AnyArray positions(const AnyArray& array) {
  const AnyKernel kernel = built_kernel("positions", [] {
    CellBuilder builder("positions");
    return builder.finish({{Storage::Int32}}, {builder.expr(builder.cell(0))});
  });
  return call_one(kernel.on(array.device()), count_of(array), {});
}

AnyArray Payload::words() const {
  return is_word() ? viewed(values_, values_.shape(), {Storage::Int32}) : positions(values_);
}

AnyArray Payload::unpack(const AnyArray& moved) const {
  return is_word() ? viewed(moved, values_.shape(), values_.element()) : gathered(values_, moved);
}

AnyArray gathered(const AnyArray& array, const AnyArray& places) {
  const Element element = array.element();
  const AnyKernel gather = built_kernel("gather " + describe(element), [&] {
    CellBuilder builder("gather");
    const ir::Value position =
        builder.read(builder.take_array({Storage::Int32}), {builder.cell(0)});
    return builder.finish({element}, builder.read_element(builder.take_array(element), {position}));
  });
  return gather.call(std::array<Argument, 2>{places, array})[0];
}

}  // namespace cellwise::algorithms

cellwise::AnyArray cellwise::cast(const AnyArray& array, Storage storage) {
  runtime::Access::memory(array);
  if (array.element().storage == storage) return array;
  const int rank = std::max(array.rank(), 1);
  const auto build = [&] {
    ir::CellBuilder builder("convert");
    ir::Exprs element =
        builder.read_element(builder.take_array(array.element(), rank), builder.own_indices(rank));
    for (ir::Expr& number : element) number = ir::convert(number, array.element().storage, storage);
    return builder.finish({{storage, array.element().components}}, element);
  };
  const Argument argument = array;
  return runtime::built_kernel(fmt::format("convert {} {} {}", runtime::describe(array.element()),
                                           rank, name_of(storage)),
                               build)
      .call({&argument, 1})[0];
}
