# With GMRF_BUILD_FUZZERS, which tests/fuzz/run sets, each harness is a libFuzzer program.
# Otherwise it is a quick test.
add_library(fuzz_entry OBJECT fuzzer.cpp)
add_library(fuzz_replay OBJECT replay.cpp)
foreach(entry fuzz_entry fuzz_replay)
  target_link_libraries(${entry} PUBLIC gmrf_headers)
  target_compile_options(${entry} PUBLIC -O1)
endforeach()

function(gmrf_fuzzer parser)
  add_executable(fuzz_${parser} ${parser}.cpp)
  set_target_properties(fuzz_${parser} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  if(GMRF_BUILD_FUZZERS)
    target_link_libraries(fuzz_${parser} PRIVATE fuzz_entry ${ARGN} -fsanitize=fuzzer)
  else()
    target_link_libraries(fuzz_${parser} PRIVATE fuzz_replay ${ARGN})
    add_test(NAME fuzz_${parser} COMMAND fuzz_${parser})
  endif()
endfunction()

gmrf_fuzzer(field_bytes gmrf_core)
gmrf_fuzzer(graph gmrf_io)
gmrf_fuzzer(matrix_market gmrf_io)
gmrf_fuzzer(mesh gmrf_io)
gmrf_fuzzer(table gmrf_io)
if(GMRF_BUILD_EXAMPLES)
  gmrf_fuzzer(g2o pose_graph_files gmrf_core)
endif()

# Only the parsers guide the search. The rest is compiled as in any build with the sanitizers.
if(GMRF_BUILD_FUZZERS)
  target_compile_options(gmrf_io PRIVATE -fsanitize=fuzzer-no-link)
  target_compile_options(pose_graph_files PRIVATE -fsanitize=fuzzer-no-link)
  set(field_parser field/bytes.cpp field/constraints.cpp sparse/import.cpp)
  list(TRANSFORM field_parser PREPEND ${PROJECT_SOURCE_DIR}/src/)
  set_source_files_properties(${field_parser} TARGET_DIRECTORY gmrf_core
    PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
endif()
