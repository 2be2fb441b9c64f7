cmake_minimum_required(VERSION 3.25)
project(cellwise VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Runs the function for one output cell on any GPU or on the CPU")

include(CMakeDependentOption)
option(CELLWISE_CPU "Build the cpu device (needs LLVM 19's headers and oneTBB)" ON)
option(CELLWISE_CUDA "Build the cuda device (needs nothing)" ON)
option(CELLWISE_GLES "Build the OpenGL ES devices (needs libepoxy)" ${LINUX})
option(CELLWISE_WEBGPU "Build the webgpu device (if wgpu-native 27 is found)" ON)
option(CELLWISE_IO "Build cellwise::io (needs libpng, libjpeg-turbo and libzip)" ON)
cmake_dependent_option(CELLWISE_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL} CELLWISE_IO OFF)
cmake_dependent_option(CELLWISE_TOOLS "Build the command" ${PROJECT_IS_TOP_LEVEL} CELLWISE_IO OFF)
cmake_dependent_option(CELLWISE_BENCHMARKS "Build the benchmarks" OFF CELLWISE_TOOLS OFF)
cmake_dependent_option(CELLWISE_TESTS "Build the tests" OFF CELLWISE_TOOLS OFF)
cmake_dependent_option(CELLWISE_FUZZERS "Build the libFuzzer targets (needs Clang)" OFF
                       CELLWISE_TESTS OFF)
cmake_dependent_option(CELLWISE_NODE "Build the Node addon (needs npm ci in bindings/node)" OFF
                       CELLWISE_IO OFF)
cmake_dependent_option(CELLWISE_PYTHON "Build the Python module (needs nanobind)" OFF CELLWISE_IO OFF)
option(CELLWISE_INSTALL "Add rules for cmake --install and CPack" ${PROJECT_IS_TOP_LEVEL})
option(CELLWISE_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_SHARED_LIBS "Build shared libraries" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
endif()

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH ${PROJECT_BINARY_DIR}/lib/cellwise)
include(GNUInstallDirs)
include(cmake/helpers.cmake)
include(src/system/system.cmake)

if(SKBUILD AND LINUX)
  execute_process(COMMAND bash ${PROJECT_SOURCE_DIR}/scripts/prepare-pip COMMAND_ERROR_IS_FATAL ANY)
endif()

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
endif()

if(CELLWISE_PYTHON)
  add_subdirectory(bindings/python)
endif()

if(CELLWISE_BENCHMARKS)
  add_subdirectory(bench)
endif()

if(CELLWISE_TESTS)
  add_subdirectory(tests)
endif()

if(CELLWISE_INSTALL)
  include(cmake/install.cmake)
endif()
