// How large the errors of a fill really are, from known pixels that are hidden and filled.
#pragma once

#include <vector>

#include "workflows/inpaint/levels.hpp"

namespace gmrf {

/// A channels × channels matrix R, row by row, such that errors in levels have the covariance
/// RRᵀ ⊗ Λ_aa⁻¹. Its scale makes 95% intervals cover 95% of the hidden pixels. At least two pixels
/// must be known.
[[nodiscard]] std::vector<double> calibrate(const Levels& image, const Holes& holes,
                                            std::span<const std::uint8_t> missing,
                                            InpaintPrior kind, const Options& options,
                                            Tasks& tasks);

}  // namespace gmrf
