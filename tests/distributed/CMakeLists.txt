# Open MPI's settings for ranks that share few cores on one machine, whoever runs them.
set(mpi_environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
  OMPI_MCA_mpi_yield_when_idle=1
  OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
  OMPI_MCA_oob_tcp_if_include=lo
  OMPI_MCA_orte_execute_quiet=1 OMPI_MCA_odls_base_sigkill_timeout=0
  OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1)
set(mpi_run ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})

add_executable(test_distributed fields.cpp field_test.cpp variances_test.cpp)
target_link_libraries(test_distributed PRIVATE gmrf_testing gmrf_distributed)
foreach(ranks 1 2 4)
  add_test(NAME distributed_${ranks}
    COMMAND ${mpi_run} ${ranks} $<TARGET_FILE:test_distributed> --report_level=short)
endforeach()

add_executable(test_distributed_program program_test.cpp ../cli/program.cpp)
target_link_libraries(test_distributed_program PRIVATE gmrf_testing)
list(JOIN mpi_run " " mpi_command)
target_compile_definitions(test_distributed_program PRIVATE
  GMRF_PROGRAM_FOLDER="$<TARGET_FILE_DIR:gmrf_cli>" GMRF_MPI_RUN="${mpi_command}")
add_dependencies(test_distributed_program gmrf_cli gmrf_mpi)
add_test(NAME distributed_program COMMAND test_distributed_program --report_level=short)

set_target_properties(test_distributed test_distributed_program PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set_tests_properties(distributed_1 distributed_2 distributed_4 distributed_program PROPERTIES
  ENVIRONMENT "${mpi_environment}" TIMEOUT 600 RUN_SERIAL ON)
