#pragma once

// A launch that can fault writes a fault record on the device. To avoid a wait, the record is not
// read at once. It is attached to the result, and to every array computed from that, and is checked
// when one of them is read.

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "cellwise/shape.hpp"
#include "runtime/device_state.hpp"

namespace cellwise::runtime {

/// Waits for the download, and decodes the record.
ir::FaultRecord read_record(backends::Download& download);

/// What is needed to turn a variant's fault record into a message.
struct FaultLegend {
  std::string kernel;
  std::vector<ir::FaultSite> sites;
};

/// The record of one launch, and of any earlier launches that it continues.
struct PendingRecord {
  PendingRecord(std::shared_ptr<DeviceState> device, std::shared_ptr<const FaultLegend> meaning,
                const Shape& cells)
      : record(std::move(device), sizeof(ir::FaultRecord)),
        legend(std::move(meaning)),
        grid(cells) {}

  PooledBuffer record;
  std::shared_ptr<const FaultLegend> legend;
  Shape grid;
  /// The record has been read and holds no fault, so it need not be carried further.
  std::atomic<bool> cleared = false;
};

/// The faults, known or still pending, that may invalidate one array's contents.
class Faults {
 public:
  /// With more records than this, `limit` waits for them.
  static constexpr std::size_t kMaxRecords = 32;

  Faults() = default;
  explicit Faults(std::string message)
      : known_fault_(std::make_shared<const std::string>(std::move(message))) {}

  bool empty() const { return !known_fault_ && records_.empty(); }
  void inherit(const Faults& source);
  /// Adds a record for a launch to write to. It starts as a copy of the last one that the same
  /// variant wrote on the same grid, and replaces that, so a loop of calls carries few records.
  backends::Buffer& add_record(const std::shared_ptr<DeviceState>& device,
                               const std::shared_ptr<const FaultLegend>& legend, const Shape& grid);
  /// The records that `settle` would wait for.
  std::vector<backends::Buffer*> records() const;
  /// Waits for the records, and keeps only the message of the earliest fault.
  void settle();
  void limit() {
    if (records_.size() > kMaxRecords) settle();
  }

 private:
  friend class FaultCheck;

  /// The message of a fault that is already known.
  std::shared_ptr<const std::string> known_fault_;
  std::vector<std::shared_ptr<PendingRecord>> records_;
};

/// An array's fault records on their way to the host.
class FaultCheck {
 public:
  explicit FaultCheck(const Faults& faults);

  bool ready() const;
  /// Waits, and gives the message of the earliest fault, or null.
  std::shared_ptr<const std::string> known_fault();
  /// Waits, and throws the earliest fault.
  void check();

 private:
  struct RecordDownload {
    std::shared_ptr<PendingRecord> pending;
    std::unique_ptr<backends::Download> download;
  };

  std::shared_ptr<const std::string> known_fault_;
  std::vector<RecordDownload> downloads_;
};

}  // namespace cellwise::runtime
