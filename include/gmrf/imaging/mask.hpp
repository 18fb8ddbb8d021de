// Which pixels of an image are missing: those that a mask marks, and those without a value.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "gmrf/imaging/image.hpp"

namespace gmrf {

/// A byte for each pixel, row by row: 1 in the holes and 0 elsewhere.
using Mask = std::vector<std::uint8_t>;

/// What the background of a mask is. Every other pixel is marked.
enum class MaskKind {
  /// Black or, if inverted, the greatest value of each channel. If some pixel is fully transparent,
  /// only alpha counts: the background is transparent or, if inverted, opaque.
  drawing,
  /// The same, and whatever is within half of the brightest value of it, as a JPEG's speckles are.
  lossy_drawing,
  /// Zero or NaN in every channel or, if inverted, everything else.
  numbers,
};

struct MaskSettings {
  MaskKind kind = MaskKind::drawing;
  bool invert = false;
  /// If not empty, a value k in the first channel stands for the brightest of red, green and blue
  /// in entry k. Values beyond the table stand for themselves.
  std::vector<std::array<double, 3>> colour_table = {};
};

/// The pixels of `mask` that differ from its background.
/// @throws InvalidInput if its sizes disagree.
[[nodiscard]] GMRF_API Mask marked_pixels(const ImageView& mask, const MaskSettings& settings = {});

struct MissingSettings {
  Index grow = 0;  ///< Pixels within this distance of a missing one are missing too.
  std::optional<double> no_data = {};  ///< A value that counts as absent, as NaN does.
};

/// What inpaint() is to fill.
struct MissingPixels {
  Mask mask;
  Index count_before_growing = 0;
  /// A pixel that is missing only because some channels are absent keeps its other values, unless
  /// the holes grow. These are pixel · channels + channel, ascending.
  std::vector<Index> kept = {};
  /// The fully transparent pixels, if all of them are missing: they were erased, and their fill
  /// should be made opaque. Otherwise none, since transparency is then part of the picture.
  std::vector<Index> erased = {};
};

/// The `marked` pixels, or without a mask the fully transparent ones, and in either case those with
/// a channel that is absent: not finite, or the no-data value.
/// @throws InvalidInput if the sizes disagree or the growth is negative.
[[nodiscard]] GMRF_API MissingPixels find_missing(const ImageView& image,
                                                  std::optional<Mask> marked = {},
                                                  const MissingSettings& settings = {});

}  // namespace gmrf
