#pragma once

#include "io/outputs.hpp"
#include "io/picture.hpp"

namespace gmrf::io {

/// A TIFF file of 32-bit floating-point samples, with one channel or three.
void write_tiff(OutputFile& file, const Raster& raster);

}  // namespace gmrf::io
