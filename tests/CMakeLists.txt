find_package(GTest REQUIRED)
find_package(fmt REQUIRED)

# One program for each folder of tests. They may look inside the library.
function(cellwise_add_tests folder)
  set(target ${folder}_tests)
  add_executable(${target})
  cellwise_configure(${target})
  cellwise_add_folders(${target} ${folder})
  target_include_directories(${target} PRIVATE . ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE cellwise fmt::fmt GTest::gmock GTest::gtest_main ${ARGN})
  add_test(NAME ${folder} COMMAND ${target} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

cellwise_add_tests(ir)
