#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "backends/backend.hpp"
#include "ir/function.hpp"

namespace cellwise::runtime {

/// The arrays that passes::hoist_tables has added to a program's parameters, on a device.
class ConstantTables {
 public:
  /// The part of the tables that is stored in the cache.
  struct Contents {
    std::vector<Storage> storages;
    std::vector<std::vector<std::int32_t>> words;
  };

  static Contents of(const ir::Declarations& program);

  ConstantTables() = default;
  ConstantTables(Contents contents, backends::Backend& backend);

  const Contents& contents() const { return contents_; }

  /// Calls `use` with the launch, to whose arguments the tables have been added.
  template <typename Use>
  void bind(backends::Launch launch, const Use& use) const {
    if (buffers_.empty()) return use(launch);
    std::vector inputs(launch.inputs.begin(), launch.inputs.end());
    std::vector uniforms(launch.uniforms.begin(), launch.uniforms.end());
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
      inputs.push_back(buffers_[i].get());
      uniforms.push_back(static_cast<std::int32_t>(contents_.words[i].size()));
    }
    launch.inputs = inputs;
    launch.uniforms = uniforms;
    use(launch);
  }

 private:
  Contents contents_;
  std::vector<std::unique_ptr<backends::Buffer>> buffers_;
};

}  // namespace cellwise::runtime
