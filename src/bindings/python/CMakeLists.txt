find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
# nanobind's own sources are not held to this project's warnings.
get_directory_property(warnings COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(gmrf_python NB_SUPPRESS_WARNINGS)
gmrf_add_folders(gmrf_python .)
target_compile_options(gmrf_python PRIVATE ${warnings})
target_link_libraries(gmrf_python PRIVATE gmrf_spatial gmrf_internals)
target_link_options(gmrf_python PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/python_exports.map)

# The whole package is put together in python/ of the build folder, to be used from there too.
set(package ${PROJECT_BINARY_DIR}/python/gmrf)
set_target_properties(gmrf_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS gmrf/*.py gmrf/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(module IN LISTS modules)
  configure_file(${module} ${package} COPYONLY)
endforeach()

# Imported alone, the compiled module needs neither NumPy nor SciPy, which a build lacks. The stub's
# generator also looks gmrf._records up, so an empty package hides any gmrf that is installed.
set(empty ${CMAKE_CURRENT_BINARY_DIR}/empty)
file(WRITE ${empty}/gmrf/__init__.py "")
file(WRITE ${empty}/gmrf/_records.py "")
nanobind_add_stub(gmrf_python_stub
  MODULE _core OUTPUT ${package}/_core.pyi PYTHON_PATH ${package} ${empty} DEPENDS gmrf_python)

if(SKBUILD)
  # The module and the program lie beside the libraries that they share, and a script starts it.
  set(binaries gmrf gmrf_spatial gmrf_cli gmrf_gis gmrf_python)
  set_target_properties(${binaries} PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${binaries} RUNTIME DESTINATION gmrf LIBRARY DESTINATION gmrf NAMELINK_SKIP)
  install(FILES ${package}/_core.pyi DESTINATION gmrf)
  install(PROGRAMS command.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME gmrf)
  # GCC 16's standard library is newer than a wheel may expect of the machine that installs it.
  set_property(TARGET ${binaries} APPEND PROPERTY LINK_OPTIONS -static-libstdc++)
endif()
