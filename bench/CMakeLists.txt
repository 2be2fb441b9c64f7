find_package(PkgConfig REQUIRED)
pkg_check_modules(OpenBLAS REQUIRED IMPORTED_TARGET openblas)

add_library(bench_checks STATIC)
cellwise_add_sources(bench_checks case.cpp check.cpp formulas.cpp inputs.cpp supervise.cpp)
cellwise_add_folders(bench_checks formulas)
cellwise_configure(bench_checks)
target_include_directories(bench_checks PUBLIC .)
target_link_libraries(bench_checks PUBLIC tools_support)

add_executable(cellwise-bench)
cellwise_add_sources(cellwise-bench chart.cpp lambdas.cpp main.cpp measure.cpp peers.cpp report.cpp)
cellwise_configure(cellwise-bench)
target_link_libraries(cellwise-bench PRIVATE bench_checks cellwise_whole CLI11::CLI11)

add_library(host_peer STATIC peers/host_peer.cpp)
cellwise_configure(host_peer)
target_include_directories(host_peer PUBLIC .)
target_link_libraries(host_peer PRIVATE tools_support)

# The loops are GCC's work whatever compiles the rest, so that ratios can be compared.
find_program(CELLWISE_PEER_COMPILER g++ REQUIRED)
set(peer_flags -O3 -march=native -ffast-math -fopenmp)
string(JOIN " " peer_description g++ ${peer_flags})
add_custom_command(
  OUTPUT loops.o
  COMMAND ${CELLWISE_PEER_COMPILER} -std=c++20 -fPIE -Wall -Wextra ${peer_flags}
          "-DPEER_COMPILER=\"${peer_description}\"" -I${CMAKE_CURRENT_SOURCE_DIR}
          -c ${CMAKE_CURRENT_SOURCE_DIR}/peers/loops.cpp -o loops.o
  DEPENDS peers/loops.cpp peers/host_peer.hpp
  VERBATIM)
# For the linter, which reads loops.cpp with the flags of the files beside it.
target_compile_definitions(host_peer PUBLIC PEER_COMPILER="${peer_description}")
add_executable(cellwise-peer-loops loops.o)
target_link_libraries(cellwise-peer-loops PRIVATE host_peer gomp)

add_custom_command(
  OUTPUT solvers.o
  COMMAND ${CELLWISE_PEER_COMPILER} -std=c++20 -fPIE -Wall -Wextra -O3 -march=native -fopenmp
          -c ${CMAKE_CURRENT_SOURCE_DIR}/peers/solvers.cpp -o solvers.o
  DEPENDS peers/solvers.cpp
  VERBATIM)
add_executable(cellwise-peer-solvers solvers.o)
set_property(TARGET cellwise-peer-solvers PROPERTY LINKER_LANGUAGE CXX)
target_link_libraries(cellwise-peer-solvers PRIVATE gomp)

add_executable(cellwise-peer-openblas peers/openblas.cpp)
cellwise_configure(cellwise-peer-openblas)
target_link_libraries(cellwise-peer-openblas PRIVATE host_peer PkgConfig::OpenBLAS)

# This one compiles its loops as it runs, and so needs OpenMP's library only through them.
add_executable(cellwise-peer-plain peers/plain.cpp)
cellwise_configure(cellwise-peer-plain)
target_link_libraries(cellwise-peer-plain PRIVATE host_peer tools_support ${CMAKE_DL_LIBS})

add_dependencies(cellwise-bench cellwise-peer-loops cellwise-peer-openblas cellwise-peer-plain)

foreach(name group large overheads packing scaling)
  add_executable(cellwise-${name} ${name}.cpp)
  cellwise_configure(cellwise-${name})
  target_link_libraries(cellwise-${name} PRIVATE cellwise_whole tools_support)
endforeach()

add_library(standard_peer OBJECT peers/standard.cpp)
cellwise_configure(standard_peer)
# Clang warns about the inside of libstdc++ 12's stable_sort.
target_compile_options(standard_peer PRIVATE -O3 -march=native -Wno-deprecated-declarations)
add_executable(cellwise-algorithms algorithms.cpp)
cellwise_configure(cellwise-algorithms)
target_link_libraries(cellwise-algorithms PRIVATE cellwise_whole standard_peer tools_support)
