find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED COMPONENTS CXX)

gmrf_sources(io_sources .)
add_library(gmrf_io STATIC ${io_sources})
target_link_libraries(gmrf_io
  PUBLIC gmrf_core
  PRIVATE FastFloat::fast_float fmt::fmt-header-only PNG::PNG TIFF::TIFF TIFF::CXX)
