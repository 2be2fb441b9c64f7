#include "runtime/group/group.hpp"

#include <fmt/core.h>

#include <chrono>
#include <cstring>

#include "runtime/group/exchange.hpp"
#include "runtime/group/split_call.hpp"
#include "runtime/group/whole_call.hpp"

namespace cellwise::runtime::group {
namespace {

class Gathered final : public backends::Download {
 public:
  explicit Gathered(std::vector<std::byte> bytes) : bytes_(std::move(bytes)) {}

  bool ready() override { return true; }
  std::span<const std::byte> wait() override { return bytes_; }

 private:
  std::vector<std::byte> bytes_;
};

mpi::Step step_named(std::string_view what) {
  return {fingerprint_of(what), [what] { return std::string(what); }};
}

/// Algorithms and pipelines choose their calls by the target, so it is the first member's in every
/// process.
backends::Description describe(const Members& members) {
  struct Traits {
    ir::Target target;
    bool hardware;
  };
  std::vector<Traits> all;
  std::string models;
  for (const Device& each : members.own()) {
    all.push_back({Access::state(each)->target(), each.info().hardware});
    models += (models.empty() ? "" : " + ") + each.info().model;
  }
  if (mpi::Communicator* processes = members.processes()) {
    const std::string own(reinterpret_cast<const char*>(all.data()), sizeof(Traits));
    all.clear();
    for (const std::string& each : processes->gather(own))
      std::memcpy(&all.emplace_back(), each.data(), sizeof(Traits));
    models += fmt::format(", as process {} of {}", processes->rank(), processes->size());
  }

  backends::Description description = Access::backend(members.own()[0]).description();
  description.model = models;
  description.max_buffer_bytes = std::numeric_limits<std::size_t>::max();
  description.is_synchronous = false;
  description.recycles_memory = true;
  description.target = all[0].target;
  for (const auto& [target, hardware] : all) {
    if (target.draws()) throw DeviceError("a device with only fragment shaders cannot be a member");
    description.hardware = description.hardware && hardware;
    description.target.has_64_bits = description.target.has_64_bits && target.has_64_bits;
  }
  return description;
}

[[noreturn]] void refuse_raw_use() { throw InternalError("a group is used as a single device"); }

}  // namespace

Group::Group(std::vector<Device> own, mpi::Communicator* processes)
    : members_(std::move(own), processes), description_(describe(members_)) {}

Group* Group::of(const Device& device) { return dynamic_cast<Group*>(&Access::backend(device)); }

Rows Group::rows_of_process(const Shape& shape, int process) const {
  return share_of(extent_along(shape, split_axis(shape)), process, members_.process_count());
}

void Group::fill_own_rows(const AnyArray& array, std::span<const std::byte> bytes) {
  const Members::Turn turn(members_);
  const Layout layout{array.shape(), array.element()};
  const int axis = split_axis(layout.shape);
  const Slab given = Slab::of_rows(layout, axis, rows_of_process(layout.shape, members_.process()));
  Parts parts;
  for (int member = 0; member < members_.count(); ++member) {
    const Rows rows = share_of(extent_along(layout.shape, axis), member, members_.count());
    Part& part = parts.emplace_back(Part{Slab::of_rows(layout, axis, rows)});
    if (!members_.is_own(member) || part.slab.bytes() == 0) continue;
    const Device& device = members_.device(member);
    const Shape shape = with_extent(layout.shape, axis, rows.count());
    part.memory = Access::memory(
        bytes.empty()
            ? device.zeros(shape, layout.element)
            : device.upload(bytes.subspan(part.slab.begin - given.begin, part.slab.bytes()), shape,
                            layout.element));
  }
  SplitBuffer::of(array).replace(std::move(parts));
}

void Group::fill(const AnyArray& array, std::span<const std::byte> bytes) {
  const Shape& shape = array.shape();
  const Slab own = Slab::of_rows({shape, array.element()}, split_axis(shape),
                                 rows_of_process(shape, members_.process()));
  together("makes an array", [&] {
    fill_own_rows(array, bytes.empty() ? bytes : bytes.subspan(own.begin, own.bytes()));
  });
}

std::vector<std::byte> Group::read(backends::Buffer& from,
                                   const std::function<Slab(int)>& slab_for) {
  const Members::Turn turn(members_);
  Exchange exchange(members_);
  for (int process = 0; process < members_.process_count(); ++process)
    exchange.add({process, &static_cast<SplitBuffer&>(from).shares, slab_for(process)});
  exchange.run(step_named("reads an array"), {});
  return exchange.take_bytes(members_.process());
}

std::vector<std::byte> Group::read_own_rows(const AnyArray& array) {
  const Shape& shape = array.shape();
  return read(SplitBuffer::of(array), [&](int process) {
    return Slab::of_rows({shape, array.element()}, split_axis(shape),
                         rows_of_process(shape, process));
  });
}

std::unique_ptr<backends::Download> Group::download(backends::Buffer& from, std::size_t bytes) {
  return std::make_unique<Gathered>(
      read(from, [&](int) { return Slab::of_all(static_cast<std::int64_t>(bytes)); }));
}

void Group::together(std::string_view what, const std::function<void()>& work) {
  const std::exception_ptr failure = attempt(work);
  const Members::Turn turn(members_);
  members_.agree(step_named(what), failure);
}

std::unique_ptr<backends::Buffer> Group::allocate(std::size_t /*bytes*/) {
  return std::make_unique<SplitBuffer>();
}

// A member's memory changes only while one buffer holds it.
void Group::copy(backends::Buffer& to, backends::Buffer& from, std::size_t /*bytes*/) {
  const Members::Turn turn(members_);
  static_cast<SplitBuffer&>(to).replace(static_cast<SplitBuffer&>(from).shares);
}

double Group::time(const std::function<void()>& enqueue) {
  finish();
  const auto start = std::chrono::steady_clock::now();
  enqueue();
  finish();
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  // A program that decides by the time then decides the same in every process.
  const Members::Turn turn(members_);
  return std::bit_cast<double>(members_.agree(step_named("times some work"), nullptr,
                                              std::bit_cast<std::uint64_t>(taken.count())));
}

void Group::finish() {
  together("waits for the device", [&] { std::ranges::for_each(members_.own(), &Device::finish); });
}

void Group::upload(backends::Buffer& /*to*/, std::span<const std::byte> /*data*/) {
  refuse_raw_use();
}

std::unique_ptr<backends::Executable> Group::compile(const ir::Function& /*program*/) {
  refuse_raw_use();
}

void Group::launch(backends::Executable& /*executable*/, const backends::Launch& /*launch*/) {
  refuse_raw_use();
}

void Group::run(const Call& call, std::span<AnyArray> results) {
  const Members::Turn turn(members_);
  run_split(call, members_, results);
}

void Group::run_program(const Call& call, std::span<AnyArray> results) {
  const Members::Turn turn(members_);
  run_on_first(call, members_, results);
}

std::string Group::explain(const Call& call) {
  const Members::Turn turn(members_);
  return explain_split(call, members_);
}

Faults Group::join_faults(const Faults& own) {
  if (members_.processes() == nullptr) return own;
  try {
    together("reads an array", [&] { FaultCheck(own).check(); });
  } catch (const KernelFault& fault) {
    return Faults(fault.what());
  }
  return {};
}

}  // namespace cellwise::runtime::group
