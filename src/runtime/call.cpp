#include "runtime/call.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <random>

#include "ir/wide.hpp"
#include "runtime/access.hpp"
#include "runtime/pipeline/recording.hpp"
#include "runtime/variants.hpp"
#include "runtime/written_arrays.hpp"
#include "system/system.hpp"

namespace cellwise::runtime {
namespace {

using Addressing = ir::Parameter::Addressing;
using Role = ir::Parameter::Role;

bool is_array(const Argument& argument) { return argument.kind() == Argument::Kind::Array; }

bool is_long(std::size_t numbers) { return std::cmp_greater(numbers, kMostIndexed); }

void write_long(std::uint64_t bits, ir::Uniforms& uniforms) {
  for (const int shift : {0, 32}) uniforms.push_back(static_cast<std::int32_t>(bits >> shift));
}

}  // namespace

/// The seed is a cipher's key, so consecutive ones give unrelated streams.
std::uint64_t fresh_seed() {
  thread_local std::optional<std::uint64_t> next;
  if (!next) {
    // A child has only the thread that forked, and must not go on with its parent's seeds.
    [[maybe_unused]] static const bool kWatching = (system::on_fork([] { next.reset(); }), true);
    std::random_device entropy;
    next = std::uniform_int_distribution<std::uint64_t>()(entropy);
  }
  return (*next)++;
}

void write_seed(std::uint64_t seed, std::span<std::int32_t> uniforms) {
  uniforms[ir::slot::kSeed] = static_cast<std::int32_t>(seed);
  uniforms[ir::slot::kSeed + 1] = static_cast<std::int32_t>(seed >> 32);
}

void write_array_words(const AnyArray& array, Addressing addressing, ir::Uniforms& uniforms) {
  for (const std::int64_t extent : array.shape())
    uniforms.push_back(static_cast<std::int32_t>(extent));
  if (addressing == Addressing::Dense) return;
  const auto write = [&](std::int64_t number) {
    addressing == Addressing::Long ? write_long(number, uniforms)
                                   : uniforms.push_back(static_cast<std::int32_t>(number));
  };
  const View view = Access::view(array);
  write(view.offset);
  std::for_each_n(view.strides.begin(), array.rank(), write);
}

Call::Call(const AnyKernel& kernel, std::span<const Argument> arguments, Arguments lifetime)
    : kernel_(kernel), program_(*kernel.program_), arguments_(arguments), lifetime_(lifetime) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (is_array(arguments[i]) && !arguments[i].array()) {
      throw ArgumentError(fmt::format("{} is an empty array: never assigned, or moved from",
                                      program_.describe_argument(i)));
    }
  }
  type_.arguments = program_.signature(arguments);
  Signature& types = type_.arguments;
  find_device();
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (is_array(argument(i))) describe_array(i, types[i]);
  }

  // What the kernel yields may change the grid that a target implies, or the size of addresses.
  find_variants();
  if (!kernel_.targets_.empty()) find_variants();
  if (needs_long_outputs()) {
    type_.has_long_outputs = true;
    find_variants();
  }
  check_grid();

  uniforms_.reserve(ir::slot::kFirstParameter + 4 * types.size());
  inputs_.reserve(types.size());
  write_grid();
  for (std::size_t i = 0; i < types.size(); ++i) write_argument(argument(i), types[i]);
  if (grid_.rank() > 3) {
    inputs_.push_back(nullptr);
    for (int axis = grid_.rank() - 3; axis >= 0; --axis)
      uniforms_.push_back(static_cast<std::int32_t>(grid_[axis]));
  }
  add_hidden_words(*variants_, arguments_, uniforms_);
}

void Call::use_device(const std::shared_ptr<DeviceState>& device, const auto& describe_user) {
  if (device_ == nullptr) device_ = device;
  if (device_ != device) {
    throw ArgumentError(
        fmt::format("{} is on device '{}', but the call runs on another, '{}'; upload it there",
                    describe_user(), device->info().name, device_->info().name));
  }
}

void Call::find_device() {
  if (kernel_.device_) device_ = Access::state(*kernel_.device_);
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    if (!is_array(arguments_[i])) continue;
    use_device(Access::memory(arguments_[i].array())->device(),
               [&] { return program_.describe_argument(i); });
  }
  for (const Argument& constant : program_.bound_arguments()) {
    if (!is_array(constant)) continue;
    use_device(Access::memory(constant.array())->device(),
               [&] { return fmt::format("a constant of kernel '{}'", program_.name()); });
  }
  for (const AnyArray* target : kernel_.targets_) {
    use_device(Access::memory(*target)->device(), [] { return "the array given to into()"; });
  }
  if (device_ == nullptr) {
    // A wrong count of arguments is the likelier mistake, and this reports it.
    program_.cell_function(type_.arguments);
    refuse("is given no array, so it needs a device: call it with .on(device)");
  }
}

void Call::describe_array(std::size_t index, ArgumentType& type) const {
  const AnyArray& array = argument(index).array();
  const auto reject = [&](const std::string& reason) {
    throw ArgumentError(fmt::format("{} {}", program_.describe_argument(index), reason));
  };
  passes::Passing& passed = type.passed;
  passed.rank = type.rank > 0 ? std::max(array.rank(), 1) : 1;
  if (type.rank == 0) passed.element = array.element();

  if (const unsigned axes = argument(index).slice_axes(); axes != 0) {
    if (type.role != Role::Slice) reject("is no own slice, so along() does not apply to it");
    passed.slice_axes = axes;
  }
  if (type.role == Role::Slice) {
    const bool is_unnamed = passed.slice_axes == 0;
    // Without along(), it spans the last axes.
    for (int axis = std::max(array.rank() - type.rank, 0); is_unnamed && axis < array.rank();
         ++axis)
      passed.slice_axes |= 1U << axis;
    if (std::popcount(passed.slice_axes) != type.rank) {
      reject(fmt::format("is a slice of rank {}, but along() names {} axes", type.rank,
                         std::popcount(passed.slice_axes)));
    }
  }

  const std::size_t cells = array.shape().count();
  const bool is_written = type.role != Role::Input;
  if (is_written && type.boundary == Boundary::Flat) type.boundary = Boundary::Zero;
  if (cells == 0) {
    // There is no element to clamp or wrap to.
    if (type.boundary != Boundary::Flat) type.boundary = Boundary::Zero;
    passed.addressing = Addressing::Strided;
  } else if (!is_written &&
             is_long(Access::memory(array)->bytes() / size_of(array.element().storage))) {
    passed.addressing = Addressing::Long;
  } else if (!is_written && array.is_view()) {
    passed.addressing = Addressing::Strided;
  }

  if (cells > 0 && !is_long(cells)) return;
  if (std::ranges::max(array.shape()) > kMostIndexed) {
    reject(fmt::format("has the shape {}, but an index is at most {}; reshape it to more axes",
                       to_string(array.shape()), kMostIndexed));
  }
  if (cells > 0 && type.boundary == Boundary::Flat)
    reject("has too many elements for flat indices");
}

void Call::find_variants() {
  grid_ = Access::in_use(find_grid());
  checked_bytes(grid_, {Storage::Uint8}, "the output");
  std::size_t accumulated = 0;
  bool accumulates = false;
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    if (const Role role = type_.arguments[i].role; role == Role::Input || role == Role::Slice)
      continue;
    accumulates = true;
    accumulated += Access::bytes(arguments_[i].array());
  }
  copies_ = accumulates ? choose_copies(device_->target(), grid_.count(), accumulated) : 0;
  type_.grid_rank = std::max(grid_.rank(), 3);
  type_.owns_accumulators = copies_ > 0;
  variants_ = &program_.variants(device_, type_, kernel_.options());
}

Shape Call::grid_of_slice(std::size_t index) const {
  Shape grid;
  for (int axis = 0; const std::int64_t extent : arguments_[index].array().shape()) {
    if ((type_.arguments[index].passed.slice_axes >> axis++ & 1) == 0) grid.append(extent);
  }
  return grid;
}

Shape Call::find_grid() const {
  if (kernel_.grid_) return *kernel_.grid_;
  const auto first_with = [&](const auto& is_wanted) -> std::optional<std::size_t> {
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      if (is_array(arguments_[i]) && is_wanted(type_.arguments[i])) return i;
    }
    return std::nullopt;
  };
  if (const auto slice =
          first_with([](const ArgumentType& each) { return each.role == Role::Slice; })) {
    return grid_of_slice(*slice);
  }
  if (!kernel_.targets_.empty() && (variants_ == nullptr || !variants_->outputs().empty())) {
    std::vector extents(kernel_.targets_[0]->shape().begin(), kernel_.targets_[0]->shape().end());
    if (variants_ != nullptr && variants_->outputs()[0].count > 0 && !extents.empty()) {
      extents.erase(variants_->outputs()[0].is_planar ? extents.begin() : extents.end() - 1);
    }
    return extents;
  }
  auto first = first_with(
      [](const ArgumentType& each) { return each.rank > 0 && each.role == Role::Input; });
  if (!first) first = first_with([](const ArgumentType& each) { return each.role == Role::Input; });
  if (first) return arguments_[*first].array().shape();
  program_.cell_function(type_.arguments);
  refuse(fmt::format("is given no array{}, so it needs an output size: call it with .over(shape)",
                     std::ranges::any_of(arguments_, is_array) ? " to read" : ""));
}

bool Call::needs_long_outputs() const {
  const auto yields_many = [&](const ir::Output& each) {
    return is_long(grid_.count() * each.numbers());
  };
  const auto writes_many = [&](const WrittenParameter& each) {
    const AnyArray& array = arguments_[each.index].array();
    const int digits = each.encoding == passes::Encoding::Digits ? passes::kDigits : 1;
    return is_long(array.shape().count() * array.element().components * digits);
  };
  return std::ranges::any_of(variants_->outputs(), yields_many) ||
         std::ranges::any_of(variants_->written(), writes_many);
}

Layout Call::layout_of(std::size_t result) const {
  const std::vector<ir::Output>& yielded = variants_->outputs();
  if (result >= yielded.size()) {
    const AnyArray& array = arguments_[variants_->written()[result - yielded.size()].index].array();
    return {array.shape(), array.element()};
  }
  const ir::Output& output = yielded[result];
  if (output.count == 0) return {grid_, output};
  if (grid_.rank() == kMaxAxes) {
    refuse(
        fmt::format("returns an axis of elements, so its grid has at most {} axes", kMaxAxes - 1));
  }
  std::vector extents(grid_.begin(), grid_.end());
  extents.insert(output.is_planar ? extents.begin() : extents.end(), output.count);
  return {extents, output};
}

void Call::check_grid() const {
  for (const WrittenParameter& each : variants_->written()) {
    if (each.role != Role::Slice || type_.arguments[each.index].places_own_slice ||
        grid_of_slice(each.index) == grid_)
      continue;
    refuse(fmt::format("runs over {}, but {} has slices for the grid {}", to_string(grid_),
                       program_.describe_argument(each.index),
                       to_string(grid_of_slice(each.index))));
  }
  const std::optional<Region>& region = kernel_.region_;
  if (region && !lies_within(*region, grid_)) {
    refuse(fmt::format("cannot write a region of shape {} at {} into an array of shape {}",
                       to_string(region->shape), to_string(region->offset), to_string(grid_)));
  }
  if (!is_long(grid_.count())) return;
  const int rank = grid_.rank();
  if (std::ranges::max(grid_) > kMostIndexed ||
      is_long(grid_.count() / grid_[rank - 1] / grid_[std::max(rank - 2, 0)])) {
    refuse(
        fmt::format("cannot run over {}: it is too large, as x, y and the other axes together have "
                    "at most {} cells each",
                    to_string(grid_), kMostIndexed));
  }
  if (std::cmp_greater(grid_.count(), std::uint64_t{1} << 32) && draws_random_numbers()) {
    refuse(fmt::format("cannot run over {}: random numbers would repeat after 2^32 cells",
                       to_string(grid_)));
  }
}

bool Call::draws_random_numbers() const {
  return std::ranges::any_of(variants_->cell().insts, [](const ir::Inst& inst) {
    return inst.op == ir::Op::Uniform && inst.slot() == ir::slot::kSeed;
  });
}

ir::Function Call::dense_cell(bool keeps_axes) const {
  passes::CallForm form{.grid_rank = type_.grid_rank, .keeps_axes = keeps_axes};
  for (const ArgumentType& each : type_.arguments)
    form.arguments.emplace_back(each.passed).addressing = Addressing::Dense;
  ir::Function cell = passes::adapt_to_call(program_.cell_function(type_.arguments), form);
  cell.name = program_.name();
  cell.math = options().math;
  return cell;
}

ir::Uniforms Call::dense_words(const ir::Function& dense, int count) const {
  ir::Uniforms words(ir::slot::count(dense));
  // A view has more words in the call itself, but its extents come first.
  for (int i = 0; i < count; ++i) {
    const int first = ir::slot::of_parameter(dense, i);
    if (!ir::slot::is_whole(dense, first)) continue;
    std::copy_n(uniforms_.begin() + ir::slot::of_parameter(variants_->cell(), i),
                ir::slot::of_parameter(dense, i + 1) - first, words.begin() + first);
  }
  return words;
}

void Call::require_cells() const {
  if (!has_cells())
    refuse(fmt::format("has no cells to compute in {}, so nothing is compiled", to_string(grid_)));
}

// With more than three axes, z covers all of the outer ones until `queue` narrows it to a region.
void Call::write_grid() {
  const std::optional<Region>& region = kernel_.region_;
  uniforms_.resize(ir::slot::kFirstParameter);
  for (int axis = 0; axis < 3; ++axis) {
    const int outer = grid_.rank() - 1 - axis;
    const bool partial = region && outer >= 0 && (axis < 2 || outer == 0);
    std::int64_t size = outer >= 0 ? grid_[outer] : 1;
    for (int folded = 0; axis == 2 && folded < outer; ++folded) size *= grid_[folded];
    const std::int64_t begin = partial ? region->offset[outer] : 0;
    uniforms_[ir::slot::kSize + axis] = static_cast<std::int32_t>(size);
    uniforms_[ir::slot::kBegin + axis] = static_cast<std::int32_t>(begin);
    uniforms_[ir::slot::kEnd + axis] =
        static_cast<std::int32_t>(partial ? begin + region->shape[outer] : size);
  }
  const std::optional<std::uint64_t>& chosen = kernel_.options().seed;
  write_seed(chosen ? *chosen : fresh_seed(), uniforms_);
}

void Call::write_argument(const Argument& argument, const ArgumentType& type) {
  const AnyArray& array = argument.array();
  // While a pipeline is recorded, nothing is launched and an array may have no buffer.
  const bool is_read = array && type.role == Role::Input && Recorder::active() == nullptr;
  inputs_.push_back(is_read ? &Access::memory(array)->buffer() : nullptr);
  if (array && array.rank() == type.passed.rank) {
    write_array_words(array, type.passed.addressing, uniforms_);
  } else if (array) {
    write_array_words(array.reshaped(1, array.element().components), type.passed.addressing,
                      uniforms_);
  }

  for (int component = 0; const double number : argument.numbers()) {
    if (size_of(type.element.storage) == 8) {
      write_long(is_float(type.element.storage) ? std::bit_cast<std::uint64_t>(number)
                                                : argument.low_bits(component++),
                 uniforms_);
      continue;
    }
    if (type.wide) {
      for (const float part : ir::split_double(number)) {
        uniforms_.push_back(std::bit_cast<std::int32_t>(part));
      }
      continue;
    }
    uniforms_.push_back(type.element.storage == Storage::Float32
                            ? std::bit_cast<std::int32_t>(static_cast<float>(number))
                            : static_cast<std::int32_t>(static_cast<std::int64_t>(number)));
  }
}

void Call::refuse(const std::string& reason) const {
  throw ArgumentError(fmt::format("kernel '{}' {}", program_.name(), reason));
}

}  // namespace cellwise::runtime
