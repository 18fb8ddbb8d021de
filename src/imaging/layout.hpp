// The part of a fill that follows from the mask alone.
#pragma once

#include "gmrf/imaging/inpaint.hpp"
#include "imaging/holes.hpp"
#include "solver/symbolic/analyse.hpp"

namespace gmrf {

/// The adaptive prior follows the edges of its latest fill this many times. More change little.
constexpr int adaptive_rounds = 3;

/// The holes, and the analysis of their precision's pattern.
struct HoleLayout {
  HoleLayout(Holes unknown, InpaintPrior kind, const Options& options, Tasks& tasks);

  Holes holes;
  InpaintPrior prior;
  Neighbours reach;  ///< The pixels that a row may hold.
  std::shared_ptr<const Structure> structure;
};

/// inpaint() for a caller that may have laid out `missing` beforehand, for the same prior, as it
/// waited for the image. Denoising has no use for that.
[[nodiscard]] Inpainting inpaint(const ImageView& image, std::span<const std::uint8_t> missing,
                                 const HoleLayout* layout, const InpaintSettings& settings,
                                 const Options& options, const Progress& progress);

}  // namespace gmrf
