#pragma once

#include "imaging/hole_analysis.hpp"
#include "imaging/patch_rows.hpp"
#include "solver/numeric/factor.hpp"

namespace gmrf {

/// The unknown pixels x_a given the known x_b, in levels. All rounds share one analysis and the
/// storage of one factor, and all channels share that factor.
///
/// Without noise, the precision is Λ_aa and the linear term −Λ_ab x_b. With noise, every pixel is
/// unknown, and they are τΛ + M and My, where the diagonal M marks the measured pixels y.
class Posterior {
 public:
  /// Borrows all but the options. `noise` is an sd in levels.
  Posterior(const Levels& image, const HoleAnalysis& analysis,
            std::span<const std::uint8_t> missing, double noise, const Options& options,
            Tasks& tasks);

  /// A column for each channel.
  [[nodiscard]] const Columns& means() const { return means_; }

  /// The diagonal of the inverse of the precision above.
  [[nodiscard]] Buffer<double> variances() const;

  /// Deviations from the mean with that covariance, independent between channels.
  [[nodiscard]] Columns draw(std::uint64_t seed, Index sample) const;

 private:
  void add_measurements();
  void solve(const PixelPrior& prior);
  /// Returns the τ of the answer, found from a start of `weight`; without noise it does not matter.
  double condition(PixelPrior prior, double weight);
  [[nodiscard]] double likelier_weight(double weight) const;
  void require_accuracy() const;

  const Levels& image_;
  const Holes& holes_;
  Neighbours reach_;
  std::span<const std::uint8_t> missing_;
  double noise_;
  Tasks& tasks_;
  SparseMatrix precision_;
  Factor factor_;
  Columns means_;
};

}  // namespace gmrf
