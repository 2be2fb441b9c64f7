#pragma once

// A group of devices, as one back end. Its buffers are lists of the members' arrays, and it runs a
// kernel by ordinary calls on the members. See "Groups" in docs/architecture.md.

#include <memory>
#include <string_view>

#include "backends/backend.hpp"
#include "runtime/distributor.hpp"
#include "runtime/group/members.hpp"
#include "runtime/group/slab.hpp"

namespace cellwise::runtime::group {

class Group final : public backends::Backend, public Distributor {
 public:
  explicit Group(std::vector<Device> own, mpi::Communicator* processes = nullptr);

  /// Null for any other device.
  static Group* of(const Device& device);

  Members& members() { return members_; }
  /// The rows of `split_axis` that this process gives and gets.
  Rows rows_of_process(const Shape& shape, int process) const;
  /// With no bytes, those rows are zeros.
  void fill_own_rows(const AnyArray& array, std::span<const std::byte> bytes);
  /// Of an array that is no view.
  std::vector<std::byte> read_own_rows(const AnyArray& array);
  /// Runs `work` in every process, and throws in all what fails in one.
  void together(std::string_view what, const std::function<void()>& work);

  const backends::Description& description() const override { return description_; }
  std::unique_ptr<backends::Buffer> allocate(std::size_t bytes) override;
  void copy(backends::Buffer& to, backends::Buffer& from, std::size_t bytes) override;
  std::unique_ptr<backends::Download> download(backends::Buffer& from, std::size_t bytes) override;
  double time(const std::function<void()>& enqueue) override;
  void finish() override;

  // The runtime uses the next five in place of these three.
  void upload(backends::Buffer& to, std::span<const std::byte> data) override;
  std::unique_ptr<backends::Executable> compile(const ir::Function& program) override;
  void launch(backends::Executable& executable, const backends::Launch& launch) override;

  void fill(const AnyArray& array, std::span<const std::byte> bytes) override;
  void run(const Call& call, std::span<AnyArray> results) override;
  void run_program(const Call& call, std::span<AnyArray> results) override;
  Faults join_faults(const Faults& own) override;
  std::string explain(const Call& call) override;

 private:
  /// Brings each process the slab that `slab_for` gives for it.
  std::vector<std::byte> read(backends::Buffer& from, const std::function<Slab(int)>& slab_for);

  Members members_;
  backends::Description description_;
};

}  // namespace cellwise::runtime::group
