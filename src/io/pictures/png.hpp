#pragma once

#include "io/input_file.hpp"
#include "io/outputs.hpp"
#include "io/pictures/picture.hpp"

namespace gmrf::io {

/// The stored samples, with no gamma correction. A palette becomes 8-bit colour, and a transparent
/// colour an alpha channel of at least 8 bits; otherwise the depth is the file's.
/// @throws InvalidInput if the file is no valid PNG; MemoryLimitExceeded
[[nodiscard]] Picture read_png(const InputFile& file, const Options& options);

void write_png(OutputFile& file, const Picture& picture);

}  // namespace gmrf::io
