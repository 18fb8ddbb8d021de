// How large the errors of a fill really are, from the known pixels alone.
#pragma once

#include <vector>

#include "imaging/posterior.hpp"

namespace gmrf {

/// A map from the sd that a prior of unit scale gives a pixel to the size of
/// its error. It is linear between its knots and proportional beyond them.
class SizeCurve {
 public:
  /// The identity.
  SizeCurve() = default;

  /// Follows the upper quantile of the absolute `errors` in groups of like sd. There must be
  /// some hundreds. If a group was filled exactly, it is the identity.
  SizeCurve(std::span<const double> sds, std::span<const double> errors);

  [[nodiscard]] double operator()(double sd) const;

 private:
  struct Knot {
    double sd;
    double size;
  };

  std::vector<Knot> knots_{{1, 1}};
};

/// Errors in levels have the covariance RRᵀ ⊗ C, where C has the correlations of Λ_aa⁻¹, and its
/// sds are those of Λ_aa⁻¹ taken through `size`.
struct Calibration {
  std::vector<double> root;  ///< R, of channels × channels, row by row.
  SizeCurve size;
};

/// Makes 95% intervals cover 95% of some hidden pixels: for the adaptive prior, in smooth and rough
/// parts alike. At least two pixels must be known.
[[nodiscard]] Calibration calibrate(const Levels& image, const Holes& holes,
                                    std::span<const std::uint8_t> missing, InpaintPrior kind,
                                    const Options& options, Tasks& tasks);

/// The same for denoising, where no clean pixel can be hidden. Stein's unbiased estimate of the
/// squared error needs only the response of the result to a little more noise.
class NoiseTrial {
 public:
  /// Denoises the image with that noise added. The arguments are a Posterior's.
  NoiseTrial(const Levels& image, const HoleAnalysis& analysis,
             std::span<const std::uint8_t> missing, double noise, const Options& options,
             Tasks& tasks);

  /// R, given the posterior of the image itself.
  [[nodiscard]] std::vector<double> calibrate(const Posterior& posterior) const;

 private:
  const Levels& image_;
  std::span<const std::uint8_t> missing_;
  double noise_;
  std::vector<double> means_;  ///< In levels, with a pixel's channels together.
};

}  // namespace gmrf
