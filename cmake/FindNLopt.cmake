# Defines NLopt::nlopt, the C library. Debian ships two config files under this one package name,
# with different targets, so neither is used.
find_path(NLopt_INCLUDE_DIR nlopt.h)
find_library(NLopt_LIBRARY nlopt)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(NLopt REQUIRED_VARS NLopt_LIBRARY NLopt_INCLUDE_DIR)
if(NLopt_FOUND AND NOT TARGET NLopt::nlopt)
  add_library(NLopt::nlopt UNKNOWN IMPORTED)
  set_target_properties(NLopt::nlopt PROPERTIES
    IMPORTED_LOCATION ${NLopt_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${NLopt_INCLUDE_DIR})
endif()
