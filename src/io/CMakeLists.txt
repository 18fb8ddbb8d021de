find_package(Exif REQUIRED)
find_package(FastFloat REQUIRED)
find_package(GDAL MODULE REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED COMPONENTS CXX)

add_library(gmrf_io STATIC)
gmrf_add_folders(gmrf_io .)
target_link_libraries(gmrf_io
  PUBLIC gmrf_spatial gmrf_internals
  PRIVATE Exif::exif FastFloat::fast_float JPEG::JPEG PNG::PNG TIFF::TIFF
          TIFF::CXX)

# All that calls GDAL is a module, which gis/module.cpp loads when a GIS file is met.
add_library(gmrf_gis MODULE)
gmrf_add_folders(gmrf_gis ./gis/gdal)
target_link_libraries(gmrf_gis PRIVATE gmrf gmrf_internals GDAL::GDAL)
set_target_properties(gmrf_gis PROPERTIES
  CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
get_target_property(io_sources gmrf_io SOURCES)
list(FILTER io_sources EXCLUDE REGEX "gis/gdal/")
set_target_properties(gmrf_io PROPERTIES SOURCES "${io_sources}")
target_link_libraries(gmrf_io PRIVATE ${CMAKE_DL_LIBS})
if(GMRF_SANITIZE)
  # A sanitizer calls dlopen from its own library, which sees the program's RPATH but no RUNPATH.
  target_link_options(gmrf_io INTERFACE LINKER:--disable-new-dtags)
endif()
