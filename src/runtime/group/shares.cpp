// The public functions for groups.

#include <fmt/core.h>

#include "cellwise/group.hpp"
#include "runtime/access.hpp"
#include "runtime/group/group.hpp"
#include "runtime/group/open_group.hpp"

namespace cellwise::group {

using runtime::Access;
using runtime::group::Group;

Device adopt(int fortran_communicator, std::string_view member) {
  return Access::adopt(
      fmt::format("mpi({}):{}", fortran_communicator, member),
      runtime::group::open_across(mpi::Communicator::adopt(fortran_communicator), member));
}

int process(const Device& device) {
  Group* const group = Group::of(device);
  return group != nullptr ? group->members().process() : 0;
}

int process_count(const Device& device) {
  Group* const group = Group::of(device);
  return group != nullptr ? group->members().process_count() : 1;
}

Region share_of(const Device& device, const Shape& shape) {
  runtime::checked_bytes(shape, {Storage::Uint8}, "an array");
  Region whole{std::vector<int>(shape.rank()), Access::in_use(shape)};
  const Group* const group = Group::of(device);
  if (group == nullptr) return whole;
  const int axis = runtime::group::split_axis(shape);
  const runtime::group::Rows rows = group->rows_of_process(shape, process(device));
  return {runtime::group::with_extent(whole.offset, axis, rows.begin),
          runtime::group::with_extent(shape, axis, rows.count())};
}

AnyArray upload_share(const Device& device, std::span<const std::byte> bytes, const Shape& shape,
                      Element element) {
  if (process_count(device) == 1 || shape.rank() == 0) return device.upload(bytes, shape, element);
  AnyArray array;
  together(device, "uploads its share of " + to_string(shape), [&] {
    const Shape own = share_of(device, shape).shape;
    const std::size_t needed = runtime::checked_bytes(own, element, "an array");
    if (bytes.size() != needed) {
      throw ArgumentError(fmt::format(
          "this process's share of {} is {}, which needs {} bytes, but the data holds {}",
          to_string(shape), to_string(own), needed, bytes.size()));
    }
    array = Access::allocate(device, shape, element);
    Group::of(device)->fill_own_rows(array, bytes);
  });
  return array;
}

AnyArray own_share(const AnyArray& array) {
  const Device device = array.device();
  if (process_count(device) == 1) return array;
  runtime::require_untracked(array);
  Group& group = *Group::of(device);
  Access::check_faults(array);
  const auto bytes = std::make_shared<std::vector<std::byte>>(
      array.rank() > 0 ? group.read_own_rows(array.materialized()) : array.read<std::byte>());
  return group.members().own()[0].borrow(*bytes, share_of(device, array.shape()).shape,
                                         array.element(), bytes);
}

void together(const Device& device, std::string_view what, const std::function<void()>& work) {
  Group* const group = Group::of(device);
  group != nullptr ? group->together(what, work) : work();
}

Traffic traffic(const Device& device) {
  Group* const group = Group::of(device);
  if (group == nullptr) return {};
  const runtime::group::Members::Turn turn(group->members());
  return group->members().traffic;
}

}  // namespace cellwise::group
