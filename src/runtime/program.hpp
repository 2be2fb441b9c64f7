#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "cellwise/kernel.hpp"
#include "ir/function.hpp"
#include "passes/prepare/adapt_to_call.hpp"
#include "runtime/compile.hpp"

namespace cellwise::runtime {

class DerivativePlans;
class DeviceState;
class Variants;

/// All that a cell function assumes about one argument.
struct ArgumentType {
  Element element;
  /// 0 for a scalar.
  int rank = 0;
  Boundary boundary = Boundary::Zero;
  bool boolean = false;
  /// See ir::Parameter.
  bool wide = false;
  ir::Parameter::Role role = ir::Parameter::Role::Input;
  /// An array of one number, which JavaScript may use as that number.
  bool is_single = false;
  /// The function indexes a slice along all of its array's axes, and keeps the cells apart itself.
  bool places_own_slice = false;
  /// The array that is given. A Program leaves this to the Call, but for `slice_axes`.
  passes::Passing passed{};

  friend bool operator==(const ArgumentType&, const ArgumentType&) = default;
};

using Signature = std::vector<ArgumentType>;

/// All that the code for a call depends on, but for its sizes and options. See passes::CallForm.
struct CallType {
  Signature arguments;
  int grid_rank = 3;
  bool has_long_outputs = false;
  bool owns_accumulators = false;

  friend bool operator==(const CallType&, const CallType&) = default;
};

/// The state that all copies of a kernel share: its source, and its variants on each device.
class Program {
 public:
  Program(std::string name, std::vector<std::string> parameters);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  virtual ~Program();

  const std::string& name() const { return name_; }
  const std::vector<std::string>& parameters() const { return parameters_; }
  /// Such as "argument 'a' of kernel 'blur'".
  std::string describe_argument(std::size_t index) const;

  /// Arguments that follow the caller's own in every call.
  virtual std::span<const Argument> bound_arguments() const { return {}; }
  /// One type for each argument, and then for each bound one. Throws an ArgumentError.
  virtual Signature signature(std::span<const Argument> arguments) const = 0;
  /// It has one parameter for each entry of the signature, and may hold Numbers.
  virtual ir::Function cell_function(const Signature& signature) const = 0;

  /// The result is valid while this program and the device are.
  Variants& variants(const std::shared_ptr<DeviceState>& device, const CallType& type,
                     const Options& options);

  /// The binaries that came with the kernel, and those compiled for devices that are still open.
  Binaries binaries();

  std::atomic<int> compilations = 0;
  /// The binaries that came with the kernel. They must be set before the first call.
  Binaries shipped;
  /// Made at the first derivative of a call; see gradient/plans.hpp.
  std::shared_ptr<DerivativePlans> derivatives;
  std::once_flag has_derivatives;

 private:
  struct OnDevice {
    std::weak_ptr<DeviceState> device;
    CallType type;
    Variants* variants;
  };

  std::string name_;
  std::vector<std::string> parameters_;
  /// When both mutexes are needed, lock this one first.
  std::mutex front_end_mutex_;
  std::mutex mutex_;
  std::vector<OnDevice> compiled_;
};

}  // namespace cellwise::runtime
