#pragma once

#include <Eigen/Core>
#include <utility>

#include "gmrf/sparse/views.hpp"

namespace gmrf {

namespace detail {

// DenseGaussian's arithmetic, on views.
GMRF_API void check_gaussian(const VectorView& mean, const MatrixView& covariance);
GMRF_API void condition_gaussian(const MatrixSpan& mean, const MatrixSpan& covariance,
                                 const NodeSpan& nodes, const VectorView& values);
GMRF_API void select_gaussian(const VectorView& mean, const MatrixView& covariance,
                              const NodeSpan& keep, const MatrixSpan& kept_mean,
                              const MatrixSpan& kept_covariance);
GMRF_API void invert_covariance(const MatrixView& covariance, const MatrixSpan& precision);
GMRF_API double gaussian_log_density(const VectorView& mean, const MatrixView& covariance,
                                     const VectorView& point);

}  // namespace detail

/// A small Gaussian N(μ, Σ) in covariance form. Σ may be singular, as it is under constraints.
class DenseGaussian {
 public:
  /// @throws InvalidInput if the sizes differ, a value is not finite, Σ is not symmetric or a
  /// variance is negative.
  DenseGaussian(Eigen::VectorXd mean, Eigen::MatrixXd covariance)
      : mean_(std::move(mean)), covariance_(std::move(covariance)) {
    detail::check_gaussian(mean_, covariance_);
  }

  [[nodiscard]] Index size() const { return mean_.size(); }
  [[nodiscard]] const Eigen::VectorXd& mean() const { return mean_; }
  [[nodiscard]] const Eigen::MatrixXd& covariance() const { return covariance_; }

  /// The Gaussian given x[nodes] = values. Numbering is kept: those nodes get variance 0.
  ///
  /// The rest have mean μ_a + Σ_ab Σ_bb⁻¹ (x_b − μ_b) and covariance Σ_aa − Σ_ab Σ_bb⁻¹ Σ_ba.
  /// @throws InvalidInput if a node is out of range or the values are impossible.
  /// @throws NotPositiveDefinite if Σ turns out to be indefinite.
  [[nodiscard]] DenseGaussian condition(const NodeSpan& nodes, const VectorView& values) const {
    DenseGaussian result = *this;
    detail::condition_gaussian(result.mean_, result.covariance_, nodes, values);
    return result;
  }

  /// N(μ_a, Σ_aa) for a = `keep`, numbered in that order.
  [[nodiscard]] DenseGaussian marginal(const NodeSpan& keep) const {
    DenseGaussian result(keep.size);
    detail::select_gaussian(mean_, covariance_, keep, result.mean_, result.covariance_);
    return result;
  }

  /// Σ⁻¹. @throws NotPositiveDefinite
  [[nodiscard]] Eigen::MatrixXd precision() const {
    Eigen::MatrixXd result(size(), size());
    detail::invert_covariance(covariance_, result);
    return result;
  }

  /// @throws NotPositiveDefinite
  [[nodiscard]] double log_density(const VectorView& point) const {
    return detail::gaussian_log_density(mean_, covariance_, point);
  }

 private:
  friend class Field;

  explicit DenseGaussian(Index size) : mean_(size), covariance_(size, size) {}

  Eigen::VectorXd mean_;
  Eigen::MatrixXd covariance_;
};

}  // namespace gmrf
