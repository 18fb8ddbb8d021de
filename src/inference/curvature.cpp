#include "inference/search.hpp"
#include "sparse/dense_algebra.hpp"

namespace gmrf {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Gradients are differenced over this many standard errors, or units if those are smaller.
constexpr double gradient_step = 0.01;
/// An eigenvalue of the curvature, scaled to a unit diagonal, below this is taken for zero.
constexpr double least_eigenvalue = 1e-6;
/// The share of such a direction that leaves a coordinate undetermined.
constexpr double undetermined_share = 1e-4;

MatrixXd curvature_at(Objective& objective, const Optimum& optimum, Index differenced) {
  MatrixXd result = optimum.information;
  for (Index k = 0; k < differenced; ++k) {
    if (optimum.on_boundary[k]) continue;
    const auto slope_at = [&](double coordinate) {
      VectorXd point = optimum.point;
      point[k] = coordinate;
      objective.value(point);
      return objective.gradient();
    };
    const double step = gradient_step / std::sqrt(std::max(optimum.information(k, k), 1.0));
    const double below = std::max(optimum.point[k] - step, objective.box().lower[k]);
    const double above = std::min(optimum.point[k] + step, objective.box().upper[k]);
    const VectorXd slope_below = slope_at(below);
    result.col(k) = (slope_below - slope_at(above)) / (above - below);
  }
  const Index rest = objective.size() - differenced;
  result.topRightCorner(differenced, rest) = result.bottomLeftCorner(rest, differenced).transpose();
  return (result + result.transpose()) / 2;
}

}  // namespace

MatrixXd optimum_covariance(Objective& objective, const Optimum& optimum, Index differenced) {
  const Index size = objective.size();
  if (size == 0) return {};
  MatrixXd modes = curvature_at(objective, optimum, differenced);
  VectorXd scales(size);
  for (Index k = 0; k < size; ++k) {
    // A coordinate on a boundary becomes a direction of its own, with the eigenvalue 0.
    const double bend = std::max(std::abs(modes(k, k)), std::numeric_limits<double>::min());
    scales[k] = optimum.on_boundary[k] ? 0 : 1 / std::sqrt(bend);
    modes.row(k) *= scales[k];
    modes.col(k) *= scales[k];
  }
  const std::vector<double> eigenvalues = diagonalise(modes);
  MatrixXd covariance = MatrixXd::Zero(size, size);
  VectorXd undetermined = VectorXd::Zero(size);
  for (Index t = 0; t < size; ++t) {
    const VectorXd scaled = modes.col(t).cwiseProduct(scales);
    if (eigenvalues[t] > least_eigenvalue) {
      covariance += scaled * scaled.transpose() / eigenvalues[t];
    } else {
      undetermined += modes.col(t).cwiseAbs2();
    }
  }
  for (Index k = 0; k < size; ++k) {
    if (!(undetermined[k] <= undetermined_share)) covariance(k, k) = NAN;
  }
  return covariance;
}

}  // namespace gmrf
