// Filling the holes of an image, with the uncertainty of the fill.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gmrf/imaging/mask.hpp"
#include "gmrf/support/options.hpp"

namespace gmrf {

/// The precision of an image, in terms of the Laplacian G of its grid with free edges.
enum class InpaintPrior {
  thin_plate,  ///< G²: slopes continue into a hole.
  membrane,    ///< G: a fill stays within the range of its border.
  adaptive,    ///< A thin plate that bends freely across the image's edges and not along them.
};

struct InpaintSettings {
  InpaintPrior prior = InpaintPrior::adaptive;
  bool sd = false;    ///< Whether to compute standard deviations.
  Index samples = 0;  ///< How many fills to draw from the posterior.
  std::uint64_t seed = 0;
  /// The sd of the noise in the known pixels, in the image's units. If it is not zero, they are
  /// denoised, and the result holds every pixel.
  double noise = 0;
};

/// The posterior of the missing pixels, in the image's units, neither rounded nor clipped.
/// Channel c of pixels[k] is element k · channels + c of `mean`, `sd` and each sample.
struct Inpainting {
  std::vector<Index> pixels;  ///< The missing ones, or all when denoising; ascending.
  Index channels = 1;
  std::vector<double> mean;
  std::vector<double> sd;  ///< Empty unless asked for.
  std::vector<std::vector<double>> samples;

  /// Writes `values`, which is one of the lists above, into the holes of a whole image.
  template <class Image>
  void paste(const std::vector<double>& values, Image& image) const {
    for (Index k = 0, place = 0; place < std::ssize(values); ++k) {
      for (Index c = 0; c < channels; ++c) image[pixels[k] * channels + c] = values[place++];
    }
  }
};

/// Conditions the prior on the pixels where `missing` is zero; the others are not read.
///
/// The channels share one factor, whose size follows the holes and not the image. The sd and
/// samples are calibrated by hiding some known pixels near the holes and measuring the errors of
/// their fill, which also gives the correlation between channels. When denoising, both come from
/// Stein's estimate of the error instead. The fill does not depend on the seed, the thread count or
/// the image's units.
/// @throws InvalidInput if the sizes disagree, a known value is not finite, the noise is negative,
/// or no pixel is known (two are needed for the sd, samples or denoising).
/// @throws NotPositiveDefinite if a hole is too wide for the thin plate in double precision.
/// @throws MemoryLimitExceeded, Cancelled
[[nodiscard]] GMRF_API Inpainting inpaint(const ImageView& image,
                                          std::span<const std::uint8_t> missing,
                                          const InpaintSettings& settings = {},
                                          const Options& options = {},
                                          const Progress& progress = {});

/// The same for what find_missing() has found. Unless the image is denoised, the values that are
/// kept come back as they are, with an sd of 0.
[[nodiscard]] GMRF_API Inpainting inpaint(const ImageView& image, const MissingPixels& missing,
                                          const InpaintSettings& settings = {},
                                          const Options& options = {},
                                          const Progress& progress = {});

}  // namespace gmrf
