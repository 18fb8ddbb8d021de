# Defines PETSc::PETSc, with the MPI beneath it. PETSc describes itself through pkg-config only, so
# PKG_CONFIG_PATH or CMAKE_PREFIX_PATH chooses among installations.
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(PETSC_PACKAGE QUIET IMPORTED_TARGET GLOBAL PETSc)
endif()
if(PETSC_PACKAGE_FOUND)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(PETSc
  REQUIRED_VARS PETSC_PACKAGE_LINK_LIBRARIES MPI_CXX_FOUND
  VERSION_VAR PETSC_PACKAGE_VERSION)

if(PETSc_FOUND AND NOT TARGET PETSc::PETSc)
  add_library(PETSc::PETSc INTERFACE IMPORTED)
  target_link_libraries(PETSc::PETSc INTERFACE PkgConfig::PETSC_PACKAGE MPI::MPI_CXX)
endif()
