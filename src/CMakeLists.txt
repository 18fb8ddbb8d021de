find_package(Eigen3 REQUIRED NO_MODULE)
find_package(CHOLMOD REQUIRED)
find_package(TBB REQUIRED)
find_package(hwy REQUIRED)

set(public ${PROJECT_SOURCE_DIR}/include)

# Adds the sources and the public headers of the named rooms to a library.
function(gmrf_add_rooms name)
  gmrf_add_folders(${name} ${ARGN})
  list(TRANSFORM ARGN REPLACE "^bindings/" "" OUTPUT_VARIABLE patterns)
  list(TRANSFORM patterns REPLACE ".+" "${public}/gmrf/\\0/*.h*")
  file(GLOB headers CONFIGURE_DEPENDS ${patterns})
  target_sources(${name} PUBLIC FILE_SET HEADERS BASE_DIRS ${public} FILES ${headers})
endfunction()

# A library for users, of the named rooms. It is shared, so that its Eigen code is never merged with
# a caller's that was compiled for another instruction set.
function(gmrf_library name)
  add_library(${name} SHARED)
  gmrf_add_rooms(${name} ${ARGN})
  target_link_libraries(${name} PUBLIC gmrf_headers PRIVATE $<BUILD_LOCAL_INTERFACE:gmrf_internals>)
  # The library calls its own functions directly, and its square roots need not set errno.
  target_compile_options(${name} PRIVATE -fno-semantic-interposition -fno-math-errno)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports},-Bsymbolic-functions)
  # Before version 1, each minor version has its own ABI.
  set_target_properties(${name} PROPERTIES
    LINK_DEPENDS ${exports}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

add_library(gmrf_headers INTERFACE)
target_include_directories(gmrf_headers INTERFACE $<BUILD_INTERFACE:${public}>)
target_compile_features(gmrf_headers INTERFACE cxx_std_20)
target_link_libraries(gmrf_headers INTERFACE Eigen3::Eigen)

# The headers of src/, for the project's own libraries, programs and tests.
add_library(gmrf_internals INTERFACE)
target_include_directories(gmrf_internals INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
# std::format needs conversions that an older libgcc_s lacks. With their own copies from libgcc, the
# binaries can be linked by the system's C and Fortran compilers, and go into a wheel.
target_link_libraries(gmrf_internals INTERFACE gmrf_headers gcc)

gmrf_library(gmrf support sparse solver)
gmrf_add_rooms(gmrf field imaging bindings/c)
add_library(gmrf::gmrf ALIAS gmrf)
target_sources(gmrf PUBLIC FILE_SET HEADERS FILES ${public}/gmrf/gmrf.hpp)
target_link_libraries(gmrf PRIVATE SuiteSparse::CHOLMOD TBB::tbb hwy::hwy)
# a·b + c may be one instruction.
target_compile_options(gmrf PRIVATE -ffp-contract=fast)
# Highway compiles these once for each instruction set, by having them include themselves.
set_source_files_properties(solver/dense/factor_front.cpp solver/dense/invert_front.cpp
  solver/dense/products.cpp solver/dense/solve_front.cpp imaging/patch_rows.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(bindings/c/version.cpp PROPERTIES
  COMPILE_DEFINITIONS GMRF_VERSION="${PROJECT_VERSION}")
if(GMRF_SANITIZE STREQUAL "thread")
  # ThreadSanitizer reports falsely inside oneTBB; this file tells it what is ordered.
  set_source_files_properties(support/threads.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
endif()

if(GMRF_BUILD_BENCHMARKS)
  # The core again, for the benchmark that brings its own scheduler.
  get_target_property(core_sources gmrf SOURCES)
  list(REMOVE_ITEM core_sources support/climb.cpp support/threads.cpp)
  add_library(gmrf_unscheduled STATIC EXCLUDE_FROM_ALL ${core_sources})
  target_link_libraries(gmrf_unscheduled PRIVATE gmrf_internals SuiteSparse::CHOLMOD hwy::hwy)
  target_compile_options(gmrf_unscheduled PRIVATE $<TARGET_PROPERTY:gmrf,COMPILE_OPTIONS>)
  set_target_properties(gmrf_unscheduled PROPERTIES UNITY_BUILD_MODE GROUP EXPORT_COMPILE_COMMANDS OFF)
endif()

if(GMRF_BUILD_SPATIAL)
  find_package(Boost REQUIRED CONFIG)
  find_package(NLopt REQUIRED)
  gmrf_library(gmrf_spatial geometry models likelihoods inference formula recipes)
  add_library(gmrf::spatial ALIAS gmrf_spatial)
  target_sources(gmrf_spatial PUBLIC FILE_SET HEADERS FILES ${public}/gmrf/spatial.hpp)
  target_link_libraries(gmrf_spatial PUBLIC gmrf PRIVATE Boost::headers NLopt::nlopt)
endif()
if(GMRF_BUILD_DISTRIBUTED AND PETSc_FOUND)
  gmrf_library(gmrf_distributed distributed)
  add_library(gmrf::distributed ALIAS gmrf_distributed)
  target_link_libraries(gmrf_distributed PUBLIC gmrf PETSc::PETSc)
endif()

if(GMRF_BUILD_CLI OR GMRF_BUILD_EXAMPLES OR GMRF_BUILD_TESTS)
  add_subdirectory(io)
endif()
if(GMRF_BUILD_CLI OR GMRF_BUILD_TESTS)
  add_subdirectory(cli)
endif()
if(GMRF_BUILD_PYTHON)
  add_subdirectory(bindings/python)
endif()
