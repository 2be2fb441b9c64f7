find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)

add_library(cellwise_io)
add_library(cellwise::io ALIAS cellwise_io)
cellwise_configure(cellwise_io)
cellwise_add_folders(cellwise_io .)
target_include_directories(cellwise_io PRIVATE ..)
target_link_libraries(cellwise_io PUBLIC cellwise PRIVATE fmt::fmt JPEG::JPEG PNG::PNG)
