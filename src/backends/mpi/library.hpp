#pragma once

// The part of MPI that a group needs, for both of its binary interfaces. Open MPI's handles are
// pointers. MPICH's are ints, which a 64-bit little-endian machine passes and stores as it does the
// low half of a pointer.

#include <cstdint>

namespace cellwise::mpi {

using Handle = std::uintptr_t;

/// An error ends the whole job, as is MPI's default, so no result needs checking.
struct Library {
  Handle world = 0;
  Handle byte = 0;

  int (*Comm_dup)(Handle communicator, Handle* copy) = nullptr;
  int (*Comm_rank)(Handle communicator, int* rank) = nullptr;
  int (*Comm_size)(Handle communicator, int* size) = nullptr;
  int (*Get_processor_name)(char* name, int* length) = nullptr;
  int (*Allgather)(const void* own, int count, Handle type, void* all, int count_of_each,
                   Handle type_of_each, Handle communicator) = nullptr;
  int (*Isend)(const void* data, int count, Handle type, int to, int tag, Handle communicator,
               Handle* request) = nullptr;
  int (*Irecv)(void* data, int count, Handle type, int from, int tag, Handle communicator,
               Handle* request) = nullptr;
  int (*Wait)(Handle* request, void* status) = nullptr;
  /// Null in MPICH, whose handles are Fortran's.
  Handle (*Comm_f2c)(int communicator) = nullptr;

  Handle from_fortran(int communicator) const {
    return Comm_f2c != nullptr ? Comm_f2c(communicator) : static_cast<unsigned>(communicator);
  }
};

/// Loads MPI at the first call, and starts it unless the program has. Throws a DeviceError with the
/// remedy, also once MPI has ended and in the child of a fork.
const Library& library();

/// Has `notify` called as MPI ends, while it can still be used.
void before_end(void (*notify)());

}  // namespace cellwise::mpi
