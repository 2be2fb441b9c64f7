#pragma once

// Running the algorithms' programs, and the small kernels around them.

#include <fmt/core.h>

#include <functional>
#include <string_view>
#include <vector>

#include "algorithms/draft.hpp"
#include "cellwise/algorithms.hpp"
#include "ir/target.hpp"
#include "runtime/built_kernel.hpp"
#include "runtime/pipeline/recording.hpp"

namespace cellwise::algorithms {

using runtime::Arrays;
using runtime::built_kernel;
using runtime::Layout;

const ir::Target& target_of(const AnyArray& array);
/// Whether the array's device runs the form for GPUs. Throws a DeviceError that names `algorithm`
/// if it runs neither.
bool is_threaded(const AnyArray& array, std::string_view algorithm);

/// Throws an ArgumentError such as "sort takes one axis, not [2, 3] of float32".
[[noreturn]] void refuse(std::string_view algorithm, std::string_view takes, const AnyArray& given);
void require_numbers(std::string_view algorithm, const AnyArray& array);
void require_alike(std::string_view algorithm, const AnyArray& first, const AnyArray& second);

inline int count_of(const AnyArray& array) { return static_cast<int>(array.shape().count()); }
inline int groups_for(int count, int share) { return (count - 1) / share + 1; }
/// The type that numbers are computed in.
inline Storage promoted(Storage storage) { return size_of(storage) < 4 ? Storage::Int32 : storage; }

enum class Start : std::uint8_t { Undefined, Zeros };

/// Queues a scheduled program, or records it in a pipeline. The first argument is an array.
Arrays run_groups(const AnyKernel& program, int groups, const std::vector<Argument>& arguments,
                  const std::vector<Layout>& results, Start start = Start::Undefined);

/// The same memory as another type.
AnyArray viewed(const AnyArray& array, const Shape& shape, Element element);
AnyArray flattened(const AnyArray& array);

/// Applies a formula to each element, and gives one axis. `key` names the formula.
AnyArray map_elements(const AnyArray& array, const std::string& key, Element result,
                      const std::function<Exprs(Draft&, const Exprs&)>& formula);
/// One axis of the array's numbers. Integers may become other integers, or floats.
AnyArray converted(const AnyArray& array, Storage storage);
/// 0, 1, 2 and so on, one for each element.
AnyArray positions(const AnyArray& array);

/// Programs move 32-bit words. An element of that size is moved itself; for any other its position
/// is, and the element is fetched from there afterwards.
class Payload {
 public:
  explicit Payload(const AnyArray& values) : values_(flattened(values)) {}

  AnyArray words() const;
  /// The word that becomes an element of zeros.
  int blank() const { return is_word() ? 0 : -1; }
  AnyArray unpack(const AnyArray& moved) const;

 private:
  bool is_word() const { return size_of(values_.element()) == 4; }

  AnyArray values_;
};

/// The sum of each run of kTile numbers of an array with one axis.
AnyArray sum_tiles(const AnyArray& array);

}  // namespace cellwise::algorithms
