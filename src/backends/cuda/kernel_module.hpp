#pragma once

#include <span>
#include <string>

#include "backends/cuda/launch_queue.hpp"
#include "codegen/launch_plan.hpp"

namespace cellwise::cuda {

/// A kernel's machine code, and what a launch must know of it.
struct KernelImage {
  std::string entry;
  codegen::LaunchPlan plan;
  int tile_bytes = 0;
  std::vector<std::byte> cubin;
};

/// Has the driver compile the program's PTX. The context must be current.
KernelImage assemble(const ir::Function& program, int capability);

class KernelModule final : public backends::Executable {
 public:
  /// The context must be current.
  KernelModule(const Context& context, LaunchQueue& queue, KernelImage image);
  ~KernelModule() override;

  std::vector<std::byte> binary() const override;
  static KernelImage image_in(std::span<const std::byte> binary);

  const codegen::LaunchPlan& plan() const { return image_.plan; }
  /// The context must be current.
  void launch(const backends::Launch& launch);

 private:
  const Context& context_;
  LaunchQueue& queue_;
  KernelImage image_;
  CUmod_st* module_ = nullptr;
  CUfunc_st* function_ = nullptr;
};

}  // namespace cellwise::cuda
