# Only LLVM's C headers are needed here: the library is loaded when the device is first opened.
find_program(CELLWISE_LLVM_CONFIG NAMES llvm-config-19 REQUIRED)

execute_process(COMMAND ${CELLWISE_LLVM_CONFIG} --includedir OUTPUT_VARIABLE llvm_includedir
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(TBB REQUIRED)

cellwise_add_folders(cellwise_objects backends/cpu)
target_include_directories(cellwise_objects SYSTEM PRIVATE ${llvm_includedir})
list(APPEND backends CELLWISE_HAS_CPU)
target_link_libraries(cellwise_objects PRIVATE TBB::tbb)
