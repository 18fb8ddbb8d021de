// Filling the holes of an image, with the uncertainty of the fill.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gmrf/support/options.hpp"
#include "gmrf/support/types.hpp"

namespace gmrf {

/// An image to read: row by row, with a pixel's channels together. Pixel y · width + x is at (x,
/// y).
struct ImageView {
  std::span<const double> values;
  Index height = 0;
  Index width = 0;
  Index channels = 1;
};

/// The precision of an image, in terms of the Laplacian G of its grid with free edges.
enum class InpaintPrior {
  thin_plate,  ///< G²: slopes continue into a hole.
  membrane,    ///< G: a fill stays within the range of its border.
};

struct InpaintSettings {
  InpaintPrior prior = InpaintPrior::thin_plate;
  bool sd = false;    ///< Whether to compute standard deviations.
  Index samples = 0;  ///< How many fills to draw from the posterior.
  std::uint64_t seed = 0;
};

/// The posterior of the missing pixels, in the image's units, neither rounded nor clipped.
/// Channel c of pixels[k] is element k · channels + c of `mean`, `sd` and each sample.
struct Inpainting {
  std::vector<Index> pixels;  ///< The missing ones, ascending.
  Index channels = 1;
  std::vector<double> mean;
  std::vector<double> sd;  ///< Empty unless asked for.
  std::vector<std::vector<double>> samples;

  /// Writes `values`, which is one of the lists above, into the holes of a whole image.
  template <class Image>
  void paste(const std::vector<double>& values, Image& image) const {
    for (Index k = 0; k < std::ssize(values); ++k) {
      image[pixels[k / channels] * channels + k % channels] = values[k];
    }
  }
};

/// Conditions the prior on the pixels where `missing` is zero; the others are not read.
///
/// The channels share one factor, whose size follows the holes and not the image. The prior's scale
/// and the correlation between channels, which only the sd and samples need, maximise the
/// likelihood of the known pixels. One scale serves the whole image, so the sd is too large in
/// smooth regions and too small on edges.
/// @throws InvalidInput if the sizes disagree, a known value is not finite, or no pixel is known
/// (two are needed for the sd or samples).
/// @throws NotPositiveDefinite if a hole is too wide for the thin plate in double precision.
/// @throws MemoryLimitExceeded, Cancelled
[[nodiscard]] GMRF_API Inpainting inpaint(const ImageView& image,
                                          std::span<const std::uint8_t> missing,
                                          const InpaintSettings& settings = {},
                                          const Options& options = {},
                                          const Progress& progress = {});

}  // namespace gmrf
