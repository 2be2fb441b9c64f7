#pragma once

// The arrays and numbers of one call.

#include <optional>
#include <variant>
#include <vector>

#include "foreign_arrays.hpp"

namespace cellwise::python {

/// All that a kernel's code may depend on, of one argument.
struct OperandType {
  enum class Form : std::uint8_t {
    Python,  ///< A bool, an int, a float or a complex.
    Scalar,  ///< One of NumPy's.
    Array,   ///< With no axes only on a device, where it serves as a number.
  };

  Form form = Form::Python;
  DataType type{};
  int rank = 0;

  friend bool operator==(const OperandType&, const OperandType&) = default;
};

class Operands {
 public:
  /// Nothing unless all are numbers, or arrays that can be read as they are.
  static std::optional<Operands> of(const nb::tuple& arguments, const Device* chosen);
  /// cw.Array, and the function that makes a result of another array's kind.
  static void register_python_parts(nb::handle array_class, nb::handle make_like);

  const Device& device() const { return *device_; }
  const std::vector<OperandType>& types() const { return types_; }
  /// An array's extent or, for the axis -1, an integer's value.
  std::int64_t measure(int index, int axis) const;

  /// It may upload, and needs no GIL.
  std::vector<Argument> arguments() const;
  /// As an array of the first operand's kind. It must be a result that nobody else holds.
  nb::object present(Handle result) const;

 private:
  bool add(nb::handle object);
  void add_number(OperandType::Form form, DataType type, const Argument& number);

  std::vector<OperandType> types_;
  std::vector<std::variant<Argument, ForeignArray>> values_;
  std::optional<Device> device_;
  /// Null where no array is given.
  nb::handle first_array_;
  /// Where that is on a GPU, and its library has one.
  const ExchangeApi* gpu_library_ = nullptr;
  bool is_device_chosen_ = false;
};

}  // namespace cellwise::python
