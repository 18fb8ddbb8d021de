// How large the errors of a fill really are, from the known pixels alone.
#pragma once

#include <vector>

#include "workflows/inpaint/posterior.hpp"

namespace gmrf {

/// A channels × channels matrix R, row by row, such that errors in levels have the covariance
/// RRᵀ ⊗ Λ_aa⁻¹. Its scale makes 95% intervals cover 95% of the hidden pixels. At least two pixels
/// must be known.
[[nodiscard]] std::vector<double> calibrate(const Levels& image, const Holes& holes,
                                            std::span<const std::uint8_t> missing,
                                            InpaintPrior kind, const Options& options,
                                            Tasks& tasks);

/// The same for denoising, where no clean pixel can be hidden. Stein's unbiased estimate of the
/// squared error needs only the response of the result to a little more noise.
class NoiseTrial {
 public:
  /// Denoises the image with that noise added. The arguments are a Posterior's.
  NoiseTrial(const Levels& image, const HoleLayout& layout, std::span<const std::uint8_t> missing,
             double noise, const Options& options, Tasks& tasks);

  /// R, given the posterior of the image itself.
  [[nodiscard]] std::vector<double> calibrate(const Posterior& posterior) const;

 private:
  const Levels& image_;
  std::span<const std::uint8_t> missing_;
  double noise_;
  std::vector<double> means_;  ///< In levels, with a pixel's channels together.
};

}  // namespace gmrf
