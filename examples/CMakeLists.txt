enable_language(C)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_subdirectory(pose_graph)
# The other examples spend their time in the library, so they are compiled for a quick build.
add_compile_options(-O1)

# `examples` builds them all. `run_examples` also builds the program, and runs them one by one.
add_custom_target(examples)
add_custom_target(run_examples COMMAND ${CMAKE_COMMAND} -E echo "The examples:" USES_TERMINAL VERBATIM)
add_dependencies(run_examples examples)
if(TARGET gmrf_cli)
  add_dependencies(run_examples gmrf_cli)
endif()

function(gmrf_example name title)
  cmake_parse_arguments(PARSE_ARGV 2 example "" "" "LINK;RUN")
  if(NOT TARGET ${name})
    file(GLOB source ${name}.c ${name}.cpp)
    add_executable(${name} ${source})
  endif()
  target_link_libraries(${name} PRIVATE ${example_LINK})
  add_dependencies(examples ${name})
  add_custom_command(TARGET run_examples POST_BUILD VERBATIM
    COMMAND ${CMAKE_COMMAND} -E echo "== ${title}"
    COMMAND ${name} ${example_RUN})
endfunction()

set(data ${CMAKE_CURRENT_SOURCE_DIR}/data)
set(results ${CMAKE_CURRENT_BINARY_DIR})
# Those that write pictures borrow the program's gmrf_io, which is not part of the library.
gmrf_example(partitioned_gaussian "The partitioned Gaussian" LINK gmrf::gmrf)
gmrf_example(disease_mapping "Disease mapping" LINK gmrf_io RUN ${results}/disease_mapping.png)
gmrf_example(large_lattice "A lattice of a million nodes" LINK gmrf::gmrf)
gmrf_example(inpaint_photograph "Inpainting a photograph"
  LINK gmrf_io RUN ${data}/chelsea.png ${results})
gmrf_example(laplace_step "A Laplace approximation, from C" LINK gmrf::gmrf m)
gmrf_example(pose_graph "A pose graph" RUN ${data}/figure_eight.g2o ${results}/figure_eight)
gmrf_example(kriging "Kriging" LINK gmrf_io RUN ${results}/kriging.png)
gmrf_example(space_time "A field in space and time" LINK gmrf_io RUN ${results}/space_time.png)

if(GMRF_SANITIZE)
  # The library needs the C++ part of the sanitizers' runtime.
  set_target_properties(laplace_step PROPERTIES LINKER_LANGUAGE CXX)
endif()
