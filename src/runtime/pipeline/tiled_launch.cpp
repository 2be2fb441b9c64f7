#include "runtime/pipeline/tiled_launch.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <utility>

#include "backends/host/host_backend.hpp"
#include "ir/text/printer.hpp"
#include "passes/compose/use_windows.hpp"
#include "runtime/access.hpp"
#include "runtime/call.hpp"
#include "runtime/memory.hpp"

namespace cellwise::runtime {

using backends::HostBackend;

/// What one core needs to run tiles.
class TiledLaunch::Worker {
 public:
  /// `whole` has the buffer of each operand and result, and `uniforms` those of each member.
  Worker(const TiledLaunch& plan, std::span<backends::Buffer* const> whole,
         std::vector<ir::Uniforms> uniforms, const std::atomic<bool>& stop)
      : plan_(plan),
        group_(plan.group_),
        whole_(whole),
        uniforms_(std::move(uniforms)),
        stop_(stop),
        memory_(plan.device_, plan.window_bytes()) {
    for (std::size_t i = 0; i + 1 < plan.offsets_.size(); ++i) {
      windows_.push_back(view_from(memory_.buffer(), plan.offsets_[i]));
    }
  }

  void run(int tile) {
    const TileGroup::Regions& regions = plan_.tiles_[tile];
    for (int member = 0; member < std::ssize(regions); ++member) {
      if (!regions[member]) continue;
      launch(member, regions);
      for (const int output : group_.members[member].outputs) {
        const TileGroup::Array& array = group_.arrays[output];
        if (array.escapes && array.buffer >= 0) copy_out(output, tile);
      }
    }
  }

 private:
  static std::unique_ptr<backends::Buffer> view_from(backends::Buffer& buffer, std::size_t offset) {
    return HostBackend::view({HostBackend::bytes_of(buffer) + offset, 1}, HostBackend::kAlignment);
  }

  backends::Buffer* buffer_of(int array) const {
    if (array < 0) return nullptr;
    const int window = group_.arrays[array].buffer;
    return window >= 0 ? windows_[window].get() : whole_[array];
  }

  void launch(int index, const TileGroup::Regions& regions) {
    const TileGroup::Member& member = group_.members[index];
    inputs_.clear();
    for (const int input : member.inputs) inputs_.push_back(buffer_of(input));
    const std::size_t vectors = 1 + plan_.windows_read_by(index).size();
    inputs_.resize(inputs_.size() + vectors);

    outputs_.clear();
    std::vector<std::unique_ptr<backends::Buffer>> views;
    for (const int output : member.outputs) {
      outputs_.push_back(buffer_of(output));
      if (member.writes_windows) continue;
      const std::size_t skipped =
          plan_.origin_of(index, regions)[0] * size_of(group_.arrays[output].layout.element);
      outputs_.back() = views.emplace_back(view_from(*whole_[output], skipped)).get();
    }

    plan_.place(index, regions, uniforms_[index]);
    const Compiled& code = *plan_.code_[index];
    code.tables.bind({.inputs = inputs_,
                      .outputs = outputs_,
                      .uniforms = uniforms_[index],
                      .stop = &stop_,
                      .on_caller = true},
                     [&](const backends::Launch& launch) {
                       for (const auto& part : code.executables)
                         plan_.device_->backend().launch(*part, launch);
                     });
  }

  /// For a result that the group also reads.
  void copy_out(int output, int tile) const {
    const TileGroup::Array& array = group_.arrays[output];
    const passes::Box cells = plan_.tiling_.tile(tile);
    const ir::Extent3 origin = plan_.origin_of(array.producer, plan_.tiles_[tile]);
    const ir::Extent3& window = plan_.windows_[array.producer];
    const auto size = static_cast<std::int64_t>(size_of(array.layout.element));
    const std::int64_t x = cells.axes[0].low;
    for (std::int64_t z = cells.axes[2].low; z <= cells.axes[2].high; ++z) {
      for (std::int64_t y = cells.axes[1].low; y <= cells.axes[1].high; ++y) {
        const auto from = ((z - origin[2]) * window[1] + y - origin[1]) * window[0] + x - origin[0];
        const auto to = (z * extent_of(group_.grid(), 1) + y) * extent_of(group_.grid(), 0) + x;
        std::copy_n(HostBackend::bytes_of(*buffer_of(output)) + from * size, cells.extent(0) * size,
                    HostBackend::bytes_of(*whole_[output]) + to * size);
      }
    }
  }

  const TiledLaunch& plan_;
  const TileGroup& group_;
  std::span<backends::Buffer* const> whole_;
  std::vector<ir::Uniforms> uniforms_;
  const std::atomic<bool>& stop_;
  PooledBuffer memory_;
  std::vector<std::unique_ptr<backends::Buffer>> windows_;
  std::vector<backends::Buffer*> inputs_;
  std::vector<backends::Buffer*> outputs_;
};

TiledLaunch::TiledLaunch(TileGroup group, const Tiling& tiling)
    : device_(group.members[0].kernel->device), group_(std::move(group)), tiling_(tiling) {
  for (int i = 0; i < tiling.count(); ++i) tiles_.push_back(group_.regions_for(tiling.tile(i)));
  windows_ = group_.window_extents(tiles_);
  for (const std::size_t bytes : group_.buffer_bytes(windows_)) {
    offsets_.push_back(offsets_.back() + bytes);
  }
}

ir::Extent3 TiledLaunch::origin_of(int member, const TileGroup::Regions& regions) const {
  if (!regions[member]) return {};
  const auto low = [&](int axis) { return static_cast<int>(regions[member]->axes[axis].low); };
  // Rows always begin at the same x of the new grid, so that their stores are known to be aligned.
  if (!group_.members[member].writes_windows) return {low(0), 0, 0};
  return {low(0) - window_margin(group_.members[member].kernel->grid), low(1), low(2)};
}

std::vector<int> TiledLaunch::windows_read_by(int member) const {
  const std::vector<int>& inputs = group_.members[member].inputs;
  std::vector<int> parameters;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (inputs[i] >= 0 && group_.arrays[inputs[i]].buffer >= 0) parameters.push_back(i);
  }
  return parameters;
}

void TiledLaunch::place(int index, const TileGroup::Regions& regions,
                        ir::Uniforms& uniforms) const {
  const TileGroup::Member& member = group_.members[index];
  const ir::Function& cell = member.kernel->request.cell;
  const ir::Extent3 origin = origin_of(index, regions);
  uniforms.resize(member.kernel->uniforms.size());
  for (int axis = 0; axis < 3; ++axis) {
    const auto [low, high] = regions[index]->axes[axis];
    if (member.writes_windows) uniforms[ir::slot::kSize + axis] = windows_[index][axis];
    uniforms[ir::slot::kBegin + axis] = static_cast<int>(low) - origin[axis];
    uniforms[ir::slot::kEnd + axis] = static_cast<int>(high) + 1 - origin[axis];
    uniforms.push_back(origin[axis]);
  }
  for (const int parameter : windows_read_by(index)) {
    const int producer = group_.arrays[member.inputs[parameter]].producer;
    const int rank = cell.parameters[parameter].rank;
    std::reverse_copy(windows_[producer].begin(), windows_[producer].begin() + rank,
                      uniforms.begin() + ir::slot::of_parameter(cell, parameter));
    const ir::Extent3 other = origin_of(producer, regions);
    for (int axis = 0; axis < 3; ++axis) uniforms.push_back(origin[axis] - other[axis]);
  }
}

// One variant serves all tiles, and all members that are the same kernel in the same role.
void TiledLaunch::compile_members() {
  std::map<std::pair<std::string, ir::Uniforms>, int> known;
  std::vector<CompileRequest> requests;
  std::vector<int> request_of(group_.members.size(), -1);
  for (int index = 0; index < std::ssize(group_.members); ++index) {
    const TileGroup::Member& member = group_.members[index];
    const CompileRequest& whole = member.kernel->request;
    const ir::Function cell =
        passes::use_windows(whole.cell, whole.assumed.typical, windows_read_by(index));
    ir::Uniforms uniforms = whole.assumed.typical;
    for (int turn = 0; turn < tiling_.count(); ++turn) {
      // The first tile that is met, which is in the middle, is the typical one.
      const TileGroup::Regions& regions = tiles_[(tiling_.middle() + turn) % tiling_.count()];
      if (!regions[index]) continue;
      place(index, regions, uniforms);
      if (request_of[index] < 0) {
        ir::Uniforms sizes(uniforms.begin(), uniforms.begin() + std::ssize(whole.assumed.typical));
        std::fill(&sizes[ir::slot::kBegin], &sizes[ir::slot::kSeed], member.writes_windows ? 1 : 0);
        const auto [entry, is_new] =
            known.try_emplace({ir::print(cell), sizes}, static_cast<int>(requests.size()));
        if (is_new)
          requests.push_back({whole.kernel, cell, passes::Assumptions::exactly(cell, uniforms)});
        request_of[index] = entry->second;
      }
      std::vector<ir::Interval>& ranges = requests[request_of[index]].assumed.ranges;
      for (std::size_t slot = 0; slot < ranges.size(); ++slot) {
        ranges[slot] = hull(ranges[slot], ir::Interval::point(uniforms[slot]));
      }
    }
  }
  std::vector<std::shared_ptr<const Compiled>> compiled(requests.size());
  device_->backend().run_on_cores(static_cast<int>(requests.size()), [&](int i) {
    compiled[i] = std::make_shared<const Compiled>(compile(requests[i], *device_));
  });
  std::vector<std::shared_ptr<const Compiled>> code;
  code.reserve(request_of.size());
  for (const int request : request_of) code.push_back(request >= 0 ? compiled[request] : nullptr);
  code_ = std::move(code);
}

Arrays TiledLaunch::run(std::span<const Argument> operands) {
  if (const std::scoped_lock lock(mutex_); code_.empty()) compile_members();

  std::vector<backends::Buffer*> whole(group_.arrays.size());
  std::vector<Faults> faults(group_.arrays.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    whole[i] = &Access::memory(operands[i].array())->buffer();
    faults[i].inherit(Access::memory(operands[i].array())->faults);
  }
  Arrays results;
  std::vector<ir::Uniforms> uniforms;
  for (const TileGroup::Member& member : group_.members) {
    ir::Uniforms& words = uniforms.emplace_back(member.kernel->uniforms);
    if (!member.has_own_seed) write_seed(fresh_seed(), words);
    for (const int output : member.outputs) {
      for (const int input : member.inputs) {
        if (input >= 0) faults[output].inherit(faults[input]);
      }
      if (!group_.arrays[output].escapes) continue;
      const auto& [shape, element] = group_.arrays[output].layout;
      results.push_back(Access::allocate(Access::device(device_), shape, element));
      Access::memory(results.back())->faults = faults[output];
      whole[output] = &Access::buffer(results.back());
    }
  }

  std::atomic<bool> stop = false;
  const std::stop_callback on_stop(group_.members[0].kernel->stop, [&] { stop = true; });
  std::atomic<int> next = 0;
  device_->backend().run_on_cores(std::min(device_->target().cores, tiling_.count()), [&](int) {
    Worker worker(*this, whole, uniforms, stop);
    for (int tile = next++; tile < tiling_.count(); tile = next++) worker.run(tile);
  });
  return results;
}

}  // namespace cellwise::runtime
