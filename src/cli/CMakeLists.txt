find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# The programs spend their time in the libraries, so they are compiled for a quick build.
add_compile_options(-O1)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS *.cpp)
file(GLOB mpi_sources CONFIGURE_DEPENDS mpi/*.cpp)
list(REMOVE_ITEM cli_sources ${mpi_sources})
add_executable(gmrf_cli ${cli_sources})
set_target_properties(gmrf_cli PROPERTIES OUTPUT_NAME gmrf)
target_link_libraries(gmrf_cli PRIVATE
  gmrf_io CLI11::CLI11 nlohmann_json::nlohmann_json)
add_dependencies(gmrf_cli gmrf_gis)
target_compile_definitions(gmrf_cli PRIVATE GMRF_VERSION="${PROJECT_VERSION}")

# Inlined into its callers, the replacement of operator new would look like a mismatch.
set_source_files_properties(process.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(TARGET gmrf_distributed)
  add_executable(gmrf_mpi ${mpi_sources} monitor.cpp node_files.cpp)
  set_target_properties(gmrf_mpi PROPERTIES OUTPUT_NAME gmrf-mpi)
  target_link_libraries(gmrf_mpi PRIVATE
    gmrf_distributed gmrf_io CLI11::CLI11 nlohmann_json::nlohmann_json)
  target_compile_definitions(gmrf_mpi PRIVATE GMRF_VERSION="${PROJECT_VERSION}")
endif()
