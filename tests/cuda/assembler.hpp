#pragma once

#include <gmock/gmock.h>

#include <fstream>
#include <string>

#include "cellwise/kernel.hpp"
#include "support/environment.hpp"
#include "support/process.hpp"
#include "support/scratch_folder.hpp"

namespace cellwise::testing {

/// Has ptxas assemble each stage of a listing, and expects no complaint, not even of its speed.
inline void expect_to_assemble(const std::string& listing) {
  const tools::ScratchFolder folder;
  const std::string file = folder.path() + "/kernel.ptx";
  ASSERT_THAT(listing, ::testing::HasSubstr(".version"));
  for (std::size_t begin = listing.find(".version"); begin != std::string::npos;) {
    const std::size_t end = listing.find(".version", begin + 1);
    const std::string stage = listing.substr(begin, end - begin);
    std::ofstream(file) << stage;
    const std::size_t name = stage.find("sm_");
    const std::string architecture = stage.substr(name, stage.find('\n', name) - name);
    const tools::Finished run = tools::run_process(
        {CELLWISE_PTXAS, "--gpu-name", architecture, file, "--output-file", file + ".cubin"});
    EXPECT_EQ(run.status, 0);
    EXPECT_EQ(run.errors + run.output, "");
    begin = end;
  }
}

inline std::string ptx_for(int capability, const AnyKernel& kernel,
                           std::span<const Argument> arguments) {
  const ScopedVariable chosen("CELLWISE_CUDA_ARCH", std::to_string(capability));
  return kernel.listing(Listing::Ptx, arguments);
}

}  // namespace cellwise::testing
