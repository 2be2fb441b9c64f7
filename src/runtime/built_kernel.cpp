#include "runtime/built_kernel.hpp"

#include <map>
#include <mutex>
#include <utility>

#include "runtime/program.hpp"

namespace cellwise::runtime {
namespace {

constexpr std::size_t kMaxKept = 512;

class BuiltProgram final : public Program {
 public:
  explicit BuiltProgram(ir::Function function)
      : Program(function.name, {}), function_(std::move(function)) {
    for (const ir::Parameter& parameter : function_.parameters) {
      signature_.push_back({parameter.element, parameter.rank, parameter.boundary, false,
                            parameter.wide, parameter.role});
      signature_.back().places_own_slice = true;
    }
  }

  Signature signature(std::span<const Argument> /*arguments*/) const override { return signature_; }
  ir::Function cell_function(const Signature& types) const override {
    ir::Function cell = function_;
    for (std::size_t i = 0; i < types.size(); ++i) cell.parameters[i].boundary = types[i].boundary;
    return cell;
  }

 private:
  ir::Function function_;
  Signature signature_;
};

}  // namespace

AnyKernel kernel_of(ir::Function function) {
  const Options options{.math = function.math};
  return AnyKernel(std::make_shared<BuiltProgram>(std::move(function)), options);
}

AnyKernel built_kernel(const std::string& key, const std::function<ir::Function()>& build) {
  static std::mutex mutex;
  static std::map<std::string, AnyKernel> kernels;
  const std::scoped_lock lock(mutex);
  if (const auto found = kernels.find(key); found != kernels.end()) return found->second;
  if (kernels.size() == kMaxKept) kernels.clear();
  return kernels.emplace(key, kernel_of(build())).first->second;
}

}  // namespace cellwise::runtime
