find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
find_package(Threads REQUIRED)
target_link_libraries(cellwise_objects PRIVATE PkgConfig::xxhash Threads::Threads)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS *.cpp *.hpp)
set(identity ${CMAKE_CURRENT_BINARY_DIR}/build_identity.cpp)
add_custom_command(
  OUTPUT ${identity}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${identity} -DVERSION=${PROJECT_VERSION}
          "-DSOURCES=${library_sources}" -P ${PROJECT_SOURCE_DIR}/cmake/build_identity.cmake
  DEPENDS ${library_sources}
  VERBATIM)
target_sources(cellwise_objects PRIVATE ${identity})
