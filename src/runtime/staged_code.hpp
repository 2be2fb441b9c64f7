#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "passes/stages/plan_stages.hpp"
#include "runtime/compile.hpp"
#include "runtime/faults.hpp"
#include "runtime/pacer.hpp"

namespace cellwise::runtime {

/// The stages that a request is compiled to on a device.
passes::Stage plan_stages(const CompileRequest& request, const DeviceState& device);
/// The same, as if the device had this target.
passes::Stage plan_stages(const CompileRequest& request, const DeviceState& device,
                          const ir::Target& target);

/// The request for one of them. A schedule that the user forced is the last one's.
CompileRequest request_for(const passes::Stage& stage, bool is_last, const CompileRequest& whole);

/// The compiled code of all the launches of one variant of a kernel.
class StagedCode {
 public:
  /// Gives the fault record for a launch that needs one.
  using RecordSource = std::function<backends::Buffer&(const std::shared_ptr<const FaultLegend>&)>;

  /// Tuning runs the launch, and reports to `options.on_tuning`.
  StagedCode(CompileRequest request, DeviceState& device, const backends::Launch& launch,
             const Options& options);

  void launch(const backends::Launch& launch, const RecordSource& record_for) const;
  void collect(Binaries& binaries) const;

 private:
  struct Code {
    Code(const CompileRequest& request, Compiled code, DeviceState& device);

    void launch(backends::Launch launch, const RecordSource& record_for) const;

    Compiled compiled;
    /// Null where the code cannot fault.
    std::shared_ptr<const FaultLegend> legend;
    std::unique_ptr<Pacer> pacer;
  };

  /// For a launch that has no room for its temporary arrays.
  const Code& in_one_launch() const;

  CompileRequest request_;
  DeviceState& device_;
  passes::Stage plan_;
  /// In the order of their launches.
  std::vector<Code> stages_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<const Code> whole_;
};

}  // namespace cellwise::runtime
