find_package(Boost REQUIRED CONFIG COMPONENTS unit_test_framework)

# Tests spend their time in the library, so they are compiled for a quick build.
add_library(gmrf_testing STATIC main.cpp)
target_include_directories(gmrf_testing PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(gmrf_testing PUBLIC gmrf gmrf_internals Boost::unit_test_framework hwy::hwy)
target_compile_options(gmrf_testing PUBLIC -O1)
# GCC takes the files of a unity build for headers, and would warn of their local fixtures.
target_compile_options(gmrf_testing PUBLIC $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
# Boost.Test uses __COUNTER__.
target_compile_options(gmrf_testing PUBLIC $<$<CXX_COMPILER_ID:Clang>:-Wno-c2y-extensions>)
# The findings that matter are in the library, and the tests' dense algebra is slow to instrument.
if(GMRF_SANITIZE)
  target_compile_definitions(gmrf_testing PUBLIC EIGEN_NO_DEBUG)
endif()
if(GMRF_SANITIZE STREQUAL "address")
  target_compile_options(gmrf_testing PUBLIC -fno-sanitize=all)
endif()
set_source_files_properties(common/files.cpp PROPERTIES COMPILE_DEFINITIONS
  GMRF_SHARED_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
gmrf_add_folders(gmrf_testing common)

add_custom_target(test_programs)

# One program for the tests of each folder of src/.
function(gmrf_test room)
  add_executable(test_${room})
  gmrf_add_folders(test_${room} ${room})
  target_link_libraries(test_${room} PRIVATE gmrf_testing ${ARGN})
  set_target_properties(test_${room} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${room} COMMAND test_${room} --report_level=short)
  add_dependencies(test_programs test_${room})
endfunction()

find_package(hwy REQUIRED)

if(NOT DEFINED ENV{GMRF_SHARED_DATA} AND NOT EXISTS ${PROJECT_SOURCE_DIR}/../shared/data)
  message(NOTICE "Tests on real data will be skipped: there is no ../shared/data.")
endif()

add_test(NAME layout COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/layout/check.cmake)
gmrf_test(support)
gmrf_test(sparse)
gmrf_test(solver)
gmrf_test(field)
target_compile_definitions(test_field PRIVATE GMRF_RELEASED_FILES="${CMAKE_CURRENT_SOURCE_DIR}/released")
gmrf_test(likelihoods gmrf_spatial)
gmrf_test(inference gmrf_spatial)
gmrf_test(formula gmrf_spatial)
gmrf_test(bindings)

find_package(TIFF REQUIRED)
find_package(ZLIB REQUIRED)
gmrf_test(io gmrf_io TIFF::TIFF ZLIB::ZLIB)
gmrf_test(imaging gmrf_io)
target_compile_definitions(test_imaging PRIVATE
  GMRF_EXAMPLE_PHOTOGRAPH="${PROJECT_SOURCE_DIR}/examples/data/chelsea.png")
find_package(nlohmann_json REQUIRED)
gmrf_test(cli gmrf_io nlohmann_json::nlohmann_json TIFF::TIFF)
target_compile_definitions(test_cli PRIVATE GMRF_PROGRAM_FOLDER="$<TARGET_FILE_DIR:gmrf_cli>")
add_dependencies(test_cli gmrf_cli)
if(TARGET gmrf_mpi)
  add_subdirectory(distributed)
endif()
if(GMRF_BUILD_EXAMPLES)
  gmrf_test(examples pose_graph_files)
endif()
gmrf_test(geometry gmrf_io)
gmrf_test(recipes gmrf_io)
gmrf_test(models gmrf_spatial)
add_subdirectory(fuzz)
