#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "cellwise/kernel.hpp"
#include "passes/numbers/resolve_numbers.hpp"
#include "passes/prepare/encode_accumulators.hpp"
#include "runtime/generalizer.hpp"
#include "runtime/program.hpp"
#include "runtime/staged_code.hpp"

namespace cellwise::runtime {

/// Compiled code, and the launches that it is right for.
struct Variant {
  Ranges ranges;
  passes::NumberPlan plan;
  /// Every launch within the ranges may take this plan. Planning costs more than a small launch.
  bool plan_serves_all = false;
  std::unique_ptr<const StagedCode> code;
  /// Of the launch for which its schedule was chosen.
  ir::Uniforms typical;
};

struct WrittenParameter {
  int index = 0;
  ir::Parameter::Role role{};
  passes::Encoding encoding{};
};

/// The code for one cell function, set of options and device. It grows more general while sizes
/// keep changing, and is specialised again for those that come back with much work to do.
class Variants {
 public:
  Variants(Program& program, DeviceState& device, ir::Function cell, const Options& options);

  /// Whether these options would compile to the same code.
  bool serves(const Options& options) const;
  /// As the front end made it, fitted to the call.
  const ir::Function& cell() const { return cell_; }
  /// Those that the cell yields.
  const std::vector<ir::Output>& outputs() const { return cell_.outputs; }
  const std::vector<WrittenParameter>& written() const { return written_; }
  /// How many arrays a call gives.
  std::size_t result_count() const { return outputs().size() + written_.size(); }

  /// Compiles if need be, which holds up no call that has its variant. Tuning runs the launch, and
  /// reports to `options.on_tuning`.
  std::shared_ptr<const Variant> choose(const backends::Launch& launch, const Options& options);
  /// The cell, or another form of it, with its Numbers resolved and the options' checks added.
  ir::Function settle(const ir::Function& cell, const passes::NumberPlan& plan) const;
  /// What a first call with these uniforms compiles.
  CompileRequest request_for(const ir::Uniforms& uniforms) const;
  CompileRequest request(const Ranges& ranges, const passes::NumberPlan& plan,
                         std::span<const std::int32_t> uniforms) const;
  /// Adds the code that has been compiled so far.
  void collect(Binaries& binaries);

  /// On a group, the kernels that its members run in place of any variant.
  std::shared_ptr<void> for_group;

 private:
  /// The recent calls that had one set of extents.
  struct History {
    ir::Uniforms last;
    std::shared_ptr<const Variant> variant;
    Ranges seen;
    std::int64_t calls = 0;
    double work = 0;
    bool specialized = false;
  };

  History& history_of(std::span<const std::int32_t> uniforms);
  // These three let go of the lock while they compile, after which a History may have moved.
  using Lock = std::unique_lock<std::mutex>;
  std::shared_ptr<const Variant> find_or_generalize(const backends::Launch& launch,
                                                    const Options& options, Lock& lock);
  std::shared_ptr<const Variant> specialize(History& history, const backends::Launch& launch,
                                            const Options& options, Lock& lock);
  std::shared_ptr<const Variant> add(Ranges ranges, passes::NumberPlan plan,
                                     const backends::Launch& launch, const Options& options,
                                     Lock& lock);
  std::shared_ptr<const Variant> build(Ranges ranges, passes::NumberPlan plan,
                                       const backends::Launch& launch,
                                       const Options& options) const;
  double estimate_work(std::span<const std::int32_t> uniforms) const;

  Program& program_;
  DeviceState& device_;
  std::vector<WrittenParameter> written_;
  ir::Function cell_;
  Options options_;
  bool has_loop_;

  std::mutex mutex_;
  /// One variant is compiled at a time, since each decides how general the next must be.
  bool is_compiling_ = false;
  std::condition_variable compiled_;
  Generalizer generalizer_;
  std::vector<std::shared_ptr<const Variant>> variants_;
  /// The most recent last.
  std::vector<History> histories_;
  int specializations_ = 0;
};

}  // namespace cellwise::runtime
