#include "runtime/group/open_group.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "runtime/access.hpp"
#include "runtime/group/group.hpp"

namespace cellwise::runtime::group {
namespace {

Device open_member(std::string_view name) {
  if (name.starts_with("mpi") || name.find('+') != std::string_view::npos)
    throw DeviceError("a group cannot be a member of another");
  return Access::open(name);
}

Device gpu_in_turn(const Device& first, int turn) {
  std::vector<Device> gpus{first};
  try {
    while (std::ssize(gpus) <= turn)
      gpus.push_back(Access::open(fmt::format("cuda:{}", gpus.size())));
  } catch (const DeviceError&) {
    return gpus[turn % gpus.size()];
  }
  return gpus.back();
}

Device own_part_of(const Device& device, const mpi::Communicator& processes) {
  const std::vector<int>& neighbours = processes.neighbours();
  if (device.name() == "cuda") {
    const auto turn = std::ranges::find(neighbours, processes.rank()) - neighbours.begin();
    return gpu_in_turn(device, static_cast<int>(turn));
  }
  // A process that mpirun has bound to some cores sees only those.
  const auto cores =
      std::max<int>(static_cast<int>(std::thread::hardware_concurrency() / neighbours.size()), 1);
  const bool has_too_many = device.name() == "cpu" && Access::state(device)->target().cores > cores;
  return has_too_many ? Access::open(fmt::format("cpu:{}", cores)) : device;
}

}  // namespace

std::unique_ptr<backends::Backend> open_in_process(std::string_view names) {
  constexpr int kMaxMembers = 64;
  if (std::ranges::count(names, '+') >= kMaxMembers)
    throw DeviceError(fmt::format("a group in one process has at most {} members", kMaxMembers));
  std::vector<Device> members;
  for (std::size_t begin = 0, end = 0; end < names.size(); begin = end + 1) {
    end = std::min(names.find('+', begin), names.size());
    members.push_back(open_member(names.substr(begin, end - begin)));
  }
  return std::make_unique<Group>(std::move(members));
}

std::unique_ptr<backends::Backend> open_across(mpi::Communicator& processes,
                                               std::string_view member) {
  std::vector<Device> own;
  const auto open = [&] { own.push_back(own_part_of(open_member(member), processes)); };
  processes.agree({fingerprint_of("open"), [] { return "opens a device"; }}, attempt(open));
  return std::make_unique<Group>(std::move(own), &processes);
}

}  // namespace cellwise::runtime::group
