#include "runtime/group/exchange.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <set>

namespace cellwise::runtime::group {
namespace {

bool is_packed(std::size_t runs, std::int64_t bytes) {
  constexpr std::int64_t kLongRun = 32 << 10;
  return runs > 1 && bytes / static_cast<std::int64_t>(runs) < kLongRun;
}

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

  post();
  std::exception_ptr failure = attempt(work.meanwhile);
  if (members_.processes() != nullptr) members_.processes()->wait();
  if (!failure) {
    failure = attempt([&] {
      unpack();
      work.afterwards();
    });
  }
  members_.agree(step, failure);
}

void Exchange::expect(int fetch) {
  const auto& [member, shares, slab, purpose] = fetches_[fetch];
  std::vector<std::vector<Run>> runs;
  runs.reserve(shares->size());
  for (const Part& share : *shares) runs.push_back(overlap(share.slab, slab));
  try {
    arrivals_[fetch] =
        purpose ? Arrival(slab, members_.device(member), *shares, member, runs) : Arrival(slab);
  } catch (const DeviceError& error) {
    if (!purpose) throw;
    throw DeviceError(fmt::format("{}: {}", purpose(), error.what()));
  }
  for (int source = 0; source < std::ssize(runs); ++source)
    route(fetch, source, std::move(runs[source]));
}

void Exchange::route(int fetch, int source, std::vector<Run> runs) {
  if (runs.empty()) return;
  const std::int64_t bytes = bytes_in(runs);
  if (!members_.is_own(source)) {
    Parcel<std::byte>& parcel = incoming_.emplace_back(Parcel<std::byte>{source});
    for (const Run& run : runs)
      parcel.runs.emplace_back(arrivals_[fetch].start() + run.to, run.bytes);
    if (is_packed(runs.size(), bytes)) parcel.packed = backends::host_bytes(bytes);
    return;
  }
  if (source != fetches_[fetch].member) {
    members_.traffic.bytes += bytes;
    members_.traffic.messages += is_packed(runs.size(), bytes) ? 1 : std::ssize(runs);
  }
  departures_.emplace_back(fetch, (*fetches_[fetch].shares)[source].memory, std::move(runs));
}

void Exchange::pack() {
  // All downloads start before the first is waited for.
  for (int i = 0; i < std::ssize(fetches_); ++i) {
    const Parts& shares = *fetches_[i].shares;
    if (members_.is_own(fetches_[i].member)) {
      expect(i);
    } else if (!shares.empty()) {
      route(i, members_.process(), overlap(shares[members_.process()].slab, fetches_[i].slab));
    }
  }

  for (const Departure& departure : departures_) {
    const std::byte* const start = departure.wait();
    const std::vector<Run>& runs = departure.runs();
    const int member = fetches_[departure.fetch()].member;
    if (members_.is_own(member)) {
      for (const Run& run : runs)
        std::memcpy(arrivals_[departure.fetch()].start() + run.to, start + run.from, run.bytes);
      continue;
    }
    Parcel<const std::byte>& parcel = outgoing_.emplace_back(Parcel<const std::byte>{member});
    for (const Run& run : runs) parcel.runs.emplace_back(start + run.from, run.bytes);
    if (!is_packed(runs.size(), bytes_in(runs))) continue;
    parcel.packed.reserve(bytes_in(runs));
    for (const auto run : std::exchange(parcel.runs, {}))
      parcel.packed.insert(parcel.packed.end(), run.data(), run.data() + run.size());
  }
}

void Exchange::post() {
  mpi::Communicator* const processes = members_.processes();
  for (auto& [from, runs, packed] : incoming_) {
    processes->receive(from, packed);
    for (const auto run : runs) {
      if (packed.empty()) processes->receive(from, run);
    }
  }
  for (const auto& [to, runs, packed] : outgoing_) {
    processes->send(to, packed);
    for (const auto run : runs) processes->send(to, run);
  }
}

void Exchange::unpack() {
  for (const auto& [from, runs, packed] : incoming_) {
    if (packed.empty()) continue;
    for (const std::byte* next = packed.data(); const auto run : runs) {
      std::memcpy(run.data(), next, run.size());
      next += run.size();
    }
  }
  incoming_.clear();
  outgoing_.clear();
  departures_.clear();
  std::ranges::for_each(arrivals_, &Arrival::finish);
}

}  // namespace cellwise::runtime::group
