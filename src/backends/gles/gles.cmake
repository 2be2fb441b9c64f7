# libepoxy loads the system's EGL and OpenGL ES libraries when they are first called.
find_package(PkgConfig REQUIRED)
pkg_check_modules(epoxy REQUIRED IMPORTED_TARGET GLOBAL epoxy)
target_link_libraries(cellwise PRIVATE PkgConfig::epoxy)
target_compile_definitions(cellwise PRIVATE CELLWISE_HAS_GLES)
cellwise_add_folders(cellwise backends/gles)
target_sources(cellwise PRIVATE interop/arrays.cpp interop/gl.cpp)
