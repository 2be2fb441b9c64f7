#pragma once

// NVIDIA's driver, loaded at first use: `driver().Init(0)` is `cuInit(0)`. The few declarations
// that are needed follow the CUDA Driver API's, so that building takes no toolkit.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUgraph_st;
struct CUgraphExec_st;
struct CUgraphNode_st;
struct CUlinkState_st;
struct CUmemPoolHandle_st;
struct CUmod_st;
struct CUstream_st;

namespace cellwise::cuda {

using Address = std::uint64_t;

// NOLINTNEXTLINE(performance-enum-size): the driver's are ints.
enum class Result : int {
  Success = 0,
  OutOfMemory = 2,
  NoDevice = 100,
  InvalidContext = 201,
  NotReady = 600
};

// NOLINTNEXTLINE(performance-enum-size)
enum class Attribute : int {
  HasWatchdog = 17,
  CapabilityMajor = 75,
  CapabilityMinor = 76,
  MostSharedBytes = 97,
  HasMemoryPools = 115,
};

/// CUmemPoolProps, for pinned memory on a device.
struct PoolProperties {
  int allocation_type = 1;
  int handle_types = 0;
  int location_type = 1;
  int ordinal = 0;
  void* security = nullptr;
  std::array<std::byte, 64> reserved{};
};

/// CUDA_KERNEL_NODE_PARAMS_v1.
struct KernelNode {
  CUfunc_st* function = nullptr;
  std::array<unsigned, 3> groups{};
  std::array<unsigned, 3> threads{};
  unsigned shared_bytes = 0;
  void** parameters = nullptr;
  void** extra = nullptr;
};

// Each has its name, the suffix of its symbol, and its parameters.
// clang-format off
#define CELLWISE_CUDA_FUNCTIONS(X) \
  X(Init, "", (unsigned)) \
  X(DriverGetVersion, "", (int*)) \
  X(GetErrorString, "", (Result, const char**)) \
  X(DeviceGetCount, "", (int*)) \
  X(DeviceGet, "", (int*, int)) \
  X(DeviceGetName, "", (char*, int, int)) \
  X(DeviceGetAttribute, "", (int*, Attribute, int)) \
  X(DevicePrimaryCtxRetain, "", (CUctx_st**, int)) \
  X(CtxPushCurrent, "_v2", (CUctx_st*)) \
  X(CtxPopCurrent, "_v2", (CUctx_st**)) \
  X(CtxGetDevice, "", (int*)) \
  X(CtxSynchronize, "", ()) \
  X(StreamGetCtx, "", (CUstream_st*, CUctx_st**)) \
  X(StreamQuery, "", (CUstream_st*)) \
  X(StreamSynchronize, "", (CUstream_st*)) \
  X(StreamWaitEvent, "", (CUstream_st*, CUevent_st*, unsigned)) \
  X(EventCreate, "", (CUevent_st**, unsigned)) \
  X(EventDestroy, "_v2", (CUevent_st*)) \
  X(EventRecord, "", (CUevent_st*, CUstream_st*)) \
  X(EventQuery, "", (CUevent_st*)) \
  X(EventSynchronize, "", (CUevent_st*)) \
  X(EventElapsedTime, "", (float*, CUevent_st*, CUevent_st*)) \
  X(MemGetInfo, "_v2", (std::size_t*, std::size_t*)) \
  X(MemAlloc, "_v2", (Address*, std::size_t)) \
  X(MemFree, "_v2", (Address)) \
  X(MemPoolCreate, "", (CUmemPoolHandle_st**, const PoolProperties*)) \
  X(MemPoolDestroy, "", (CUmemPoolHandle_st*)) \
  X(MemPoolSetAttribute, "", (CUmemPoolHandle_st*, int, void*)) \
  X(MemPoolTrimTo, "", (CUmemPoolHandle_st*, std::size_t)) \
  X(MemAllocFromPoolAsync, "", (Address*, std::size_t, CUmemPoolHandle_st*, CUstream_st*)) \
  X(MemFreeAsync, "", (Address, CUstream_st*)) \
  X(MemHostAlloc, "", (void**, std::size_t, unsigned)) \
  X(MemFreeHost, "", (void*)) \
  X(MemcpyHtoDAsync, "_v2", (Address, const void*, std::size_t, CUstream_st*)) \
  X(MemcpyDtoHAsync, "_v2", (void*, Address, std::size_t, CUstream_st*)) \
  X(MemcpyDtoDAsync, "_v2", (Address, Address, std::size_t, CUstream_st*)) \
  X(MemsetD8Async, "", (Address, unsigned char, std::size_t, CUstream_st*)) \
  X(PointerGetAttribute, "", (void*, int, Address)) \
  X(LinkCreate, "_v2", (unsigned, int*, void**, CUlinkState_st**)) \
  X(LinkAddData, "_v2", (CUlinkState_st*, int, void*, std::size_t, const char*, unsigned, \
    int*, void**)) \
  X(LinkComplete, "", (CUlinkState_st*, void**, std::size_t*)) \
  X(LinkDestroy, "", (CUlinkState_st*)) \
  X(ModuleLoadData, "", (CUmod_st**, const void*)) \
  X(ModuleUnload, "", (CUmod_st*)) \
  X(ModuleGetFunction, "", (CUfunc_st**, CUmod_st*, const char*)) \
  X(FuncSetAttribute, "", (CUfunc_st*, int, int)) \
  X(LaunchKernel, "", (CUfunc_st*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned, CUstream_st*, void**, void**)) \
  X(GraphCreate, "", (CUgraph_st**, unsigned)) \
  X(GraphDestroy, "", (CUgraph_st*)) \
  X(GraphAddKernelNode, "", (CUgraphNode_st**, CUgraph_st*, CUgraphNode_st* const*, \
    std::size_t, const KernelNode*)) \
  X(GraphInstantiateWithFlags, "", (CUgraphExec_st**, CUgraph_st*, unsigned long long)) \
  X(GraphExecKernelNodeSetParams, "", (CUgraphExec_st*, CUgraphNode_st*, const KernelNode*)) \
  X(GraphExecDestroy, "", (CUgraphExec_st*)) \
  X(GraphLaunch, "", (CUgraphExec_st*, CUstream_st*))
// clang-format on

struct Library {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define CELLWISE_FUNCTION(name, suffix, parameters) Result(*name) parameters = nullptr;
  CELLWISE_CUDA_FUNCTIONS(CELLWISE_FUNCTION)
#undef CELLWISE_FUNCTION

  /// Such as 12040 for 12.4.
  int version = 0;
};

/// Throws a DeviceError with the reason and the remedy if the driver is missing or too old.
const Library& driver();

/// Throws a DeviceError that says what could not be done, and why.
[[noreturn]] void fail(Result result, std::string_view attempt);

inline void check(Result result, std::string_view attempt) {
  if (result != Result::Success) fail(result, attempt);
}

}  // namespace cellwise::cuda
