add_custom_target(examples)

function(gmrf_example name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(examples ${name})
endfunction()

gmrf_example(partitioned_gaussian gmrf::gmrf)
gmrf_example(large_lattice gmrf::gmrf)
gmrf_example(disease_mapping gmrf_io)
# This one borrows the program's PNG code, which is not part of the library.
gmrf_example(inpaint_photograph gmrf_io)

enable_language(C)
add_executable(laplace_step laplace_step.c)
target_link_libraries(laplace_step PRIVATE gmrf::gmrf m)
set_target_properties(laplace_step PROPERTIES
  C_STANDARD 99 C_EXTENSIONS OFF RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
if(GMRF_SANITIZE)
  # The library needs the C++ part of the sanitizers' runtime.
  set_target_properties(laplace_step PROPERTIES LINKER_LANGUAGE CXX)
endif()
add_dependencies(examples laplace_step)
add_subdirectory(pose_graph)
gmrf_example(kriging gmrf_io)
gmrf_example(space_time gmrf_io)
