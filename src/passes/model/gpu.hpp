#pragma once

// The GPU that the cost models assume. It is a large one, since no shader API says what there is,
// and a smaller one has the same proportions. Times are in cycles, and rates are for each cycle.

namespace cellwise::passes::gpu {

inline constexpr double kCyclesPerSecond = 1.7e9;
inline constexpr double kMultiprocessors = 128;
/// Of one multiprocessor: the subgroups that issue an instruction, and what it can hold at once.
inline constexpr double kIssueRate = 4;
inline constexpr double kResidentThreads = 2048;
inline constexpr double kResidentGroups = 32;
inline constexpr double kRegisters = 65536;
inline constexpr double kSharedBytes = 100 << 10;
/// Its own cache serves one line a cycle, and fetches sectors.
inline constexpr double kNearBytes = 128 << 10;
inline constexpr double kLineBytes = 128;
inline constexpr double kSectorBytes = 32;
/// Of the whole GPU.
inline constexpr double kCacheBytes = 24 << 20;
inline constexpr double kCacheRate = 2800;
inline constexpr double kMemoryRate = 1700;
inline constexpr double kLaunchOverhead = 6'000;

}  // namespace cellwise::passes::gpu
