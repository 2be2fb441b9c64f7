# libepoxy loads the system's EGL and OpenGL ES libraries when they are first called.
pkg_check_modules(epoxy REQUIRED IMPORTED_TARGET GLOBAL epoxy)
target_link_libraries(cellwise_objects PRIVATE PkgConfig::epoxy)
list(APPEND backends CELLWISE_HAS_GLES)
cellwise_add_folders(cellwise_objects backends/gles)
target_sources(cellwise_objects PRIVATE interop/arrays.cpp interop/gl.cpp)
