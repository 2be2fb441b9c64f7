#include "random/fenced.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace cellwise::testing {

Fenced::Fenced(std::span<const std::byte> contents, Side side) {
  // A multiple of any page size.
  constexpr std::size_t kFenceBytes = 1 << 20;
  const std::size_t open_bytes = (contents.size() / kFenceBytes + 1) * kFenceBytes;
  const std::size_t all_bytes = open_bytes + 2 * kFenceBytes;
  void* start = mmap(nullptr, all_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  mapping_ = {static_cast<std::byte*>(start), all_bytes};
  const std::span open = mapping_.subspan(kFenceBytes, open_bytes);
  mprotect(open.data(), open.size(), PROT_READ | PROT_WRITE);
  bytes_ = side == Side::Before ? open.first(contents.size()) : open.last(contents.size());
  std::ranges::copy(contents, bytes_.begin());
}

Fenced::~Fenced() { munmap(mapping_.data(), mapping_.size()); }

}  // namespace cellwise::testing
