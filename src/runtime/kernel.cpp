#include "cellwise/kernel.hpp"

#include <algorithm>
#include "codegen/js.hpp"
#include "runtime/access.hpp"
#include "runtime/call.hpp"
#include "runtime/listing.hpp"
#include "runtime/program.hpp"
#include "runtime/variants.hpp"

namespace cellwise {

AnyKernel::AnyKernel(std::shared_ptr<runtime::Program> program, Options options)
    : program_(std::move(program)), options_(std::make_shared<const Options>(std::move(options))) {}

const std::string& AnyKernel::name() const { return program_->name(); }

const std::vector<std::string>& AnyKernel::parameters() const { return program_->parameters(); }

int AnyKernel::compilations() const { return program_->compilations; }

AnyKernel AnyKernel::over(const Shape& grid) const {
  AnyKernel kernel = *this;
  kernel.grid_ = runtime::Access::in_use(grid);
  return kernel;
}

AnyKernel AnyKernel::on(const Device& device) const {
  AnyKernel kernel = *this;
  kernel.device_ = device;
  return kernel;
}

AnyKernel AnyKernel::with(Options options) const {
  AnyKernel kernel = *this;
  kernel.options_ = std::make_shared<const Options>(std::move(options));
  return kernel;
}

AnyKernel AnyKernel::also(const OptionChanges& changes) const {
  Options merged = options();
  const auto take = [](auto& option, const auto& change) {
    if (change) option = *change;  // NOLINT(bugprone-optional-value-conversion): some are plain
  };
  take(merged.math, changes.math);
  take(merged.checked, changes.checked);
  take(merged.seed, changes.seed);
  take(merged.loop_cap, changes.loop_cap);
  take(merged.schedule, changes.schedule);
  take(merged.tune, changes.tune);
  take(merged.stop, changes.stop);
  if (changes.on_tuning) merged.on_tuning = changes.on_tuning;
  if (changes.seed || changes.random) merged.random = changes.random;
  return with(std::move(merged));
}

AnyKernel AnyKernel::into(AnyArray& array, const Region& region) const {
  return into(std::vector{&array}, region);
}

AnyKernel AnyKernel::into(AnyArray& array) const { return into(std::vector{&array}); }

AnyKernel AnyKernel::into(std::vector<AnyArray*> arrays, std::optional<Region> region) const {
  const auto is_bad = [&](const AnyArray* each) {
    return each == nullptr || std::ranges::count(arrays, each) > 1;
  };
  if (arrays.empty() || std::ranges::any_of(arrays, is_bad)) {
    throw ArgumentError("into() takes a different array for each output");
  }
  AnyKernel kernel = *this;
  kernel.targets_ = std::move(arrays);
  kernel.region_ = region;
  return kernel;
}

std::vector<AnyArray> AnyKernel::call(std::span<const Argument> arguments) const {
  return runtime::Call(*this, arguments).run();
}

std::string AnyKernel::listing(Listing form, std::span<const Argument> arguments) const {
  const runtime::Call call(*this, arguments);
  call.require_cells();
  // Printed JavaScript keeps its Numbers, so it needs no specialisation.
  const ir::Function& cell = call.variants().cell();
  if (form == Listing::Js && !cell.has_whole_numbers) return codegen::print_js(cell);
  runtime::Distributor* const group = call.device().distributor();
  return (group != nullptr && form == Listing::Schedule ? group->explain(call) : "") +
         runtime::listing(form, call.variants().request_for(call.uniforms()), call.device());
}

std::string AnyKernel::ir_after(std::string_view pass, std::span<const Argument> arguments) const {
  const runtime::Call call(*this, arguments);
  call.require_cells();
  return runtime::listing_after(pass, call.variants().cell(), options(),
                                call.variants().request_for(call.uniforms()), call.device());
}

void AnyKernel::run(std::span<const Argument> arguments, std::span<AnyArray> results) const {
  runtime::Call(*this, arguments).run(results);
}

void AnyKernel::run_last(std::span<const Argument> arguments, std::span<AnyArray> results) const {
  runtime::Call(*this, arguments, runtime::Call::Arguments::Expiring).run(results);
}

}  // namespace cellwise
