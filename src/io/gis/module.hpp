// GIS files. GDAL takes long to load, so all that uses it is in a module, gdal/, which is loaded
// when the first such file is met. This header is the module's whole interface.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "gmrf/support/types.hpp"
#include "support/memory.hpp"

namespace gmrf::io {

/// An open raster, with its georeferencing. Values are row by row, with a cell's bands together.
/// Only for one thread at a time.
class GeoRaster {
 public:
  virtual ~GeoRaster() = default;

  /// NaN stands for no data. @throws InvalidInput, MemoryLimitExceeded
  [[nodiscard]] virtual Buffer<double> read(const Options& options) const = 0;

  /// The bytes of a GeoTIFF like this raster that has `values` in these cells, rounded and clipped
  /// to its type.
  [[nodiscard]] virtual std::string changed_copy(std::span<const Index> cells,
                                                 std::span<const double> values) const = 0;

  /// The bytes of a GeoTIFF of these floats, which has this raster's shape and lies where it does.
  [[nodiscard]] virtual std::string companion(std::span<const float> values) const = 0;

  Index width = 0;
  Index height = 0;
  int bands = 0;
  bool has_classes = false;  ///< Whether some band's values are entries of a colour table.
  std::vector<std::array<double, 3>> colour_table;  ///< The first band's, if it has one.
};

/// It reads local files only, whatever a file names.
struct GisModule {
  /// @throws InvalidInput if GDAL cannot read the file.
  std::unique_ptr<GeoRaster> (*open_raster)(const std::string& path);
};

/// Loads the module at the first call. @throws Error if it or GDAL cannot be loaded.
[[nodiscard]] const GisModule& gis_module();

}  // namespace gmrf::io

/// The module's entry point, which sets GDAL up. Only gis_module() calls it.
extern "C" GMRF_API const gmrf::io::GisModule* gmrf_gis_start();
