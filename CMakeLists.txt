cmake_minimum_required(VERSION 3.25)
project(cellwise VERSION 0.1.0 LANGUAGES CXX)

option(CELLWISE_CPU "Build the cpu device (needs LLVM 19's headers and oneTBB)" ON)
option(CELLWISE_GLES "Build the OpenGL ES devices (needs libepoxy)" ON)
option(CELLWISE_IO "Build cellwise::io (needs libpng and libjpeg-turbo)" ON)
option(CELLWISE_EXAMPLES "Build the examples (needs CELLWISE_IO)" ${PROJECT_IS_TOP_LEVEL})
option(CELLWISE_TOOLS "Build the command and the benchmark (needs CELLWISE_IO)" ${PROJECT_IS_TOP_LEVEL})
option(CELLWISE_WEBGPU "Build the webgpu device (if wgpu-native 27's headers are found)" ON)
option(CELLWISE_NODE "Build the Node addon (needs CELLWISE_IO, and npm ci in bindings/node)" OFF)
option(CELLWISE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(CELLWISE_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
include(cmake/helpers.cmake)

find_package(fmt REQUIRED)
add_subdirectory(src)

if(CELLWISE_IO)
  add_subdirectory(src/io)
endif()

if(CELLWISE_TESTS)
  enable_testing()
endif()

if(CELLWISE_EXAMPLES)
  add_subdirectory(examples)
endif()

if(CELLWISE_NODE)
  add_subdirectory(bindings/node)
endif()

if(CELLWISE_TOOLS)
  find_package(CLI11 REQUIRED)
  find_package(nlohmann_json REQUIRED)
  add_subdirectory(tools)
  add_subdirectory(bench)
endif()

if(CELLWISE_TESTS)
  add_subdirectory(tests)
endif()
