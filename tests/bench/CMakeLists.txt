find_package(Boost REQUIRED CONFIG)

add_library(gmrf_cases STATIC cases.cpp graphs.cpp)
target_include_directories(gmrf_cases PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(gmrf_cases PUBLIC gmrf_headers PRIVATE Boost::headers)
target_compile_definitions(gmrf_cases PRIVATE GMRF_SHARED_DATA="${PROJECT_SOURCE_DIR}/../shared/data")

find_package(CLI11 REQUIRED)
add_library(gmrf_worker STATIC worker.cpp)
target_include_directories(gmrf_worker PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(gmrf_worker PUBLIC gmrf_headers PRIVATE CLI11::CLI11)

add_custom_target(benchmarks)
function(gmrf_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 "" "" "" "SOURCES;LIBRARIES")
  add_executable(bench_${name} ${_SOURCES})
  target_link_libraries(bench_${name} PRIVATE gmrf_worker ${_LIBRARIES})
  set_target_properties(bench_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(benchmarks bench_${name})
endfunction()

gmrf_benchmark(cases SOURCES write_cases.cpp LIBRARIES gmrf_cases)
gmrf_benchmark(cholesky SOURCES cholesky.cpp LIBRARIES gmrf_core)
gmrf_benchmark(field SOURCES field.cpp LIBRARIES gmrf_core)
gmrf_benchmark(span SOURCES span.cpp LIBRARIES gmrf_core)

# Each peer is a program of its own, since two versions of CHOLMOD cannot share a process.
set(GMRF_PEERS "" CACHE PATH "A conda environment with the benchmark's CHOLMOD and MKL")
gmrf_benchmark(eigen SOURCES peers/eigen.cpp)
gmrf_benchmark(cholmod SOURCES peers/cholmod.cpp LIBRARIES ${CMAKE_DL_LIBS})
if(GMRF_PEERS)
  target_include_directories(bench_cholmod SYSTEM PRIVATE ${GMRF_PEERS}/include/suitesparse)
  target_link_libraries(bench_cholmod PRIVATE ${GMRF_PEERS}/lib/libcholmod.so)
else()
  find_package(CHOLMOD REQUIRED)
  target_link_libraries(bench_cholmod PRIVATE SuiteSparse::CHOLMOD)
endif()

# Without MKL this peer is compiled but not linked.
add_library(gmrf_pardiso OBJECT peers/pardiso.cpp)
target_link_libraries(gmrf_pardiso PRIVATE gmrf_worker)
if(GMRF_PEERS AND EXISTS ${GMRF_PEERS}/lib/libmkl_rt.so)
  gmrf_benchmark(pardiso LIBRARIES gmrf_pardiso ${GMRF_PEERS}/lib/libmkl_rt.so)
endif()
