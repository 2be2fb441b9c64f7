#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "backends/mpi/library.hpp"

namespace cellwise::mpi {

/// Something that every process must do at the same point of its program.
struct Step {
  /// Covers all that decides which messages are sent.
  std::uint64_t fingerprint = 0;
  /// Completes "process 1 ...", as in "reads an array".
  std::function<std::string()> describe;
};

/// Some processes, on a communicator of our own. All of them must make the same calls, but for the
/// messages, from one thread at a time.
class Communicator {
 public:
  /// These last until MPI ends, since processes need not release a device at the same point.
  static Communicator& world();
  static Communicator& adopt(int fortran_handle);

  int rank() const { return rank_; }
  int size() const { return size_; }
  /// The ranks on this machine, in order.
  const std::vector<int>& neighbours() const { return neighbours_; }

  /// Waits for every process. If they have come with different steps, each throws an ArgumentError,
  /// and so does every later call. If one brings a failure, each throws the first. Otherwise they
  /// get the first process's `word`.
  std::uint64_t agree(const Step& step, const std::exception_ptr& failure = {},
                      std::uint64_t word = 0);
  /// Each process's text, of which a long one is cut short.
  std::vector<std::string> gather(const std::string& own);

  /// The bytes must stay where they are until `wait`.
  void send(int to, std::span<const std::byte> bytes);
  void receive(int from, std::span<std::byte> bytes);
  void wait();

 private:
  explicit Communicator(Handle original);

  template <typename Item>
  std::vector<Item> gather_items(const Item& own);
  [[noreturn]] void throw_first_failure(const std::exception_ptr& own);

  Handle handle_ = 0;
  int rank_ = 0;
  int size_ = 1;
  std::vector<int> neighbours_;
  std::vector<Handle> requests_;
  /// Says how the processes have gone different ways, if they have.
  std::string disagreement_;
};

}  // namespace cellwise::mpi
