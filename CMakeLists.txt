cmake_minimum_required(VERSION 3.25)
project(cellwise VERSION 0.1.0 LANGUAGES CXX)

option(CELLWISE_CPU "Build the cpu device (needs LLVM 19's headers and oneTBB)" ON)
option(CELLWISE_GLES "Build the OpenGL ES devices (needs libepoxy)" ON)
option(CELLWISE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(CELLWISE_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
include(cmake/helpers.cmake)

add_subdirectory(src)

if(CELLWISE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
