// Dense answers, in covariance form, to check fits against.
#pragma once

#include <Eigen/Core>
#include <functional>
#include <random>

#include "gmrf/geometry/graph.hpp"
#include "gmrf/models/model.hpp"

namespace gmrf::testing {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Seeded numbers.
class Draws {
 public:
  explicit Draws(unsigned seed) : engine_(seed) {}

  [[nodiscard]] MatrixXd normals(Index rows, Index columns = 1);
  [[nodiscard]] std::vector<Index> indices(Index count, Index size);
  [[nodiscard]] VectorXd poisson(const VectorXd& means);
  [[nodiscard]] VectorXd binomial(int trials, const VectorXd& log_odds);
  /// The effects at a model's sites, orthogonal to its null space.
  [[nodiscard]] VectorXd effects(const Model& model, const VectorView& theta);

 private:
  std::mt19937_64 engine_;
};

[[nodiscard]] Graph lattice_graph(Index side);

/// A path 0–1–2, an edge 3–4 and a lone region.
[[nodiscard]] Graph islands();

[[nodiscard]] MatrixXd dense(const SparseView& matrix);
[[nodiscard]] MatrixXd inverse(const MatrixXd& matrix);

/// Of a positive semi-definite matrix, by its eigenvalues.
struct Pseudoinverse {
  explicit Pseudoinverse(const MatrixXd& matrix);

  MatrixXd inverse;
  double log_determinant = 0;
  Index rank = 0;
};

/// The covariance of a model's effects at `sites`.
[[nodiscard]] MatrixXd covariance_at(const Model& model, const VectorView& theta,
                                     const std::vector<Index>& sites);

/// y ~ N(Xβ, V).
struct GeneralisedLeastSquares {
  GeneralisedLeastSquares(const MatrixXd& covariance, const MatrixXd& covariates,
                          const VectorXd& values);

  VectorXd coefficients;
  MatrixXd coefficient_covariance;
  MatrixXd precision;  ///< V⁻¹.
  MatrixXd projector;  ///< V⁻¹ with the covariates projected out.
  double ml = 0;
  double reml = 0;
};

[[nodiscard]] VectorXd central_differences(const std::function<double(const VectorXd&)>& function,
                                           const VectorXd& point);

/// The largest difference, relative to the largest expected value.
[[nodiscard]] double discrepancy(const MatrixView& actual, const MatrixView& expected);

}  // namespace gmrf::testing
