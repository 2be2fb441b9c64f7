# The compiler as WebAssembly. scripts/web builds this with Emscripten.
cmake_minimum_required(VERSION 3.25)
project(cellwise_web LANGUAGES CXX)

cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH root)
include(${root}/cmake/helpers.cmake)
set(addon ${root}/bindings/node/addon)
set(emnapi ${CMAKE_CURRENT_SOURCE_DIR}/node_modules/emnapi)

# Only fmt may be seen of the host's headers.
find_path(FMT_INCLUDE_DIR fmt/core.h REQUIRED NO_CMAKE_FIND_ROOT_PATH PATHS /usr/include)
file(COPY ${FMT_INCLUDE_DIR}/fmt DESTINATION ${PROJECT_BINARY_DIR}/include)

add_executable(compiler)
cellwise_configure(compiler)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS compiler/*.cpp ${root}/src/*.cpp)
list(FILTER sources EXCLUDE REGEX
     "src/(backends/.+|codegen/llvm|codegen/ptx|frontend/trace|interop|io|runtime/group|system)/")
list(FILTER sources EXCLUDE REGEX "(cache_slot|disk_cache|device_table|pixels|traced_kernel).cpp")
cellwise_add_sources(compiler ${sources} ${addon}/algorithms.cpp ${addon}/calls.cpp
                     ${addon}/gradients.cpp ${addon}/values.cpp)
target_include_directories(compiler PRIVATE ${root}/include ${root}/src ${addon})
target_include_directories(compiler SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/include
                           ${emnapi}/include/node ${root}/bindings/node/node_modules/node-addon-api)
target_compile_definitions(
  compiler PRIVATE CELLWISE_IN_PAGE NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS NODE_ADDON_API_CPP_EXCEPTIONS_ALL
                   "NAPI_EXTERN=__attribute__((__import_module__(\"env\")))"
                   FMT_HEADER_ONLY FMT_CONSTEVAL= "FMT_STATIC_THOUSANDS_SEPARATOR=','")
# Before version 20, libc++ counts std::stop_token as experimental.
target_compile_options(compiler PRIVATE -Oz -flto -fwasm-exceptions -fexperimental-library)
set_source_files_properties(compiler/no_system.cpp PROPERTIES COMPILE_OPTIONS
                            -Wno-unused-private-field)

# At any higher level, conda-forge's Emscripten passes its wasm-opt options that it lacks.
target_link_options(
  compiler PRIVATE -O1 -fwasm-exceptions --no-entry --profiling-funcs LINKER:--lto-O2
  --js-library=${emnapi}/dist/library_napi.js
  -sEXPORTED_FUNCTIONS=_malloc,_free,_napi_register_wasm_v1,_node_api_module_get_api_version_v1
  -sEXPORTED_RUNTIME_METHODS=emnapiInit -sINCOMING_MODULE_JS_API=wasmBinary
  -sMODULARIZE -sWASM_ASYNC_COMPILATION=0 -sENVIRONMENT=web,worker -sFILESYSTEM=0
  -sDYNAMIC_EXECUTION=0 -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=8MB -sGLOBAL_BASE=1024 -sASSERTIONS=0)
target_link_libraries(compiler PRIVATE ${emnapi}/lib/wasm32-emscripten/libemnapi-basic.a)
set_target_properties(compiler PROPERTIES SUFFIX .js)

# In the order of their names, a template's instances lie side by side, and so compress well.
# GLOBAL_BASE leaves the first kilobyte unused, which lets constants move into the offsets of loads.
find_program(WASM_OPT wasm-opt REQUIRED NO_CMAKE_FIND_ROOT_PATH)
set(shrink ${WASM_OPT} compiler.wasm -o compiler.wasm --enable-exception-handling --enable-bulk-memory
           --enable-nontrapping-float-to-int --low-memory-unused --zero-filled-memory -Oz)
# A second run over the written file finds another kilobyte.
add_custom_command(
  TARGET compiler POST_BUILD
  COMMAND ${shrink} -Oz --reorder-functions-by-name --strip-debug
  COMMAND ${shrink})
