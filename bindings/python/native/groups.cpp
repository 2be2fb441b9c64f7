#include "cellwise/group.hpp"
#include "devices.hpp"
#include "handle.hpp"
#include "module.hpp"

namespace cellwise::python {
namespace {

using Extents = std::vector<std::int64_t>;

Device adopt_group(int communicator, std::string_view member) {
  return keep_open([&] {
    const nb::gil_scoped_release without_gil;
    return group::adopt(communicator, member);
  }());
}

std::vector<std::pair<std::int64_t, std::int64_t>> share_of(const Device& device,
                                                            const Extents& shape) {
  const Region share = group::share_of(device, shape);
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;
  axes.reserve(shape.size());
  for (std::size_t i = 0; i < shape.size(); ++i) axes.emplace_back(share.offset[i], share.shape[i]);
  return axes;
}

Handle upload_share(const Device& device, const Handle& share, const Extents& shape) {
  return {group::upload_share(device, share.array.map<std::byte>(), shape, share.array.element()),
          share.meaning};
}

}  // namespace

void define_groups(nb::module_& module) {
  module.def("adopt_group", adopt_group);
  module.def("process_of", [](const Device& device) {
    return std::pair(group::process(device), group::process_count(device));
  });
  module.def("share_of", share_of);
  module.def("upload_share", upload_share, kWithoutGil);
  module.def(
      "own_share",
      [](const Handle& whole) { return Handle(group::own_share(whole.array), whole.meaning); },
      kWithoutGil);
  module.def("together", group::together, kWithoutGil);
  module.def(
      "traffic",
      [](const Device& device) {
        const auto [bytes, messages] = group::traffic(device);
        return std::pair(bytes, messages);
      },
      kWithoutGil);
}

}  // namespace cellwise::python
