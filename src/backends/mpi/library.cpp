#include "backends/mpi/library.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "backends/host/fork_watch.hpp"
#include "backends/host/shared_library.hpp"
#include "cellwise/error.hpp"

namespace cellwise::mpi {
namespace {

constexpr int kThreadSerialized = 2;
// From MPICH's mpi.h.
constexpr Handle kMpichWorld = 0x44000000;
constexpr Handle kMpichSelf = 0x44000001;
constexpr Handle kMpichByte = 0x4c00010d;
// From Open MPI's mpif-handles.h. Its C handles are the addresses of variables, of which a program
// that links it has copies that the loader would not give us.
constexpr int kFortranWorld = 0;
constexpr int kFortranSelf = 1;
constexpr int kFortranByte = 1;

backends::ForkWatch forks;
int (*finalize)() = nullptr;
void (*on_end)() = nullptr;
bool has_ended = false;

/// The one that the program uses already, or else the one whose mpirun has started it.
system::Library choose_library() {
  using enum system::Library;
  for (const system::Library each : {OpenMpi, Mpich}) {
    if (system::is_loaded(system::file_of(each))) return each;
  }
  if (system::environment("OMPI_COMM_WORLD_SIZE")) return OpenMpi;
  if (system::environment("PMI_SIZE")) return Mpich;
  return system::load_library(system::file_of(OpenMpi)) != nullptr ? OpenMpi : Mpich;
}

/// Under another MPI's mpirun, each process would take itself for the only one.
void check_launcher(const backends::SharedLibrary& file, const Library& mpi) {
  int size = 0;
  mpi.Comm_size(mpi.world, &size);
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const std::string started = system::environment(variable).value_or("1");
    if (size == 1 && started != "1") {
      file.refuse(
          fmt::format("{} processes were started, but MPI's library sees only this one, so "
                      "it does not belong to that mpirun or srun",
                      started));
    }
  }
}

/// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, whoever calls it.
void watch_for_end(const backends::SharedLibrary& file, Handle self) {
  using Copy = int (*)(Handle, int, void*, void*, void*, int*);
  using Delete = int (*)(Handle, int, void*, void*);
  int (*create_key)(Copy, Delete, int* key, void* state) = nullptr;
  int (*set_attribute)(Handle, int key, void* value) = nullptr;
  file.bind("MPI_Comm_create_keyval", create_key);
  file.bind("MPI_Comm_set_attr", set_attribute);
  const Copy leave_behind = [](Handle, int, void*, void*, void*, int* is_copied) {
    return *is_copied = 0;
  };
  const Delete end = [](Handle, int, void*, void*) {
    if (on_end != nullptr) on_end();
    has_ended = true;
    return 0;
  };
  int key = 0;
  create_key(leave_behind, end, &key, nullptr);
  set_attribute(self, key, nullptr);
}

void start(const backends::SharedLibrary& file) {
  int (*has_started)(int*) = nullptr;
  int (*has_finished)(int*) = nullptr;
  int (*initialize)(int*, char***, int wanted, int* granted) = nullptr;
  file.bind("MPI_Initialized", has_started);
  file.bind("MPI_Finalized", has_finished);
  file.bind("MPI_Init_thread", initialize);
  file.bind("MPI_Finalize", finalize);
  int answer = 0;
  has_finished(&answer);
  if (answer != 0) throw DeviceError("the program has already called MPI_Finalize");
  has_started(&answer);
  if (answer != 0) return;
  initialize(nullptr, nullptr, kThreadSerialized, &answer);
  std::atexit([] {
    if (!has_ended && !forks.is_inherited()) finalize();
  });
}

Library load() {
  const backends::SharedLibrary file(
      choose_library(), "CELLWISE_MPI_LIBRARY",
      "install Open MPI or MPICH (on Debian, openmpi-bin or mpich) and use its own mpirun");
  Library mpi;
  file.bind("MPI_Comm_dup", mpi.Comm_dup);
  file.bind("MPI_Comm_rank", mpi.Comm_rank);
  file.bind("MPI_Comm_size", mpi.Comm_size);
  file.bind("MPI_Get_processor_name", mpi.Get_processor_name);
  file.bind("MPI_Allgather", mpi.Allgather);
  file.bind("MPI_Isend", mpi.Isend);
  file.bind("MPI_Irecv", mpi.Irecv);
  file.bind("MPI_Wait", mpi.Wait);
  start(file);

  Handle self = kMpichSelf;
  mpi.world = kMpichWorld;
  mpi.byte = kMpichByte;
  if (file.has("ompi_mpi_comm_world")) {
    Handle (*type_from_fortran)(int) = nullptr;
    file.bind("MPI_Type_f2c", type_from_fortran);
    file.bind("MPI_Comm_f2c", mpi.Comm_f2c);
    self = mpi.from_fortran(kFortranSelf);
    mpi.world = mpi.from_fortran(kFortranWorld);
    mpi.byte = type_from_fortran(kFortranByte);
  }
  check_launcher(file, mpi);
  watch_for_end(file, self);
  return mpi;
}

}  // namespace

const Library& library() {
  if (forks.is_inherited()) throw DeviceError("MPI cannot be used in the child of a fork");
  if (has_ended) throw DeviceError("MPI has ended, with MPI_Finalize or with the program");
  forks.note_use();
  static const Library loaded = load();
  return loaded;
}

void before_end(void (*notify)()) { on_end = notify; }

}  // namespace cellwise::mpi
