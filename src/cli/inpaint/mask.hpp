// Which pixels `gmrf inpaint` fills.
#pragma once

#include <optional>

#include "cli/commands.hpp"
#include "cli/inpaint/source.hpp"

namespace gmrf::cli {

/// The pixels that a mask file marks.
struct Marks {
  Index width = 0;
  Index height = 0;
  Mask mask;
};

/// The number of ones in a mask of fewer than 2³² pixels.
[[nodiscard]] Index count_of(const Mask& mask);

/// @throws InvalidInput, MemoryLimitExceeded
[[nodiscard]] Marks read_marks(const InpaintArguments& arguments, const Options& options);

/// The marked pixels, or else the transparent ones, and those that are not finite. A suspicious
/// mask gets a note on standard error.
/// @throws InvalidInput if the marks' size is not the image's, or there is nothing to fill from.
[[nodiscard]] Masks find_holes(const Source& source, std::optional<Marks> marks,
                               const InpaintArguments& arguments);

}  // namespace gmrf::cli
