# Each example checks its own result, so each is a test too.
foreach(example demo heat orbits routes)
  add_executable(${example} ${example}.cpp)
  cellwise_configure(${example})
  target_link_libraries(${example} PRIVATE cellwise::io)
endforeach()

add_test(NAME example-demo COMMAND demo ${CMAKE_CURRENT_SOURCE_DIR}/spheres.jpg demo.png)
add_test(NAME example-heat COMMAND heat heat.png)
add_test(NAME example-orbits COMMAND orbits)
add_test(NAME example-routes COMMAND routes)

find_package(glfw3 QUIET)
if(CELLWISE_GLES AND glfw3_FOUND)
  add_executable(window window.cpp)
  cellwise_configure(window)
  target_link_libraries(window PRIVATE cellwise::cellwise glfw PkgConfig::epoxy)
  add_test(NAME example-window COMMAND xvfb-run --auto-servernum $<TARGET_FILE:window> 3)
endif()
