// The part of a fill that follows from the mask alone.
#pragma once

#include "gmrf/imaging/inpaint.hpp"
#include "imaging/holes.hpp"
#include "solver/symbolic/analyse.hpp"

namespace gmrf {

/// The adaptive prior follows the edges of its latest fill this many times. More change little.
constexpr int adaptive_rounds = 3;

/// The holes, and the analysis of their precision's pattern.
struct HoleAnalysis {
  HoleAnalysis(Holes unknown, InpaintPrior kind, const Options& options, Tasks& tasks);

  Holes holes;
  InpaintPrior prior;
  Neighbours reach;  ///< The neighbours that a pixel's row of the precision may have entries for.
  std::shared_ptr<const Structure> structure;
};

/// The analysis of a mask, made while the caller is still decoding the image. There is none for
/// denoising, or if it would take long, since the mask may yet turn out to be the wrong one.
[[nodiscard]] std::optional<HoleAnalysis> analyse_early(const Mask& marked, Index height,
                                                        Index width,
                                                        const InpaintSettings& settings,
                                                        const Options& options);

/// inpaint(), given analyse_early() of the mask that find_missing() took, for the same settings.
[[nodiscard]] Inpainting inpaint(const ImageView& image, const MissingPixels& missing,
                                 const std::optional<HoleAnalysis>& early,
                                 const InpaintSettings& settings, const Options& options,
                                 const Progress& progress);

}  // namespace gmrf
