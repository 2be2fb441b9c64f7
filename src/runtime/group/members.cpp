#include "runtime/group/members.hpp"

namespace cellwise::runtime::group {

void mix(std::uint64_t& fingerprint, std::int64_t word) {
  constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15;
  fingerprint = (fingerprint ^ static_cast<std::uint64_t>(word)) * kOdd + 1;
  fingerprint ^= fingerprint >> 32;
}

std::uint64_t fingerprint_of(std::string_view text) {
  std::uint64_t fingerprint = 0;
  for (const char letter : text) mix(fingerprint, static_cast<unsigned char>(letter));
  return fingerprint;
}

std::exception_ptr attempt(const std::function<void()>& work) try {
  work();
  return nullptr;
} catch (...) {
  return std::current_exception();
}

std::uint64_t Members::agree(const mpi::Step& step, const std::exception_ptr& failure,
                             std::uint64_t word) const {
  if (processes_ != nullptr) return processes_->agree(step, failure, word);
  if (failure) std::rethrow_exception(failure);
  return word;
}

Members::Turn::Turn(Members& members) {
  // MPI is started for one thread at a time.
  static std::recursive_mutex of_mpi;
  lock_ = std::unique_lock(members.processes_ != nullptr ? of_mpi : members.mutex_);
}

}  // namespace cellwise::runtime::group
