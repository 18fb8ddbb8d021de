// Pictures in any of the formats.
#pragma once

#include <optional>

#include "io/input_file.hpp"
#include "io/outputs.hpp"
#include "io/pictures/picture.hpp"

namespace gmrf::io {

enum class PictureFormat { png, jpeg, tiff };

/// By the file's first bytes.
[[nodiscard]] std::optional<PictureFormat> format_of(const InputFile& file);

/// Whether the file is something for GeoRaster, and no picture. @throws InvalidInput
[[nodiscard]] bool is_raster(const InputFile& file);

/// By the name's extension, or nothing if it has none. @throws InvalidInput if it is another's.
[[nodiscard]] std::optional<PictureFormat> format_named(const std::string& path);

/// The picture turned upright. Its Exif data say so, and lose their thumbnail, which would go on
/// showing what is later removed. @throws InvalidInput, MemoryLimitExceeded
[[nodiscard]] Picture read_picture(const InputFile& file, const Options& options);

/// @throws InvalidInput, naming `path`, if the format would lose the picture's depth or alpha.
void require_format_holds(const std::string& path, PictureFormat format, const Picture& picture);

void write_picture(OutputFile& file, PictureFormat format, const Picture& picture);

}  // namespace gmrf::io
