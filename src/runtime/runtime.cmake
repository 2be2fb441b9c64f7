find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
find_package(Threads REQUIRED)
target_include_directories(cellwise SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(cellwise PRIVATE ${XXHASH_LIBRARY} Threads::Threads)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS *.cpp *.hpp)
set(identity ${CMAKE_CURRENT_BINARY_DIR}/build_identity.cpp)
add_custom_command(
  OUTPUT ${identity}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${identity} -DVERSION=${PROJECT_VERSION}
          "-DSOURCES=${library_sources}" -P ${PROJECT_SOURCE_DIR}/cmake/build_identity.cmake
  DEPENDS ${library_sources}
  VERBATIM)
target_sources(cellwise PRIVATE ${identity})
