#pragma once

#include "io/input_file.hpp"
#include "io/outputs.hpp"
#include "io/pictures/picture.hpp"

namespace gmrf::io {

/// What precedes the Exif data in a JPEG file.
constexpr std::string_view exif_prefix{"Exif\0\0", 6};

/// Grey or RGB samples in their stored orientation.
/// @throws InvalidInput if the file is damaged or in CMYK; MemoryLimitExceeded
[[nodiscard]] Picture read_jpeg(const InputFile& file, const Options& options);

/// The picture must have 8 bits and no alpha.
void write_jpeg(OutputFile& file, const Picture& picture);

}  // namespace gmrf::io
