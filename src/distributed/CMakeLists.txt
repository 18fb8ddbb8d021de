# As with the other libraries, the static one shows its internals. The shared one holds the core as
# well, so users link it in place of gmrf.
file(GLOB distributed_sources CONFIGURE_DEPENDS *.cpp)
add_library(gmrf_distributed_core STATIC ${distributed_sources})
target_link_libraries(gmrf_distributed_core PUBLIC gmrf_core PETSc::PETSc)

gmrf_shared_library(gmrf_distributed
  $<TARGET_OBJECTS:gmrf_distributed_core> $<TARGET_OBJECTS:gmrf_core>)
add_library(gmrf::distributed ALIAS gmrf_distributed)
target_link_libraries(gmrf_distributed PUBLIC PETSc::PETSc PRIVATE gmrf_core)

# A component that must be asked for, so that the usual packages do not depend on PETSc.
include(GNUInstallDirs)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(gmrf_distributed PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS gmrf_distributed COMPONENT distributed EXCLUDE_FROM_ALL)

if(TARGET gmrf_cli)
  find_package(CLI11 REQUIRED)
  find_package(nlohmann_json REQUIRED)
  gmrf_sources(program_sources cli)
  add_executable(gmrf_mpi ${program_sources} ../cli/monitor.cpp ../cli/node_files.cpp)
  set_target_properties(gmrf_mpi PROPERTIES OUTPUT_NAME gmrf-mpi)
  target_link_libraries(gmrf_mpi PRIVATE
    gmrf_distributed_core gmrf_io CLI11::CLI11 nlohmann_json::nlohmann_json)
  target_compile_definitions(gmrf_mpi PRIVATE GMRF_VERSION="${PROJECT_VERSION}")
  set_source_files_properties(cli/main.cpp cli/solve.cpp PROPERTIES COMPILE_OPTIONS -O1)
  install(TARGETS gmrf_mpi COMPONENT distributed EXCLUDE_FROM_ALL)
endif()
