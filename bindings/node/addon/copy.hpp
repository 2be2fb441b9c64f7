#pragma once

#include <cstddef>
#include <span>

namespace cellwise::node {

/// For spans of one size. Memory that was just allocated costs a fault for each page that is
/// touched, which is most of a large copy's time, so this takes huge pages and several threads.
void copy_to_fresh_memory(std::span<const std::byte> from, std::span<std::byte> to);

}  // namespace cellwise::node
