#include "runtime/group/exchange.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "backends/host/host_backend.hpp"

namespace cellwise::runtime::group {
namespace {

using backends::HostBackend;

/// Some runs of a member's memory, on their way to the host.
class Departure {
 public:
  Departure(std::shared_ptr<Memory> memory, std::vector<Run> runs)
      : memory_(std::move(memory)), runs_(std::move(runs)) {
    if (!memory_->device()->is_synchronous()) start_download();
  }

  void for_each_run(const auto& visit) const {
    const std::optional<Mapped<std::byte>> mapped =
        download_ ? std::optional(download_->map()) : std::nullopt;
    const std::byte* start = mapped ? mapped->data() : HostBackend::bytes_of(memory_->buffer());
    for (const Run& run : runs_) visit(run.to, std::span(start + run.from, run.bytes));
  }

 private:
  /// Evenly spaced runs, such as a halo's, are packed on the device. Any others come with the bytes
  /// between them.
  void start_download() {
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
    for (std::int64_t i = 0; Run & run : runs_)
      run.from = is_even ? i++ * length : run.from - begin;
    if (!is_even) count = 1;

    const int unit = (offset | stride | length) % 4 == 0 ? 4 : 1;
    download_ = Access::array(memory_, {count, length / unit},
                              {unit == 4 ? Storage::Int32 : Storage::Uint8},
                              {offset / unit, {stride / unit, 1}})
                    .read_async<std::byte>();
  }

  std::shared_ptr<Memory> memory_;
  std::vector<Run> runs_;
  std::optional<Pending<std::byte>> download_;
};

void mix_slab(std::uint64_t& fingerprint, const Slab& slab) {
  for (const std::int64_t each : {slab.blocks, slab.pitch, slab.begin, slab.end})
    mix(fingerprint, each);
}

}  // namespace

std::int64_t bytes_moved(const Fetch& fetch) {
  std::int64_t bytes = 0;
  for (int member = 0; const Part& share : *fetch.shares) {
    if (member++ != fetch.member) bytes += bytes_in(overlap(share.slab, fetch.slab));
  }
  return bytes;
}

int Exchange::add(Fetch fetch) {
  fetches_.push_back(std::move(fetch));
  arrivals_.emplace_back();
  return static_cast<int>(fetches_.size()) - 1;
}

void Exchange::run(mpi::Step step, const Work& work) {
  std::set<const Parts*> seen;
  for (const Fetch& fetch : fetches_) {
    mix(step.fingerprint, fetch.member);
    mix_slab(step.fingerprint, fetch.slab);
    if (!seen.insert(fetch.shares).second) continue;
    for (const Part& share : *fetch.shares) mix_slab(step.fingerprint, share.slab);
  }
  const std::uint64_t word =
      members_.agree(step, attempt([&] { pack(); }), work.word != nullptr ? *work.word : 0);
  if (work.word != nullptr) *work.word = word;

  mpi::Communicator* const processes = members_.processes();
  for (auto& [from, message] : incoming_) processes->receive(from, message.bytes);
  for (const auto& [to, message] : outgoing_) processes->send(to, message.bytes);
  std::exception_ptr failure = attempt(work.meanwhile);
  if (processes != nullptr) processes->wait();
  if (!failure) {
    failure = attempt([&] {
      unpack();
      work.afterwards();
    });
  }
  members_.agree(step, failure);
}

void Exchange::make_room(const Fetch& fetch, Arrival& arrival) const try {
  const std::shared_ptr<DeviceState>& device = Access::state(members_.device(fetch.member));
  if (fetch.purpose) arrival.memory = std::make_shared<Memory>(device, fetch.slab.bytes());
  if (fetch.purpose && device->is_synchronous()) {
    arrival.start = HostBackend::bytes_of(arrival.memory->buffer());
    if (fetch.shares->empty()) std::fill_n(arrival.start, fetch.slab.bytes(), std::byte{});
  } else {
    arrival.on_host = backends::host_bytes(fetch.slab.bytes());
    arrival.start = arrival.on_host.data();
  }
} catch (const DeviceError& error) {
  if (!fetch.purpose) throw;
  throw DeviceError(fmt::format("{}: {}", fetch.purpose(), error.what()));
}

void Exchange::pack() {
  for (std::size_t i = 0; i < fetches_.size(); ++i) {
    if (members_.is_own(fetches_[i].member)) make_room(fetches_[i], arrivals_[i]);
  }

  // All downloads start before the first is waited for.
  std::vector<std::pair<std::size_t, Departure>> departures;
  std::set<std::pair<int, int>> routes;
  for (std::size_t i = 0; i < fetches_.size(); ++i) {
    const Fetch& fetch = fetches_[i];
    const int sources = static_cast<int>(fetch.shares->size());
    const bool is_for_us = members_.is_own(fetch.member);
    const int last = is_for_us ? sources : std::min(members_.process() + 1, sources);
    for (int source = is_for_us ? 0 : members_.process(); source < last; ++source) {
      const Part& share = (*fetch.shares)[source];
      std::vector<Run> runs = overlap(share.slab, fetch.slab);
      if (runs.empty()) continue;
      if (!members_.is_own(source)) {
        Message& message = incoming_[source];
        for (const Run& run : runs)
          message.places.emplace_back(arrivals_[i].start + run.to, run.bytes);
        message.bytes.resize(message.bytes.size() + bytes_in(runs));
        continue;
      }
      if (source != fetch.member) {
        members_.traffic.bytes += bytes_in(runs);
        members_.traffic.messages += routes.emplace(source, fetch.member).second ? 1 : 0;
      }
      departures.emplace_back(i, Departure(share.memory, std::move(runs)));
    }
  }

  for (const auto& [fetch, departure] : departures) {
    const int member = fetches_[fetch].member;
    std::byte* const start = arrivals_[fetch].start;
    departure.for_each_run([&](std::int64_t to, std::span<const std::byte> bytes) {
      if (members_.is_own(member)) return void(std::ranges::copy(bytes, start + to));
      std::vector<std::byte>& message = outgoing_[member].bytes;
      message.insert(message.end(), bytes.begin(), bytes.end());
    });
  }
}

void Exchange::unpack() {
  for (const auto& [from, message] : incoming_) {
    for (const std::byte* next = message.bytes.data(); const auto place : message.places) {
      std::copy_n(next, place.size(), place.begin());
      next += place.size();
    }
  }
  incoming_.clear();
  outgoing_.clear();
  for (Arrival& arrival : arrivals_) {
    if (!arrival.memory || arrival.on_host.empty()) continue;
    arrival.memory->backend().upload(arrival.memory->buffer(), std::exchange(arrival.on_host, {}));
  }
}

}  // namespace cellwise::runtime::group
