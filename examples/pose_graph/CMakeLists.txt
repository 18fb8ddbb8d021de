add_library(pose_graph_files STATIC g2o.cpp plot.cpp)
target_include_directories(pose_graph_files PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(pose_graph_files PUBLIC gmrf_headers)

find_package(CLI11 REQUIRED)
add_executable(pose_graph main.cpp)
target_link_libraries(pose_graph PRIVATE pose_graph_files gmrf::gmrf CLI11::CLI11)
set_target_properties(pose_graph PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(examples pose_graph)
