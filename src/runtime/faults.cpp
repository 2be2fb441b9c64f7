#include "runtime/faults.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

namespace cellwise::runtime {
namespace {

/// Such as " at cell (x=3, y=0)".
std::string describe_cell(std::int64_t flat, const Shape& grid) {
  if (flat < 0 || std::cmp_greater_equal(flat, grid.count())) return "";
  std::string coordinates;
  for (int axis = 0; axis < grid.rank(); ++axis) {
    const std::int64_t extent = grid[grid.rank() - 1 - axis];
    coordinates += fmt::format("{}{}={}", axis > 0 ? ", " : "", "xyz"[axis], flat % extent);
    flat /= extent;
  }
  return fmt::format(" at cell ({})", coordinates);
}

std::string describe(const ir::FaultRecord& record, const FaultWitness& witness) {
  constexpr std::string_view kDetail = "{detail}";
  std::string message = witness.legend->sites.at(record.site).message;
  if (const std::size_t at = message.find(kDetail); at != std::string::npos) {
    message.replace(at, kDetail.size(), std::to_string(record.detail));
  }
  return fmt::format("kernel '{}' failed{}: {}", witness.legend->kernel,
                     describe_cell(record.cell, witness.grid), message);
}

}  // namespace

ir::FaultRecord read_record(backends::Download& download) {
  ir::FaultRecord record;
  std::memcpy(&record, download.wait().data(), sizeof record);
  return record;
}

void Faults::inherit(const Faults& source) {
  if (!verdict_) verdict_ = source.verdict_;
  for (const auto& witness : source.witnesses_) {
    if (!witness->cleared && std::ranges::count(witnesses_, witness) == 0) {
      witnesses_.push_back(witness);
    }
  }
}

backends::Buffer& Faults::add_record(const std::shared_ptr<DeviceState>& device,
                                     const std::shared_ptr<const FaultLegend>& legend,
                                     const Shape& grid) {
  auto witness = std::make_shared<FaultWitness>(device, legend, grid);
  backends::Buffer& record = witness->record.buffer();
  const auto earlier = std::ranges::find_if(witnesses_, [&](const auto& other) {
    return other->legend == legend && other->grid == grid;
  });
  if (earlier == witnesses_.end()) {
    device->backend().copy(record, device->blank_fault_record(), sizeof(ir::FaultRecord));
    witnesses_.push_back(std::move(witness));
  } else {
    device->backend().copy(record, (*earlier)->record.buffer(), sizeof(ir::FaultRecord));
    *earlier = std::move(witness);
  }
  return record;
}

std::vector<backends::Buffer*> Faults::records() const {
  std::vector<backends::Buffer*> buffers;
  for (const auto& witness : witnesses_) {
    if (!verdict_ && !witness->cleared) buffers.push_back(&witness->record.buffer());
  }
  return buffers;
}

void Faults::settle() {
  if (witnesses_.empty()) return;
  verdict_ = FaultInquiry(*this).verdict();
  witnesses_.clear();
}

FaultInquiry::FaultInquiry(const Faults& faults) : verdict_(faults.verdict_) {
  if (verdict_) return;
  for (const auto& witness : faults.witnesses_) {
    if (witness->cleared) continue;
    const PooledBuffer& record = witness->record;
    testimonies_.push_back(
        {witness, record.backend().download(record.buffer(), sizeof(ir::FaultRecord))});
  }
}

bool FaultInquiry::ready() const {
  return std::ranges::all_of(testimonies_, [](const auto& each) { return each.download->ready(); });
}

std::shared_ptr<const std::string> FaultInquiry::verdict() {
  for (const auto& [witness, download] : testimonies_) {
    const ir::FaultRecord record = read_record(*download);
    witness->cleared = record.raised == 0;
    if (record.raised != 0 && !verdict_) {
      verdict_ = std::make_shared<const std::string>(describe(record, *witness));
    }
  }
  testimonies_.clear();
  return verdict_;
}

void FaultInquiry::check() {
  if (const auto message = verdict()) throw KernelFault(*message);
}

}  // namespace cellwise::runtime
