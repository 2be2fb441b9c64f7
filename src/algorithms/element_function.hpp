#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "algorithms/builders.hpp"
#include "cellwise/kernel.hpp"

namespace cellwise::algorithms {

/// A user's kernel that works on single elements, such as a predicate or a reduction's operator. It
/// is inlined into the algorithm's own code.
class ElementFunction {
 public:
  enum class Role : std::uint8_t {
    Test,  ///< Takes one element.
    Join,  ///< Takes two elements or earlier results, and gives another.
  };

  /// Throws an ArgumentError unless the kernel takes the array's elements, depends on nothing else,
  /// and has one output.
  ElementFunction(std::string_view algorithm, const AnyKernel& kernel, const AnyArray& array,
                  Role role);

  Element result() const { return cell_.outputs[0]; }
  MathMode math() const { return cell_.math; }
  /// A cache key: functions with the same code have the same key.
  const std::string& key() const { return key_; }
  /// Takes the components of all the arguments, in order.
  Exprs operator()(CellBuilder& builder, const Exprs& components) const;

 private:
  ir::Function cell_;
  std::string key_;
};

}  // namespace cellwise::algorithms
