#pragma once

// Helpers that launch the algorithms' programs, and the small kernels that prepare their data.

#include <fmt/core.h>

#include <functional>
#include <string_view>
#include <vector>

#include "algorithms/builders.hpp"
#include "cellwise/algorithms.hpp"
#include "cellwise/gradient.hpp"
#include "ir/target.hpp"
#include "runtime/built_kernel.hpp"
#include "runtime/gradient/rule.hpp"
#include "runtime/pipeline/recording.hpp"
#include "runtime/view.hpp"

namespace cellwise::algorithms {

using runtime::Arrays;
using runtime::built_kernel;
using runtime::checked_axis;
using runtime::is_tracked;
using runtime::Layout;
using runtime::Rule;

const ir::Target& target_of(const AnyArray& array);
/// Whether the array's device runs the threaded version of an algorithm, as GPUs do. Throws a
/// DeviceError that names `algorithm` if it can run neither version.
bool is_threaded(const AnyArray& array, std::string_view algorithm);

/// Throws an ArgumentError such as "sort takes one axis, not [2, 3] of float32".
[[noreturn]] void refuse(std::string_view algorithm, std::string_view takes, const AnyArray& given);
void require_numbers(std::string_view algorithm, const AnyArray& array);
void require_alike(std::string_view algorithm, const AnyArray& first, const AnyArray& second);

/// Throws an ArgumentError for more than an Int32 can count.
int count_of(const AnyArray& array);
inline bool is_empty(const AnyArray& array) { return array.shape().count() == 0; }
/// Unlike `Device::zeros`, it is queued, and a pipeline makes it anew at each replay.
AnyArray zeros(const Device& device, const Layout& layout);
inline int groups_for(int count, int share) { return (count - 1) / share + 1; }
using ir::promoted;

/// Calls a kernel that has one result.
inline AnyArray call_one(const AnyKernel& kernel, const Shape& grid,
                         const std::vector<Argument>& arguments) {
  return kernel.over(grid).call(arguments)[0];
}

enum class Start : std::uint8_t { Undefined, Zeros };

/// Queues a scheduled program, or records it in a pipeline. The first argument is an array.
Arrays run_groups(const AnyKernel& program, int groups, std::vector<Argument> arguments,
                  const std::vector<Layout>& results, Start start = Start::Undefined);

/// Reinterprets the array's bytes with another shape and element type.
AnyArray viewed(const AnyArray& array, const Shape& shape, Element element);
AnyArray flattened(const AnyArray& array);

/// Applies a formula to each element, and returns a one-dimensional array. `key` identifies the
/// formula in the cache.
AnyArray map_elements(const AnyArray& array, const std::string& key, Element result,
                      const std::function<Exprs(CellBuilder&, const Exprs&)>& formula);
/// Flattens the array and converts its numbers.
AnyArray converted(const AnyArray& array, Storage storage);
/// 0, 1, 2 and so on, one for each element.
AnyArray positions(const AnyArray& array);

/// The elements of an array with one axis at these Int32 places.
AnyArray gathered(const AnyArray& array, const AnyArray& places);

/// The data that a sort or compaction moves, as 32-bit words. A 32-bit element is moved directly.
/// For any other size, or one that has a derivative, its index is moved and the element is gathered
/// afterwards.
class Payload {
 public:
  explicit Payload(const AnyArray& values) : values_(flattened(values)) {}

  AnyArray words() const;
  /// The word that becomes an element of zeros.
  int blank() const { return is_word() ? 0 : -1; }
  AnyArray unpack(const AnyArray& moved) const;

 private:
  bool is_word() const { return size_of(values_.element()) == 4 && !is_tracked(values_); }

  AnyArray values_;
};

/// The sum of each run of kTile numbers of an array with one axis.
AnyArray sum_tiles(const AnyArray& array);

}  // namespace cellwise::algorithms
