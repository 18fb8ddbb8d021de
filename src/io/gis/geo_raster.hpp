#pragma once

#include <memory>
#include <span>

#include "io/input_file.hpp"
#include "io/outputs.hpp"
#include "io/pictures/picture.hpp"

namespace gmrf::io {

/// A raster that GDAL reads, with its georeferencing. GDAL takes long to load, so the first raster
/// loads it. Values are row by row, with a cell's bands together. Only for one thread at a time.
class GeoRaster {
 public:
  /// @throws InvalidInput if GDAL is absent or cannot read `file`, which must be a named file.
  explicit GeoRaster(const InputFile& file);

  /// NaN stands for no data, and an entry of a colour table gives its brightness.
  /// @throws InvalidInput, MemoryLimitExceeded
  [[nodiscard]] Buffer<double> read(const Options& options) const;

  /// A GeoTIFF like the source that has `values`, rounded and clipped to the source's type, except
  /// where they are NaN.
  void write_changed(OutputFile& file, std::span<const double> values) const;

  /// A GeoTIFF of floats that lies where the source does.
  void write_alongside(OutputFile& file, const Raster& raster) const;

  Index width = 0;
  Index height = 0;
  int bands = 0;
  bool has_colour_table = false;

 private:
  InputFile file_;
  std::shared_ptr<void> dataset_;
};

}  // namespace gmrf::io
