#include "runtime/device_state.hpp"

#include <span>
#include <utility>

#include "runtime/pacer.hpp"
#include "runtime/variants.hpp"

namespace cellwise::runtime {

DeviceState::DeviceState(std::string name, std::unique_ptr<backends::Backend> backend)
    : backend_(std::move(backend)),
      distributor_(kMayBeGroup ? dynamic_cast<Distributor*>(backend_.get()) : nullptr),
      info_{.name = std::move(name),
            .available = true,
            .hardware = backend_->description().hardware,
            .model = backend_->description().model,
            .has_64_bits = backend_->description().target.has_64_bits},
      pool_(*backend_) {}

DeviceState::~DeviceState() = default;

void DeviceState::make_room(double seconds) {
  const double total = submission_seconds_.load(std::memory_order_relaxed) + seconds;
  const bool is_full = total > Pacer::kSubmissionSeconds;
  if (is_full) backend_->flush();
  submission_seconds_.store(is_full ? seconds : total, std::memory_order_relaxed);
}

backends::Buffer& DeviceState::blank_fault_record() {
  const std::scoped_lock lock(mutex_);
  if (!blank_fault_record_) {
    const ir::FaultRecord blank;
    std::unique_ptr<backends::Buffer> buffer = pool_.take(sizeof blank).buffer;
    backend_->upload(*buffer, std::as_bytes(std::span(&blank, 1)));
    blank_fault_record_ = std::move(buffer);
  }
  return *blank_fault_record_;
}

Variants& DeviceState::keep(std::unique_ptr<Variants> variants) {
  const std::scoped_lock lock(mutex_);
  return *compiled_.emplace_back(std::move(variants));
}

void DeviceState::drop(const Variants& variants) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(compiled_, [&](const auto& kept) { return kept.get() == &variants; });
}

}  // namespace cellwise::runtime
