#include "backends/mpi/communicator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "cellwise/error.hpp"

namespace cellwise::mpi {
namespace {

/// A count is an int.
constexpr std::size_t kLongestMessage = std::size_t{1} << 30;

struct Text {
  std::size_t length = 0;
  std::array<char, 2040> letters{};
};

/// Never destroyed, since MPI may end after the globals do.
std::vector<Communicator*>& all_communicators() {
  static auto* const all = new std::vector<Communicator*>;
  return *all;
}

/// A process that waits for one which has ended then gets an error, and does not hang.
void take_leave() {
  for (Communicator* each : all_communicators()) {
    try {
      each->agree({0, [] { return "has ended"; }});
    } catch (const Error&) {
      continue;  // It is for the others to report.
    }
  }
}

/// A letter for the kind of error, and then its message.
std::string encode(const std::exception_ptr& failure) try {
  std::rethrow_exception(failure);
} catch (const Cancelled&) {
  return "X";
} catch (const CompileError& error) {
  return std::string("C") + error.what();
} catch (const KernelFault& error) {
  return std::string("K") + error.what();
} catch (const UserError& error) {
  return std::string("A") + error.what();
} catch (const std::exception& error) {
  return std::string("D") + error.what();
} catch (...) {
  return "Dan exception was thrown";
}

}  // namespace

Communicator& Communicator::world() {
  static auto* const world = new Communicator(library().world);
  return *world;
}

Communicator& Communicator::adopt(int fortran_handle) {
  return *new Communicator(library().from_fortran(fortran_handle));
}

Communicator::Communicator(Handle original) {
  const Library& mpi = library();
  mpi.Comm_dup(original, &handle_);
  mpi.Comm_rank(handle_, &rank_);
  mpi.Comm_size(handle_, &size_);

  Text host;
  int length = 0;
  mpi.Get_processor_name(host.letters.data(), &length);
  for (int rank = 0; const Text& each : gather_items(host)) {
    if (each.letters == host.letters) neighbours_.push_back(rank);
    ++rank;
  }

  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  all_communicators().push_back(this);
  before_end(take_leave);
}

template <typename Item>
std::vector<Item> Communicator::gather_items(const Item& own) {
  const Library& mpi = library();
  std::vector<Item> all(size_);
  mpi.Allgather(&own, sizeof own, mpi.byte, all.data(), sizeof own, mpi.byte, handle_);
  return all;
}

std::vector<std::string> Communicator::gather(const std::string& own) {
  Text text;
  text.length = own.copy(text.letters.data(), text.letters.size());
  std::vector<std::string> all;
  for (const Text& each : gather_items(text)) all.emplace_back(each.letters.data(), each.length);
  return all;
}

std::uint64_t Communicator::agree(const Step& step, const std::exception_ptr& failure,
                                  std::uint64_t word) {
  struct Vote {
    std::uint64_t fingerprint;
    std::uint64_t word;
    std::uint64_t has_failed;
  };
  if (!disagreement_.empty()) throw ArgumentError(disagreement_);
  const std::vector votes = gather_items(Vote{step.fingerprint, word, failure ? 1U : 0U});
  const auto other = std::ranges::find_if(
      votes, [&](const Vote& each) { return each.fingerprint != votes[0].fingerprint; });
  if (other != votes.end()) {
    const std::vector<std::string> steps = gather(step.describe());
    const auto rank = other - votes.begin();
    disagreement_ = fmt::format(
        "every process must make the same calls, but process 0 {} and process {} {}", steps[0],
        rank, steps[rank] == steps[0] ? "does so with other code or arguments" : steps[rank]);
    throw ArgumentError(disagreement_);
  }
  if (std::ranges::any_of(votes, &Vote::has_failed)) throw_first_failure(failure);
  return votes[0].word;
}

void Communicator::throw_first_failure(const std::exception_ptr& own) {
  const std::vector<std::string> failures = gather(own ? encode(own) : "");
  const auto first = std::ranges::find_if_not(failures, &std::string::empty);
  if (*first == failures[rank_]) std::rethrow_exception(own);
  const std::string message =
      fmt::format("in process {}: {}", first - failures.begin(), first->substr(1));
  switch (first->front()) {
    case 'X': throw Cancelled();
    case 'C': throw CompileError(message);
    case 'K': throw KernelFault(message);
    case 'A': throw ArgumentError(message);
    default: throw DeviceError(message);
  }
}

void Communicator::send(int to, std::span<const std::byte> bytes) {
  const Library& mpi = library();
  for (std::size_t at = 0; at < bytes.size(); at += kLongestMessage) {
    const auto count = static_cast<int>(std::min(bytes.size() - at, kLongestMessage));
    mpi.Isend(&bytes[at], count, mpi.byte, to, 0, handle_, &requests_.emplace_back());
  }
}

void Communicator::receive(int from, std::span<std::byte> bytes) {
  const Library& mpi = library();
  for (std::size_t at = 0; at < bytes.size(); at += kLongestMessage) {
    const auto count = static_cast<int>(std::min(bytes.size() - at, kLongestMessage));
    mpi.Irecv(&bytes[at], count, mpi.byte, from, 0, handle_, &requests_.emplace_back());
  }
}

void Communicator::wait() {
  // Longer than either library's MPI_Status.
  std::array<std::uint64_t, 8> status{};
  for (Handle& request : requests_) library().Wait(&request, status.data());
  requests_.clear();
}

}  // namespace cellwise::mpi
