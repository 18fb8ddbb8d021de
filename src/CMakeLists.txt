find_package(Eigen3 REQUIRED NO_MODULE)
find_package(CHOLMOD REQUIRED)
find_package(TBB REQUIRED)
find_package(hwy REQUIRED)

# The sources of the named folders, which are relative to the calling CMakeLists.txt.
function(gmrf_sources result)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# A library for users, of the given objects. Before version 1, each minor version has its own ABI.
function(gmrf_shared_library name)
  add_library(${name} SHARED ${ARGN})
  target_link_libraries(${name} PUBLIC gmrf_headers)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports})
  set_target_properties(${name} PROPERTIES
    LINK_DEPENDS ${exports}
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

add_library(gmrf_headers INTERFACE)
target_include_directories(gmrf_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(gmrf_headers INTERFACE cxx_std_20)
target_link_libraries(gmrf_headers INTERFACE Eigen3::Eigen)

# The library with its internals visible, for the project's own programs and tests.
gmrf_sources(core_sources support sparse dense suitesparse analysis factor field workflows/inpaint c)
set_source_files_properties(c/version.cpp PROPERTIES
  COMPILE_DEFINITIONS GMRF_VERSION="${PROJECT_VERSION}")
add_library(gmrf_core STATIC ${core_sources})
target_include_directories(gmrf_core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(gmrf_core PUBLIC gmrf_headers PRIVATE SuiteSparse::CHOLMOD TBB::tbb hwy::hwy)
# Square roots need not set errno, and a·b + c may be one instruction.
target_compile_options(gmrf_core PRIVATE -fno-math-errno -ffp-contract=fast)
if(GMRF_SANITIZE STREQUAL "thread")
  # ThreadSanitizer reports falsely inside oneTBB; this file tells it what is ordered.
  set_source_files_properties(support/threads.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
endif()

# What users link. It is shared, with hidden internals, so that its Eigen code is never merged with
# a caller's that was compiled for another instruction set.
gmrf_shared_library(gmrf $<TARGET_OBJECTS:gmrf_core>)
add_library(gmrf::gmrf ALIAS gmrf)
target_link_libraries(gmrf PRIVATE SuiteSparse::CHOLMOD TBB::tbb hwy::hwy)

# Models, fitting and their workflows, which need more dependencies. As above, the static library
# shows its internals. The shared one holds the core as well, so users link it in place of gmrf.
if(GMRF_BUILD_SPATIAL)
  find_package(Boost REQUIRED CONFIG)
  find_package(NLopt REQUIRED)
  gmrf_sources(spatial_sources geometry models fit workflows/areal workflows/krige)
  add_library(gmrf_spatial_core STATIC ${spatial_sources})
  target_link_libraries(gmrf_spatial_core PUBLIC gmrf_core PRIVATE Boost::headers NLopt::nlopt)
  target_compile_options(gmrf_spatial_core PRIVATE -fno-math-errno)

  gmrf_shared_library(gmrf_spatial $<TARGET_OBJECTS:gmrf_spatial_core> $<TARGET_OBJECTS:gmrf_core>)
  add_library(gmrf::spatial ALIAS gmrf_spatial)
  target_link_libraries(gmrf_spatial PRIVATE gmrf_spatial_core)
endif()

if(GMRF_BUILD_CLI OR GMRF_BUILD_EXAMPLES OR GMRF_BUILD_TESTS)
  add_subdirectory(io)
endif()
if(GMRF_BUILD_DISTRIBUTED AND PETSc_FOUND)
  add_subdirectory(distributed)
endif()
if(GMRF_BUILD_CLI OR GMRF_BUILD_TESTS)
  add_subdirectory(cli)
endif()
if(GMRF_BUILD_PYTHON)
  add_subdirectory(python)
endif()
