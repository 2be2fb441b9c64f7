#pragma once

// Sharing memory and streams with your own CUDA code. See docs/cuda.md.

#include <memory>

#include "cellwise/device.hpp"

// What both CUstream and cudaStream_t point to.
struct CUstream_st;

#pragma GCC visibility push(default)
namespace cellwise::cuda {

using Stream = CUstream_st*;

/// A device that queues its work on this stream, which must outlive it and its arrays. A default
/// stream is that of the calling thread's context.
Device adopt(Stream stream);

/// Whether the device is a `cuda` one. The rest throw an ArgumentError for any other.
bool is_cuda(const Device& device);
Stream stream_of(const Device& device);
/// CUDA's number for the GPU.
int ordinal_of(const Device& device);

/// Makes the later work of one wait for the work that the other has now. The host does not wait.
void wait_for(const Device& waiting, Stream earlier);
void wait_for(Stream waiting, const Device& earlier);

/// An array on memory of yours, in row-major order. The memory must stay unchanged for as long as
/// it is read, and `owner` is held until the last queued work that reads it has ended.
AnyArray borrow(const Device& device, const void* address, const Shape& shape, Element element,
                std::shared_ptr<const void> owner = {});

/// Where the first element lies, for as long as the array lives. Throws its KernelFault if it has
/// one, and an ArgumentError for a view that is not in row-major order.
const void* address_of(const AnyArray& array);
/// The same, for writing. Other copies of the array keep the old contents.
void* writable_address_of(AnyArray& array);

}  // namespace cellwise::cuda
#pragma GCC visibility pop
