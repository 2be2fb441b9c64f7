#pragma once

#include <functional>
#include <string>
#include <vector>

#include "runtime/group/arrival.hpp"
#include "runtime/group/departure.hpp"
#include "runtime/group/members.hpp"
#include "runtime/group/split_buffer.hpp"

namespace cellwise::runtime::group {

/// A slab that a member needs, gathered from the shares that hold its bytes. With no shares, it
/// gets zeros.
struct Fetch {
  int member = 0;
  const Parts* shares = nullptr;
  Slab slab;
  /// Says what it is for, where there is no room for it on the member. Without this, it stays on
  /// the host.
  std::function<std::string()> purpose{};
};

/// Of a fetch's bytes, those that come from other members.
std::int64_t bytes_moved(const Fetch& fetch);

/// A part that a member has already, or else the number of the fetch that brings it.
struct Source {
  const Part* part = nullptr;
  int fetch = -1;

  bool is_fetched() const { return fetch >= 0; }
};

/// One round of messages. Every process lists the same fetches, which tells it what to send as well
/// as what to wait for.
class Exchange {
 public:
  explicit Exchange(Members& members) : members_(members) {}

  /// Gives the fetch's number.
  int add(Fetch fetch);
  const std::vector<Fetch>& fetches() const { return fetches_; }

  struct Work {
    /// Runs while the messages are on their way.
    std::function<void()> meanwhile = [] {};
    /// Runs once the fetches have arrived.
    std::function<void()> afterwards = [] {};
    /// Before either runs, it is replaced by the first process's.
    std::uint64_t* word = nullptr;
  };
  /// What fails in one process is thrown in all.
  void run(mpi::Step step, const Work& work);

  /// What has arrived. The part of another process's member has no memory.
  Part part(int fetch) const { return {fetches_[fetch].slab, arrivals_[fetch].memory()}; }
  Part part(const Source& source) const {
    return source.is_fetched() ? part(source.fetch) : *source.part;
  }
  std::vector<std::byte> take_bytes(int fetch) { return arrivals_[fetch].take_bytes(); }

 private:
  /// The runs that one process has for a fetch of another. Long ones are a message each, which
  /// goes from where they lie to where they belong, and short ones are packed into one.
  template <typename Byte>
  struct Parcel {
    int process = 0;
    std::vector<std::span<Byte>> runs{};
    std::vector<std::byte> packed{};
  };

  void expect(int fetch);
  void route(int fetch, int source, std::vector<Run> runs);
  void pack();
  void post();
  void unpack();

  Members& members_;
  std::vector<Fetch> fetches_;
  std::vector<Arrival> arrivals_;
  /// These keep the bytes that are being sent.
  std::vector<Departure> departures_;
  std::vector<Parcel<const std::byte>> outgoing_;
  std::vector<Parcel<std::byte>> incoming_;
};

}  // namespace cellwise::runtime::group
