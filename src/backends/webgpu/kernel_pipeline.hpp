#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "backends/webgpu/connection.hpp"
#include "codegen/launch_plan.hpp"

namespace cellwise::webgpu {

/// A compiled program, with the layout that its launch plan asks for.
class KernelPipeline {
 public:
  KernelPipeline(Connection& connection, codegen::LaunchPlan plan, std::string source);

  const codegen::LaunchPlan& plan() const { return plan_; }
  const std::string& source() const { return source_; }
  WGPUComputePipeline handle() const { return pipeline_.get(); }

  /// `buffers` has one for each of the plan's bindings, and then the uniforms.
  Owned<WGPUBindGroup> bind(Connection& connection, std::span<const WGPUBuffer> buffers) const;

 private:
  void create_layout(Connection& connection);

  codegen::LaunchPlan plan_;
  std::string source_;
  Owned<WGPUBindGroupLayout> group_layout_;
  Owned<WGPUPipelineLayout> layout_;
  Owned<WGPUComputePipeline> pipeline_;
};

/// Creating a bind group costs more than a dispatch. Buffers are pooled, so the same few recur.
class BindGroupCache {
 public:
  /// Valid until the next call. Both methods must be called with the connection's lock held.
  WGPUBindGroup get(Connection& connection, const KernelPipeline& pipeline,
                    std::span<const WGPUBuffer> buffers);
  /// Call this after destroying any pipeline or buffer, which a cached bind group would keep alive.
  void clear() { groups_.clear(); }

 private:
  std::map<std::vector<const void*>, Owned<WGPUBindGroup>> groups_;
  std::vector<const void*> key_;
};

}  // namespace cellwise::webgpu
