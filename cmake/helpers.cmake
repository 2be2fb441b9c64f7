# The language level and warnings of every target in this project.
function(cellwise_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # Designated initialisers leave fields at their defaults on purpose.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wno-missing-field-initializers
                                           $<$<BOOL:${CELLWISE_WERROR}>:-Werror>)
endfunction()

# Adds every .cpp file under the given folders to a target.
function(cellwise_add_folders target)
  foreach(folder IN LISTS ARGN)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp)
    target_sources(${target} PRIVATE ${sources})
  endforeach()
endfunction()
