add_library(cellwise_objects OBJECT)
cellwise_configure(cellwise_objects)
target_include_directories(cellwise_objects PRIVATE ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(cellwise_objects PRIVATE fmt::fmt ${CMAKE_DL_LIBS})
# The interpreter and constant folding must round every operation.
target_compile_options(cellwise_objects PRIVATE -ffp-contract=off)

cellwise_add_folders(cellwise_objects ir frontend passes codegen runtime algorithms backends/host
                     backends/reference backends/gpu)
include(runtime/runtime.cmake)

# Each back end that is built adds its macro.
set(backends)

if(CELLWISE_CPU)
  include(backends/cpu/cpu.cmake)
endif()

if(CELLWISE_GLES)
  include(backends/gles/gles.cmake)
endif()

if(CELLWISE_WEBGPU)
  include(backends/webgpu/webgpu.cmake)
endif()

# Only these files differ, so that switching a back end compiles little else.
set_source_files_properties(runtime/device_table.cpp runtime/listing.cpp PROPERTIES
                            COMPILE_DEFINITIONS "${backends}" SKIP_UNITY_BUILD_INCLUSION ON)

cellwise_add_library(cellwise)
add_library(cellwise::cellwise ALIAS cellwise)
target_compile_definitions(cellwise_whole INTERFACE ${backends})

# Whatever holds the webgpu back end finds our copy of wgpu-native by its run path.
if(TARGET wgpu_native)
  if(BUILD_SHARED_LIBS)
    set_target_properties(cellwise PROPERTIES BUILD_RPATH $ORIGIN/cellwise
                                              INSTALL_RPATH $ORIGIN/cellwise)
  else()
    target_link_options(
      cellwise INTERFACE $<BUILD_INTERFACE:LINKER:-rpath,${PROJECT_BINARY_DIR}/lib/cellwise>
      $<INSTALL_INTERFACE:LINKER:-rpath,$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/cellwise>)
  endif()
endif()
