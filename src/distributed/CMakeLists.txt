# As with the other libraries, the static one shows its internals. The shared one holds the core as
# well, so users link it in place of gmrf.
file(GLOB distributed_sources CONFIGURE_DEPENDS *.cpp)
add_library(gmrf_distributed_core STATIC ${distributed_sources})
target_link_libraries(gmrf_distributed_core PUBLIC gmrf_core PETSc::PETSc)

add_library(gmrf_distributed SHARED
  $<TARGET_OBJECTS:gmrf_distributed_core> $<TARGET_OBJECTS:gmrf_core>)
add_library(gmrf::distributed ALIAS gmrf_distributed)
target_link_libraries(gmrf_distributed PUBLIC gmrf_headers PETSc::PETSc PRIVATE gmrf_core)
set_target_properties(gmrf_distributed PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
