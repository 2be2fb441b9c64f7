add_library(cellwise_system OBJECT)
cellwise_configure(cellwise_system)
cellwise_add_sources(cellwise_system ${system_sources})
target_include_directories(cellwise_system PRIVATE .)

add_library(cellwise_objects OBJECT)
cellwise_configure(cellwise_objects)
target_include_directories(cellwise_objects PRIVATE ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(cellwise_objects PRIVATE fmt::fmt)

cellwise_add_folders(cellwise_objects ir frontend passes codegen runtime algorithms backends/host
                     backends/reference backends/gpu backends/mpi)
target_sources(cellwise_objects PRIVATE interop/cuda.cpp)
include(runtime/runtime.cmake)

# Each back end that is built adds its macro.
set(backends)

if(CELLWISE_CPU)
  include(backends/cpu/cpu.cmake)
endif()

if(CELLWISE_CUDA)
  list(APPEND backends CELLWISE_HAS_CUDA)
  cellwise_add_folders(cellwise_objects backends/cuda)
endif()

if(CELLWISE_GLES)
  include(backends/gles/gles.cmake)
endif()

if(CELLWISE_WEBGPU)
  include(backends/webgpu/webgpu.cmake)
endif()

# Only these files differ, so that switching a back end compiles little else.
set_source_files_properties(runtime/device_table.cpp runtime/listing.cpp interop/cuda.cpp PROPERTIES
                            COMPILE_DEFINITIONS "${backends}" SKIP_UNITY_BUILD_INCLUSION ON)

cellwise_add_library(cellwise)
add_library(cellwise::cellwise ALIAS cellwise)
target_sources(cellwise PRIVATE $<TARGET_OBJECTS:cellwise_system>)
target_sources(cellwise_whole PRIVATE $<TARGET_OBJECTS:cellwise_system>)
target_compile_definitions(cellwise_whole INTERFACE ${backends})

# Whatever holds the webgpu back end finds our copy of wgpu-native by its run path.
if(TARGET wgpu_native AND system_origin)
  if(BUILD_SHARED_LIBS)
    set_target_properties(cellwise PROPERTIES BUILD_RPATH ${system_origin}/cellwise
                                              INSTALL_RPATH ${system_origin}/cellwise)
  else()
    target_link_options(
      cellwise INTERFACE $<BUILD_INTERFACE:LINKER:-rpath,${PROJECT_BINARY_DIR}/lib/cellwise>
      $<INSTALL_INTERFACE:LINKER:-rpath,$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/cellwise>)
  endif()
endif()
