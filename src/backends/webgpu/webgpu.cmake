# Only wgpu-native's headers are compiled against. Its library is loaded at first use.
find_path(WGPU_INCLUDE_DIR wgpu.h HINTS ${PROJECT_SOURCE_DIR}/.deps/wgpu/include PATH_SUFFIXES webgpu)
find_library(WGPU_LIBRARY wgpu_native HINTS ${PROJECT_SOURCE_DIR}/.deps/wgpu/lib)
if(NOT WGPU_INCLUDE_DIR OR NOT WGPU_LIBRARY)
  message(STATUS "wgpu-native was not found, so the webgpu device is left out")
  return()
endif()

# For programs that make a WebGPU device of their own.
add_library(wgpu_native SHARED IMPORTED GLOBAL)
set_target_properties(wgpu_native PROPERTIES IMPORTED_LOCATION ${WGPU_LIBRARY} IMPORTED_NO_SONAME ON
                                             INTERFACE_INCLUDE_DIRECTORIES ${WGPU_INCLUDE_DIR})

target_include_directories(cellwise SYSTEM PRIVATE ${WGPU_INCLUDE_DIR})
target_compile_definitions(cellwise PRIVATE CELLWISE_HAS_WEBGPU)
set_source_files_properties(backends/webgpu/library.cpp PROPERTIES
                            COMPILE_DEFINITIONS CELLWISE_BUILT_WITH_WGPU="${WGPU_LIBRARY}")
cellwise_add_folders(cellwise backends/webgpu)
target_sources(cellwise PRIVATE interop/arrays.cpp interop/webgpu.cpp)
