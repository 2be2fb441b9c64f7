find_package(GTest REQUIRED)

# Optimising the tests would take longer than running them.
add_compile_options(-O0)

# The system's Python is the one with NumPy.
find_program(CELLWISE_SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/README.md
     ${PROJECT_SOURCE_DIR}/bindings/node/README.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
execute_process(COMMAND ${CELLWISE_SYSTEM_PYTHON} ${PROJECT_SOURCE_DIR}/cmake/extract_manual.py
                        ${PROJECT_BINARY_DIR}/manual COMMAND_ERROR_IS_FATAL ANY)

add_library(test_support STATIC)
cellwise_add_folders(test_support support)
cellwise_configure(test_support)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src ${PROJECT_BINARY_DIR})
target_link_libraries(test_support PUBLIC cellwise_io_whole tools_support GTest::gmock)
if(CELLWISE_NODE)
  cellwise_add_sources(test_support wasm/device.cpp)
  target_compile_definitions(test_support PRIVATE
                             CELLWISE_WASM_SERVER="${CMAKE_CURRENT_SOURCE_DIR}/wasm/server.mjs")
endif()

# One program for each folder of tests. They may look inside the library.
function(cellwise_add_tests folder)
  set(target ${folder}_tests)
  add_executable(${target})
  cellwise_configure(${target})
  cellwise_add_folders(${target} ${folder})
  target_link_libraries(${target} PRIVATE test_support ${ARGN})
  # The linker keeps the first copy of an inline function, so the optimised ones must come first.
  target_link_options(${target} PRIVATE $<TARGET_OBJECTS:cellwise_objects>)
  add_test(NAME ${folder} COMMAND ${target} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

cellwise_add_tests(system)
cellwise_add_tests(ir)
cellwise_add_tests(frontend)
cellwise_add_tests(passes)

find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
cellwise_add_tests(io JPEG::JPEG PNG::PNG ZLIB::ZLIB PkgConfig::libzip)

cellwise_add_tests(command)
add_dependencies(command_tests command cellwise-opt)
target_compile_definitions(command_tests PRIVATE CELLWISE_COMMAND="$<TARGET_FILE:command>"
                           CELLWISE_OPT="$<TARGET_FILE:cellwise-opt>")

if(CELLWISE_BENCHMARKS)
  cellwise_add_tests(bench bench_checks)
  if(CELLWISE_CPU)
    add_test(NAME bench-results COMMAND cellwise-bench all --device cpu --variants --small --no-timing
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    add_test(NAME bench-peers
             COMMAND cellwise-bench matvec sparse separable-blur --device cpu --small --quick
                     --peers loops,OpenBLAS
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endif()

cellwise_add_tests(faults)
cellwise_add_tests(limits)
cellwise_add_tests(manual)
cellwise_add_tests(threads)
cellwise_add_tests(runtime)
cellwise_add_tests(trace)
cellwise_add_tests(gradient)
cellwise_add_tests(algorithms)
# They sort millions of numbers. Clang warns about the inside of libstdc++ 12's stable_sort.
target_compile_options(algorithms_tests PRIVATE -O1 -Wno-deprecated-declarations)

cellwise_add_tests(js)
cellwise_add_tests(language)
cellwise_add_tests(drivers)

if(CELLWISE_GLES)
  cellwise_add_tests(gl PkgConfig::epoxy)
  cellwise_add_tests(fragment)

  # Held to an older version, Mesa refuses whatever that lacks.
  foreach(version 20 30)
    string(REPLACE "0" ".0" dotted ${version})
    add_test(NAME only-es${version} COMMAND runtime_tests --gtest_filter=Arrays.*:*.AFault*)
    set_tests_properties(only-es${version} PROPERTIES ENVIRONMENT
      "MESA_GLES_VERSION_OVERRIDE=${dotted};CELLWISE_TEST_DEVICES=gles${version}")
  endforeach()
  add_test(NAME only-es20-fragment COMMAND fragment_tests --gtest_filter=Gles20*:*/gles20)
  set_tests_properties(only-es20-fragment PROPERTIES ENVIRONMENT MESA_GLES_VERSION_OVERRIDE=2.0)
  add_test(NAME no-buffer-storage COMMAND gl_tests --gtest_filter=Gl.AMappedBuffer*)
  set_tests_properties(no-buffer-storage PROPERTIES ENVIRONMENT
    "MESA_EXTENSION_OVERRIDE=-GL_EXT_buffer_storage -GL_ARB_buffer_storage")
endif()

find_program(CELLWISE_PTXAS ptxas HINTS ${PROJECT_SOURCE_DIR}/.deps/ptxas/bin)
if(CELLWISE_CUDA AND CELLWISE_PTXAS)
  add_library(old_cuda_driver MODULE mocks/old_cuda_driver.cpp)
  cellwise_configure(old_cuda_driver)
  cellwise_add_tests(cuda)
  add_dependencies(cuda_tests old_cuda_driver)
  target_compile_definitions(cuda_tests PRIVATE CELLWISE_PTXAS="${CELLWISE_PTXAS}"
                             CELLWISE_OLD_DRIVER="$<TARGET_FILE:old_cuda_driver>")
endif()

if(TARGET wgpu_native)
  cellwise_add_tests(webgpu wgpu_native)
endif()
cellwise_add_tests(math)
cellwise_add_tests(random)

cellwise_add_tests(group)
# Runs a folder's tests on a group. Any further arguments start its processes.
function(cellwise_test_on_group name folder device)
  string(REGEX REPLACE "[:+]" "_" label ${device})
  add_test(NAME ${name}-${folder} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND ${ARGN} $<TARGET_FILE:${folder}_tests> --gtest_filter=*${label}*-*ALongLoop* --gtest_brief=1)
  set_tests_properties(${name}-${folder} PROPERTIES TIMEOUT 600
                       ENVIRONMENT "CELLWISE_TEST_DEVICES=${device};CELLWISE_RANDOM_COUNT=12")
  if(ARGN AND NOT name STREQUAL mpi1)
    set_property(TEST ${name}-${folder} PROPERTY PROCESSORS 2)
  endif()
endfunction()

find_program(CELLWISE_OPEN_MPIRUN mpirun.openmpi)
find_program(CELLWISE_MPICH_MPIRUN mpirun.mpich)
foreach(folder group language algorithms random)
  if(CELLWISE_CPU AND TARGET wgpu_native)
    cellwise_test_on_group(pair ${folder} webgpu+cpu)
  endif()
  foreach(count RANGE 1 4)
    if(CELLWISE_CPU AND CELLWISE_OPEN_MPIRUN)
      cellwise_test_on_group(mpi${count} ${folder} mpi:cpu
                             ${CELLWISE_OPEN_MPIRUN} --allow-run-as-root --oversubscribe -n ${count})
    endif()
  endforeach()
endforeach()
if(CELLWISE_CPU AND CELLWISE_MPICH_MPIRUN)
  cellwise_test_on_group(mpich group mpi:cpu ${CELLWISE_MPICH_MPIRUN} -n 2)
endif()

if(CELLWISE_NODE)
  # Pipelines are left out, since JavaScript has its own and the driver has no pool.
  foreach(folder language math algorithms random trace)
    add_test(NAME wasm-${folder} COMMAND ${folder}_tests --gtest_filter=*wasm*-Pipelines.*:Fusion*
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_property(TEST wasm-${folder} PROPERTY ENVIRONMENT CELLWISE_TEST_DEVICES=wasm)
  endforeach()
  set_property(TEST wasm-random PROPERTY ENVIRONMENT CELLWISE_TEST_DEVICES=wasm,wasm:dealt)
endif()

if(CELLWISE_NODE AND CELLWISE_BENCHMARKS AND BUILD_SHARED_LIBS)
  add_test(NAME project COMMAND ${CELLWISE_SYSTEM_PYTHON} -B -m unittest
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/project)
  set_property(TEST project PROPERTY ENVIRONMENT CELLWISE_BUILD=${PROJECT_BINARY_DIR})
endif()

foreach(name js ir npy cwk image)
  # Without libFuzzer they are only compiled, which also shows the linter how to read them.
  if(CELLWISE_FUZZERS)
    add_executable(fuzz_${name} fuzz/${name}.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT fuzz/${name}.cpp)
  endif()
  cellwise_configure(fuzz_${name})
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(fuzz_${name} PRIVATE cellwise_io_whole ZLIB::ZLIB)
endforeach()
