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
  const Run first = runs_[0];
  std::int64_t count = std::ssize(runs_);
  const std::int64_t stride = count > 1 ? runs_[1].from - first.from : 0;
  std::int64_t begin = first.from;
  std::int64_t end = 0;
  bool is_even = true;
  for (std::int64_t i = 0; const Run& run : runs_) {
    is_even = is_even && run.bytes == first.bytes && run.from == first.from + i++ * stride;
    begin = std::min(begin, run.from);
    end = std::max(end, run.from + run.bytes);
  }
  const std::int64_t length = is_even ? first.bytes : end - begin;
  const std::int64_t offset = is_even ? first.from : begin;
  for (std::int64_t i = 0; Run & run : runs_) run.from = is_even ? i++ * length : run.from - begin;
  if (!is_even) count = 1;

  const int unit = (offset | stride | length) % 4 == 0 ? 4 : 1;
  download_ =
      Access::array(memory_, {count, length / unit}, {unit == 4 ? Storage::Int32 : Storage::Uint8},
                    {offset / unit, {stride / unit, 1}})
          .read_async<std::byte>();
}

}  // namespace cellwise::runtime::group
