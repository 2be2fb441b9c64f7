#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cellwise/kernel.hpp"
#include "ir/uniforms.hpp"
#include "runtime/memory.hpp"
#include "runtime/program.hpp"

namespace cellwise::runtime {

class Recorder;

/// For a call whose options give none.
std::uint64_t fresh_seed();
void write_seed(std::uint64_t seed, std::span<std::int32_t> uniforms);

/// Appends the extents of an array, and what else this addressing needs.
void write_array_words(const AnyArray& array, ir::Parameter::Addressing addressing,
                       ir::Uniforms& uniforms);

/// One call of a kernel, checked and turned into what a launch needs. call.cpp does the checking,
/// and call_run.cpp the rest.
class Call {
 public:
  enum class Arguments : std::uint8_t {
    Kept,
    Expiring,  ///< Nobody reads them after the call.
  };

  Call(const AnyKernel& kernel, std::span<const Argument> arguments,
       Arguments lifetime = Arguments::Kept);

  DeviceState& device() const { return *device_; }
  const std::shared_ptr<DeviceState>& shared_device() const { return device_; }
  const Shape& grid() const { return grid_; }
  Program& program() const { return program_; }
  const CallType& type() const { return type_; }
  std::span<const Argument> arguments() const { return arguments_; }
  std::span<const Argument> bound_arguments() const { return program_.bound_arguments(); }
  const ir::Uniforms& uniforms() const { return uniforms_; }
  Variants& variants() const { return *variants_; }
  /// The kernel over this grid and on this device, with no targets.
  AnyKernel placed_kernel() const;
  const std::vector<AnyArray*>& targets() const { return kernel_.targets_; }
  /// Only where some cells of the targets keep their contents.
  std::optional<Region> partial_region() const {
    return is_partial() ? kernel_.region_ : std::nullopt;
  }
  Layout layout_of(std::size_t result) const;
  bool draws_random_numbers() const;
  /// How many axes the kernel takes an argument to have.
  int passed_rank(int argument) const { return type_.arguments[argument].passed.rank; }
  const Options& options() const { return kernel_.options(); }
  bool has_cells() const { return (is_partial() ? kernel_.region_->shape : grid_).count() > 0; }
  /// Throws an ArgumentError if the call launches nothing, and so has no code.
  void require_cells() const;

  /// Queues the launch. `results` has one entry for each output.
  void run(std::span<AnyArray> results) const;
  std::vector<AnyArray> run() const;
  /// The same into these arrays, whoever shares them. Those of written parameters are replaced.
  void launch(std::span<AnyArray> results) const;

  // For derivatives and groups, which run the call by other calls.

  /// The cell function for dense arrays, since each of those calls is fitted to what it is given.
  /// See passes::CallForm for `keeps_axes`.
  ir::Function dense_cell(bool keeps_axes) const;
  /// The uniforms of a function that begins with `count` of this call's parameters, as dense
  /// arrays. Only their extents and whole numbers are filled in.
  ir::Uniforms dense_words(const ir::Function& dense, int count) const;
  /// Whether nothing but its holder could see a target's memory change.
  bool may_overwrite(std::size_t result) const;
  Faults inherited_faults() const;
  /// It moves the kernel's stream, if that has one.
  std::uint64_t take_seed() const;
  /// The cells that the kernel's faults name are those of this grid.
  void report_faults_in(const Shape& grid) { fault_grid_ = grid; }

 private:
  // ---- Checking

  const Argument& argument(std::size_t index) const {
    return index < arguments_.size() ? arguments_[index]
                                     : bound_arguments()[index - arguments_.size()];
  }
  void find_device();
  void use_device(const std::shared_ptr<DeviceState>& device, const auto& describe_user);
  void describe_array(std::size_t index, ArgumentType& type) const;
  void find_variants();
  Shape find_grid() const;
  /// What the axes that a slice does not span leave of its array's shape.
  Shape grid_of_slice(std::size_t index) const;
  bool needs_long_outputs() const;
  void check_grid() const;
  void write_grid();
  void write_argument(const Argument& argument, const ArgumentType& type);
  [[noreturn]] void refuse(const std::string& reason) const;

  // ---- Running

  /// Whether some cells of the targets keep their contents.
  bool is_partial() const { return kernel_.region_ && kernel_.region_->shape != grid_; }
  void check_targets() const;
  void run_here(std::span<AnyArray> results) const;
  Derivation* watcher() const;
  void record(Recorder& recorder, std::span<AnyArray> results) const;
  AnyArray make_result(std::size_t result) const;
  /// Whether only expiring arguments, and `others` further arrays, hold this one's memory.
  bool is_expiring(const AnyArray& array, int others) const;
  bool may_patch(std::size_t result) const;
  void launch_writing(std::span<AnyArray> results) const;
  /// Takes the launch's seed from the kernel's stream, if it has one.
  const ir::Uniforms& seeded_uniforms(ir::Uniforms& storage) const;
  void queue(backends::Launch launch, Faults& faults) const;

  const AnyKernel& kernel_;
  Program& program_;
  std::span<const Argument> arguments_;
  Arguments lifetime_;
  std::shared_ptr<DeviceState> device_;
  CallType type_;
  Shape grid_;
  std::optional<Shape> fault_grid_;
  /// Of the accumulators; see backends::Launch.
  int copies_ = 0;
  ir::Uniforms uniforms_;
  std::vector<backends::Buffer*> inputs_;
  Variants* variants_ = nullptr;
};

}  // namespace cellwise::runtime
