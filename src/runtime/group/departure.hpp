#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/group/slab.hpp"

namespace cellwise::runtime::group {

/// Some runs of a member's memory, on their way to the host for a fetch.
class Departure {
 public:
  Departure(int fetch, std::shared_ptr<Memory> memory, std::vector<Run> runs);

  int fetch() const { return fetch_; }
  const std::vector<Run>& runs() const { return runs_; }
  /// Waits for them. The runs count from here, for as long as this lives.
  const std::byte* wait() const;

 private:
  void start_download();

  int fetch_;
  std::shared_ptr<Memory> memory_;
  std::vector<Run> runs_;
  std::optional<Pending<std::byte>> download_;
};

}  // namespace cellwise::runtime::group
