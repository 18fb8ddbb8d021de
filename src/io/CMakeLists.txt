find_package(Exif REQUIRED)
find_package(FastFloat REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED COMPONENTS CXX)

add_library(gmrf_io STATIC)
gmrf_add_folders(gmrf_io .)
target_link_libraries(gmrf_io
  PUBLIC gmrf_spatial gmrf_internals
  PRIVATE Exif::exif FastFloat::fast_float JPEG::JPEG PNG::PNG TIFF::TIFF
          TIFF::CXX)

# GDAL is optional, and is not linked: the program loads it by its versioned name when it is needed.
find_package(GDAL MODULE)
if(GDAL_FOUND)
  file(REAL_PATH ${GDAL_LIBRARY} gdal_file)
  string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" gdal_file ${gdal_file})
  set_source_files_properties(gis/geo_raster.cpp PROPERTIES
    COMPILE_DEFINITIONS GMRF_GDAL_LIBRARY="${gdal_file}")
  target_include_directories(gmrf_io SYSTEM PRIVATE ${GDAL_INCLUDE_DIR})
  target_link_libraries(gmrf_io PRIVATE ${CMAKE_DL_LIBS})
endif()
