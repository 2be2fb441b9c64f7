#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "cellwise/argument.hpp"
#include "cellwise/device.hpp"
#include "cellwise/options.hpp"

#pragma GCC visibility push(default)
namespace cellwise {

enum class Listing : std::uint8_t {
  Ir,
  Schedule,
  Llvm,
  Gles31,
  Wgsl,
  Js,
  Gles30,
  Gles20,
  Wasm,
  Ptx
};

namespace detail {

/// As the command, Python and JavaScript spell them.
inline constexpr std::pair<std::string_view, Listing> kListingNames[]{
    {"ir", Listing::Ir},         {"schedule", Listing::Schedule}, {"llvm", Listing::Llvm},
    {"js", Listing::Js},         {"wgsl", Listing::Wgsl},         {"gles31", Listing::Gles31},
    {"gles30", Listing::Gles30}, {"gles20", Listing::Gles20},     {"wasm", Listing::Wasm},
    {"ptx", Listing::Ptx}};

}  // namespace detail

/// A kernel whose results are known only at run time. Copies share their compiled code.
class AnyKernel {
 public:
  explicit AnyKernel(std::shared_ptr<runtime::Program> program, Options options);

  const std::string& name() const;
  /// The names of the parameters. A lambda's are "#1", "#2" and so on.
  const std::vector<std::string>& parameters() const;
  const Options& options() const { return *options_; }
  /// What `over` has set.
  const std::optional<Shape>& grid() const { return grid_; }
  /// How many variants this kernel and its copies have compiled or loaded, on all devices.
  int compilations() const;

  // These leave this kernel as it is and give a copy, which is cheap.

  /// The grid's shape, of up to 6 axes. Without it, that of the first array argument.
  [[nodiscard]] AnyKernel over(const Shape& grid) const;
  /// Where to run, for a kernel that takes no array.
  [[nodiscard]] AnyKernel on(const Device& device) const;
  /// Replaces all of the options.
  [[nodiscard]] AnyKernel with(Options options) const;
  /// Changes the options that are given, and keeps the rest.
  [[nodiscard]] AnyKernel also(const OptionChanges& changes) const;
  /// Calls will compute only `region` of `array`, which must outlive them. Cells keep their
  /// coordinates in the whole array. Other copies of the array keep the old contents.
  [[nodiscard]] AnyKernel into(AnyArray& array, const Region& region) const;
  [[nodiscard]] AnyKernel into(AnyArray& array) const;
  /// The same with an array for each output.
  [[nodiscard]] AnyKernel into(std::vector<AnyArray*> arrays,
                               std::optional<Region> region = {}) const;

  /// Queues the kernel, and gives one array for each output.
  std::vector<AnyArray> call(std::span<const Argument> arguments) const;
  /// What a call with these arguments would be compiled to.
  std::string listing(Listing form, std::span<const Argument> arguments) const;
  /// The IR of that call after one of the compiler's passes. Their names may change.
  std::string ir_after(std::string_view pass, std::span<const Argument> arguments) const;

 protected:
  void run(std::span<const Argument> arguments, std::span<AnyArray> results) const;
  /// The same for arguments that nobody reads afterwards, so that their memory may be reused.
  void run_last(std::span<const Argument> arguments, std::span<AnyArray> results) const;

 private:
  friend struct runtime::Access;
  friend class runtime::Call;

  std::shared_ptr<runtime::Program> program_;
  std::shared_ptr<const Options> options_;
  std::optional<Shape> grid_;
  std::optional<Device> device_;
  std::vector<AnyArray*> targets_;
  std::optional<Region> region_;
};

/// `Result` is an array or a tuple of arrays.
template <typename Result>
class Kernel : public AnyKernel {
 public:
  using AnyKernel::AnyKernel;
  /// The types of the results are checked at each call.
  explicit Kernel(AnyKernel kernel) : AnyKernel(std::move(kernel)) {}

  // As in AnyKernel, but keeping the type.
  [[nodiscard]] Kernel over(const Shape& grid) const { return Kernel(AnyKernel::over(grid)); }
  [[nodiscard]] Kernel on(const Device& device) const { return Kernel(AnyKernel::on(device)); }

  [[nodiscard]] Kernel with(Options options) const {
    return Kernel(AnyKernel::with(std::move(options)));
  }

  [[nodiscard]] Kernel also(const OptionChanges& changes) const {
    return Kernel(AnyKernel::also(changes));
  }

  [[nodiscard]] Kernel into(AnyArray& array, const Region& region) const {
    return Kernel(AnyKernel::into(array, region));
  }

  [[nodiscard]] Kernel into(AnyArray& array) const { return Kernel(AnyKernel::into(array)); }

  /// Takes `std::tie(first, second)`.
  template <std::derived_from<AnyArray>... Arrays>
  [[nodiscard]] Kernel into(std::tuple<Arrays&...> arrays,
                            std::optional<Region> region = {}) const {
    const auto pointers = [](Arrays&... each) { return std::vector<AnyArray*>{&each...}; };
    return Kernel(AnyKernel::into(std::apply(pointers, arrays), std::move(region)));
  }

  /// Queues the kernel. The result stays on the device. An array that the caller lets go of may
  /// become the result, so the arguments are taken by value.
  template <std::convertible_to<Argument>... Arguments>
    requires(std::copy_constructible<Arguments> && ...)
  Result operator()(Arguments... arguments) const {
    const std::array<Argument, sizeof...(Arguments)> list{Argument(std::move(arguments))...};
    return result_of(list);
  }

  template <std::convertible_to<Argument>... Arguments>
    requires(!(std::copy_constructible<Arguments> && ...))
  Result operator()(const Arguments&... arguments) const {
    return (*this)(Argument(arguments)...);
  }

 private:
  Result result_of(std::span<const Argument> list) const {
    if constexpr (std::derived_from<Result, AnyArray>) {
      AnyArray result;
      run_last(list, {&result, 1});
      return result;
    } else {
      std::array<AnyArray, std::tuple_size_v<Result>> results;
      run_last(list, results);
      return std::make_from_tuple<Result>(std::move(results));
    }
  }
};

}  // namespace cellwise
#pragma GCC visibility pop
