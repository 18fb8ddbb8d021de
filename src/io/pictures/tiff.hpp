#pragma once

#include "io/input_file.hpp"
#include "io/outputs.hpp"
#include "io/pictures/picture.hpp"

namespace gmrf::io {

/// Whether a TIFF file holds what a Picture cannot: georeferencing, a no-data value, or bands or
/// numbers of another kind. @throws InvalidInput if it is no valid TIFF.
[[nodiscard]] bool is_raster_tiff(const InputFile& file);

/// The number of images, not counting thumbnails, overviews and masks.
/// @throws InvalidInput if it is no valid TIFF.
[[nodiscard]] int count_tiff_pages(const InputFile& file);

/// The first image, in its stored orientation. Grey and RGB samples of 8 or 16 bits, or floats of
/// 32, are kept as they are; other kinds of picture become 8-bit RGB.
/// @throws InvalidInput, MemoryLimitExceeded
[[nodiscard]] Picture read_tiff(const InputFile& file, const Options& options);

/// The picture must have 8 bits or more.
void write_tiff(OutputFile& file, const Picture& picture);

}  // namespace gmrf::io
