# What `cmake --install` and `cpack` deliver. No installed file names the prefix, so it can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(libraries gmrf)
if(TARGET gmrf_spatial)
  list(APPEND libraries gmrf_spatial)
  set_target_properties(gmrf_spatial PROPERTIES EXPORT_NAME spatial)
endif()
set(binaries ${libraries})
if(GMRF_BUILD_CLI)
  list(APPEND binaries gmrf_cli)
  set_target_properties(gmrf_cli PROPERTIES EXPORT_NAME cli)
endif()
set_target_properties(gmrf_headers PROPERTIES EXPORT_NAME headers)

# Installs targets so that they find libgmrf wherever the prefix is moved, and dependencies outside
# the system's folders, as in a conda environment. Other arguments go to install(TARGETS).
function(gmrf_install targets)
  file(RELATIVE_PATH libdir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(${targets} PROPERTIES
    INSTALL_RPATH "$ORIGIN;$ORIGIN/${libdir}" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${targets} ${ARGN})
endfunction()

gmrf_install("gmrf_headers;${binaries}" EXPORT gmrf FILE_SET HEADERS
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(GMRF_BUILD_CLI)
  gmrf_install(gmrf_gis LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
install(FILES LICENSE TYPE DOC RENAME copyright)
install(FILES docs/installing.md TYPE DOC)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gmrf)
install(EXPORT gmrf NAMESPACE gmrf:: FILE gmrfTargets.cmake DESTINATION ${config_folder})
configure_package_config_file(cmake/gmrfConfig.cmake.in gmrfConfig.cmake
  INSTALL_DESTINATION ${config_folder})
write_basic_package_version_file(gmrfConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/gmrfConfig.cmake ${PROJECT_BINARY_DIR}/gmrfConfigVersion.cmake
  DESTINATION ${config_folder})

# A component that must be asked for, so that the usual packages do not depend on PETSc.
if(TARGET gmrf_distributed)
  set(on_request COMPONENT distributed EXCLUDE_FROM_ALL)
  set_target_properties(gmrf_distributed PROPERTIES EXPORT_NAME distributed)
  gmrf_install(gmrf_distributed EXPORT gmrfDistributedTargets
    ${on_request} FILE_SET HEADERS ${on_request})
  install(EXPORT gmrfDistributedTargets NAMESPACE gmrf:: DESTINATION ${config_folder} ${on_request})
  install(FILES cmake/FindPETSc.cmake DESTINATION ${config_folder} ${on_request})
  if(TARGET gmrf_mpi)
    gmrf_install(gmrf_mpi ${on_request})
  endif()
endif()

file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH includedir_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH libdir_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
set(requirement eigen3)
foreach(library IN LISTS libraries)
  configure_file(cmake/gmrf.pc.in ${library}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  set(requirement ${library})
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The gmrf authors")
  set(CPACK_PACKAGE_DESCRIPTION "The shared libraries, their headers and the gmrf program.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libeigen3-dev)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  include(CPack)
endif()
