# Stops at a compiler that is too old, and sets how everything is compiled.
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_C_STANDARD 23)
foreach(language C CXX)
  set(CMAKE_${language}_STANDARD_REQUIRED ON)
  set(CMAKE_${language}_EXTENSIONS OFF)
endforeach()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# Clang will do too, given GCC 16's standard library, so the test is of the library's features.
set(GMRF_COMPILER_IS_NEW OFF)
if(cxx_std_23 IN_LIST CMAKE_CXX_COMPILE_FEATURES)
  try_compile(GMRF_COMPILER_IS_NEW SOURCE_FROM_CONTENT features.cpp [[
    #include <version>
    int main() { static_assert(__cpp_lib_expected && __cpp_lib_mdspan && __cpp_lib_print); }
  ]] NO_CACHE)
endif()
if(NOT GMRF_COMPILER_IS_NEW)
  message(FATAL_ERROR
    "gmrf needs GCC 16 or later, for C++23's <expected>, <mdspan> and <print>. "
    "${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}, which lacks "
    "them. Name a newer compiler in CXX, and configure again with --fresh.")
endif()

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow)
if(NOT PROJECT_IS_TOP_LEVEL)
  # These follow the enclosing project's flags, and so override them: unoptimised kernels are
  # useless even in a debug build, and fast math would remove the checks for NaN.
  add_compile_options(-O3 -fno-fast-math)
  add_compile_definitions(NDEBUG)
endif()

# Most of what a small file costs is parsing and instantiating Eigen and the standard library, so
# files are compiled together in a few units. -DCMAKE_UNITY_BUILD=OFF rebuilds one edit sooner.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_UNITY_BUILD_RELOCATABLE ON)

# Adds to `target` the sources in and below the named folders, as one unit.
function(gmrf_add_folders target)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${patterns})
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  string(MAKE_C_IDENTIFIER "${target}_${ARGV1}" unit)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${unit})
endfunction()
