#pragma once

#include "measure.hpp"

namespace cellwise::bench {

// A table is printed piece by piece, as its rows are measured.
void print_heading(const DeviceInfo& device, const std::vector<PeerAnswer>& answers);
void print_row(const Row& row);
void print_summary(const Table& table);

std::string to_json(const std::vector<Table>& tables);

/// A bar for each workload's ratio, on a logarithmic axis.
std::string to_svg(const std::vector<Table>& tables);

}  // namespace cellwise::bench
