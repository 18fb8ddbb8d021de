# Another project that uses gmrf: the installed one, or with GMRF_URL that one through FetchContent.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C CXX)

if(GMRF_URL)
  include(FetchContent)
  FetchContent_Declare(gmrf GIT_REPOSITORY ${GMRF_URL} GIT_TAG main)
  FetchContent_MakeAvailable(gmrf)
else()
  find_package(gmrf 0.1 REQUIRED COMPONENTS spatial cli)
  add_executable(spatial spatial.cpp)
  target_link_libraries(spatial PRIVATE gmrf::spatial)
endif()

if(WITH_PETSC)
  find_package(gmrf 0.1 REQUIRED COMPONENTS distributed)
  add_executable(distributed distributed.cpp)
  target_link_libraries(distributed PRIVATE gmrf::distributed)
endif()

add_executable(in_cpp main.cpp)
target_link_libraries(in_cpp PRIVATE gmrf::gmrf)
add_executable(in_c main.c)
target_link_libraries(in_c PRIVATE gmrf::gmrf)
