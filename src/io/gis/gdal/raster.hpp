#pragma once

#include "io/gis/module.hpp"

namespace gmrf::io {

/// GisModule::open_raster.
[[nodiscard]] std::unique_ptr<GeoRaster> open_gdal_raster(const std::string& path);

}  // namespace gmrf::io
