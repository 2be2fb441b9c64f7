#pragma once

#include <exception>
#include <functional>
#include <mutex>
#include <string_view>
#include <vector>

#include "backends/mpi/communicator.hpp"
#include "cellwise/group.hpp"
#include "runtime/gradient/derivation.hpp"
#include "runtime/pipeline/recording.hpp"

namespace cellwise::runtime::group {

/// Adds to a step's fingerprint.
void mix(std::uint64_t& fingerprint, std::int64_t word);
std::uint64_t fingerprint_of(std::string_view text);

/// Gives what `work` throws, or null.
std::exception_ptr attempt(const std::function<void()>& work);

/// The devices of a group: several in this process, or one in each of some processes.
class Members {
 public:
  explicit Members(std::vector<Device> own, mpi::Communicator* processes = nullptr)
      : own_(std::move(own)), processes_(processes) {}

  int count() const { return processes_ ? processes_->size() : static_cast<int>(own_.size()); }
  /// Null for a group in one process.
  mpi::Communicator* processes() const { return processes_; }
  int process() const { return processes_ ? processes_->rank() : 0; }
  int process_count() const { return processes_ ? processes_->size() : 1; }
  bool is_own(int member) const { return processes_ == nullptr || member == process(); }
  const std::vector<Device>& own() const { return own_; }
  /// Of one of this process's members.
  const Device& device(int member) const { return own_[processes_ ? 0 : member]; }

  /// As mpi::Communicator::agree.
  std::uint64_t agree(const mpi::Step& step, const std::exception_ptr& failure = {},
                      std::uint64_t word = 0) const;

  /// While it lives, this thread has the members to itself, and no pipeline or derivative sees the
  /// calls that it makes on them.
  class Turn {
   public:
    explicit Turn(Members& members);

   private:
    std::unique_lock<std::recursive_mutex> lock_;
    Recorder::Pause not_recorded_;
    Derivation::Scope not_derived_;
  };

  cellwise::group::Traffic traffic;

 private:
  std::vector<Device> own_;
  mpi::Communicator* processes_;
  std::recursive_mutex mutex_;
};

}  // namespace cellwise::runtime::group
