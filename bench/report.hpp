#pragma once

#include "measure.hpp"

namespace cellwise::bench {

// A device's tables are printed piece by piece, as their rows are measured.
void print_device(const DeviceInfo& device, const PeerResults& results);
void print_heading(const Table& table);
void print_last_row(const Table& table);
void print_summary(const Table& table);

std::string to_json(const std::vector<Table>& tables);

/// A bar for each case's ratio, on a logarithmic axis.
std::string to_svg(const std::vector<Table>& tables);

}  // namespace cellwise::bench
