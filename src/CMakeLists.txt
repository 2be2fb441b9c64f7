find_package(fmt REQUIRED)

add_library(cellwise)
add_library(cellwise::cellwise ALIAS cellwise)
cellwise_configure(cellwise)
target_include_directories(cellwise PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE .)
target_link_libraries(cellwise PRIVATE fmt::fmt ${CMAKE_DL_LIBS})
# The interpreter and constant folding must round every operation.
target_compile_options(cellwise PRIVATE -ffp-contract=off)

cellwise_add_folders(cellwise ir frontend passes codegen runtime algorithms backends/host
                     backends/reference backends/gpu)
include(runtime/runtime.cmake)

if(CELLWISE_CPU)
  include(backends/cpu/cpu.cmake)
endif()

if(CELLWISE_GLES)
  include(backends/gles/gles.cmake)
endif()

if(CELLWISE_WEBGPU)
  include(backends/webgpu/webgpu.cmake)
endif()
