#pragma once

// What a program on several processes needs beyond kernels: see docs/groups.md. All but `adopt`
// take any device, so that the program also runs on a single one, as its only process.

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "cellwise/device.hpp"

#pragma GCC visibility push(default)
namespace cellwise::group {

/// A group with one member in each process of your communicator. Pass `MPI_Comm_c2f(communicator)`,
/// in all of them.
Device adopt(int fortran_communicator, std::string_view member = "fastest");

/// This process's rank, and how many there are.
int process(const Device& device);
int process_count(const Device& device);

/// The part of an array of this shape that this process gives and gets. It may be empty.
Region share_of(const Device& device, const Shape& shape);

/// Makes an array of the whole `shape` from each process's share, in row-major order.
AnyArray upload_share(const Device& device, std::span<const std::byte> bytes, const Shape& shape,
                      Element element);

template <detail::Contiguous Range>
  requires Stored<detail::ItemOf<Range>>
Array<detail::ItemOf<Range>> upload_share(const Device& device, const Range& values,
                                          const Shape& shape) {
  return upload_share(device, std::as_bytes(std::span(std::data(values), std::size(values))), shape,
                      element_of<detail::ItemOf<Range>>);
}

/// This process's share, as an array on a device of its own. Every process must call it.
AnyArray own_share(const AnyArray& array);

/// Runs `work` in each process, and waits for them all. What fails in one is thrown in all. `what`
/// must be the same in each, and completes "process 1 ...", as in "writes a log". `work` must not
/// use the group.
void together(const Device& device, std::string_view what, const std::function<void()>& work);

/// What this process's members have sent to other members since the device was opened.
struct Traffic {
  std::int64_t bytes = 0;
  std::int64_t messages = 0;
};
Traffic traffic(const Device& device);

}  // namespace cellwise::group
#pragma GCC visibility pop
