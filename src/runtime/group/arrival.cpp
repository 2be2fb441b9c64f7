#include "runtime/group/arrival.hpp"

#include <algorithm>
#include <optional>

#include "backends/host/host_backend.hpp"
#include "ir/cell_builder.hpp"
#include "runtime/built_kernel.hpp"
#include "runtime/call.hpp"

namespace cellwise::runtime::group {
namespace {

constexpr Element kWord{Storage::Int32};
constexpr std::int64_t kWordBytes = 4;

/// Whether the runs are the same whole words of each block.
bool are_columns(const std::vector<Run>& runs, const Slab& slab) {
  if (runs.empty()) return true;
  const Run first = runs[0];
  bool are = std::ssize(runs) == slab.blocks && (first.to | first.bytes) % kWordBytes == 0;
  for (std::int64_t block = 0; const Run& run : runs)
    are = are && run.bytes == first.bytes && run.to == first.to + block++ * slab.length();
  return are;
}

AnyKernel placing_kernel() {
  return built_kernel("place", [] {
    ir::CellBuilder builder("place");
    const int words = builder.take_array(kWord, 2);
    const ir::Expr first = builder.take_number();
    const ir::Expr column = builder.expr(builder.cell(0)) - first;
    return builder.finish({kWord}, builder.read_element(words, {builder.cell(1), column}));
  });
}

}  // namespace

Arrival::Arrival(const Slab& slab)
    : slab_(slab), on_host_(backends::host_bytes(slab.bytes())), start_(on_host_.data()) {}

Arrival::Arrival(const Slab& slab, const Device& member, const Parts& shares, int own,
                 std::vector<std::vector<Run>>& runs)
    : slab_(slab), memory_(std::make_shared<Memory>(Access::state(member), slab.bytes())) {
  if (memory_->device()->is_synchronous()) {
    start_ = backends::HostBackend::bytes_of(memory_->buffer());
    if (shares.empty()) std::fill_n(start_, slab.bytes(), std::byte{});
    return;
  }
  if (!plan_columns(shares, own, runs)) on_host_ = backends::host_bytes(slab.bytes());
  start_ = on_host_.data();
}

bool Arrival::plan_columns(const Parts& shares, int own, std::vector<std::vector<Run>>& runs) {
  const auto fit = [&](const std::vector<Run>& each) { return are_columns(each, slab_); };
  if (shares.empty() || runs[own].empty() || slab_.length() % kWordBytes != 0 ||
      slab_.length() / kWordBytes > kMostIndexed || !std::ranges::all_of(runs, fit))
    return false;
  const Run first = runs[own][0];
  const std::optional<std::int64_t> stride = stride_of(runs[own]);
  if (!stride || (first.from | *stride) % kWordBytes != 0) return false;

  runs[own].clear();
  std::int64_t bytes = 0;
  for (std::vector<Run>& others : runs) {
    if (others.empty()) continue;
    columns_.push_back({others[0].to / kWordBytes, others[0].bytes / kWordBytes});
    for (Run& run : others) run.to = std::exchange(bytes, bytes + run.bytes);
  }
  on_host_ = backends::host_bytes(bytes);
  const std::int64_t count = first.bytes / kWordBytes;
  columns_.push_back({first.to / kWordBytes, count,
                      Access::array(shares[own].memory, {slab_.blocks, count}, kWord,
                                    {first.from / kWordBytes, {*stride / kWordBytes, 1}})});
  return true;
}

void Arrival::finish() {
  if (!memory_) return;
  const std::vector<std::byte> arrived = take_bytes();
  if (columns_.empty()) {
    if (!arrived.empty()) memory_->backend().upload(memory_->buffer(), arrived);
    return;
  }
  AnyArray words = Access::array(memory_, {slab_.blocks, slab_.length() / kWordBytes}, kWord);
  std::span<const std::byte> rest = arrived;
  for (auto& [first, count, source] : std::exchange(columns_, {})) {
    const Shape shape{slab_.blocks, count};
    if (!source) {
      source = words.device().upload(rest.first(shape.count() * kWordBytes), shape, kWord);
      rest = rest.subspan(Access::bytes(source));
    }
    const AnyKernel place = placing_kernel().into(words, {{0, first}, shape});
    Call(place, std::array<Argument, 2>{source, first}).launch({&words, 1});
  }
}

}  // namespace cellwise::runtime::group
