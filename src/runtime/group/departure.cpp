#include "runtime/group/departure.hpp"

#include <algorithm>

#include "backends/host/host_backend.hpp"
#include "runtime/access.hpp"

namespace cellwise::runtime::group {

Departure::Departure(int fetch, std::shared_ptr<Memory> memory, std::vector<Run> runs)
    : fetch_(fetch), memory_(std::move(memory)), runs_(std::move(runs)) {
  if (!memory_->device()->is_synchronous()) start_download();
}

const std::byte* Departure::wait() const {
  return download_ ? download_->map().data() : backends::HostBackend::bytes_of(memory_->buffer());
}

// Evenly spaced runs, such as a halo's, are packed on the device. Any others come with the bytes
// between them.
void Departure::start_download() {
  const std::optional<std::int64_t> even = stride_of(runs_);
  const auto [lowest, highest] = std::ranges::minmax(runs_, {}, &Run::from);
  const std::int64_t offset = even ? runs_[0].from : lowest.from;
  const std::int64_t length = even ? runs_[0].bytes : highest.from + highest.bytes - offset;
  const std::int64_t count = even ? std::ssize(runs_) : 1;
  const std::int64_t stride = even.value_or(0);
  for (std::int64_t i = 0; Run & run : runs_) run.from = even ? i++ * length : run.from - offset;

  const int unit = (offset | stride | length) % 4 == 0 ? 4 : 1;
  download_ =
      Access::array(memory_, {count, length / unit}, {unit == 4 ? Storage::Int32 : Storage::Uint8},
                    {offset / unit, {stride / unit, 1}})
          .read_async<std::byte>();
}

}  // namespace cellwise::runtime::group
