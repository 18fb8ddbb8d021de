# As with the other libraries, the static one shows its internals. The shared one holds the core as
# well, so users link it in place of gmrf.
gmrf_sources(distributed_sources .)
add_library(gmrf_distributed_core STATIC ${distributed_sources})
target_link_libraries(gmrf_distributed_core PUBLIC gmrf_core PETSc::PETSc)

gmrf_shared_library(gmrf_distributed
  $<TARGET_OBJECTS:gmrf_distributed_core> $<TARGET_OBJECTS:gmrf_core>)
add_library(gmrf::distributed ALIAS gmrf_distributed)
target_link_libraries(gmrf_distributed PUBLIC PETSc::PETSc PRIVATE gmrf_core)
