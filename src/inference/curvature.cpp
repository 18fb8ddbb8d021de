#include <Eigen/Eigenvalues>

#include "inference/search.hpp"

namespace gmrf {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Gradients are differenced over this many standard errors, or units if those are smaller.
constexpr double difference_step = 0.01;
/// An eigenvalue of the curvature, scaled to a unit diagonal, below this is taken for zero.
constexpr double least_eigenvalue = 1e-6;
/// The share of such a direction that leaves a coordinate undetermined.
constexpr double undetermined_share = 1e-4;

/// Coefficients are not differenced: among them the average information is all but exact.
MatrixXd observed_information(Objective& objective, const Optimum& optimum,
                              const std::vector<Index>& inside) {
  const Index coefficients =
      objective.laplace().takes_coefficients() ? objective.laplace().coefficient_mode().size() : 0;
  const Index parameters = objective.size() - coefficients;
  MatrixXd result = optimum.information;
  for (const Index k : inside) {
    if (k >= parameters) break;
    const double step = difference_step / std::sqrt(std::max(optimum.information(k, k), 1.0));
    const auto slope_at = [&](double coordinate) {
      VectorXd point = optimum.point;
      point[k] = coordinate;
      objective.value(point);
      return objective.gradient();
    };
    const double below = std::max(optimum.point[k] - step, objective.lower()[k]);
    const double above = std::min(optimum.point[k] + step, objective.upper()[k]);
    const VectorXd slope_below = slope_at(below);
    result.col(k) = (slope_below - slope_at(above)) / (above - below);
  }
  result.topRightCorner(parameters, coefficients) =
      result.bottomLeftCorner(coefficients, parameters).transpose();
  return (result + result.transpose()) / 2;
}

}  // namespace

MatrixXd optimum_covariance(Objective& objective, const Optimum& optimum, Information information) {
  constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
  MatrixXd covariance = VectorXd::Constant(objective.size(), unknown).asDiagonal();
  std::vector<Index> inside;
  for (Index k = 0; k < objective.size(); ++k) {
    if (!optimum.on_boundary[k]) inside.push_back(k);
  }
  if (inside.empty()) return covariance;
  const MatrixXd whole = information == Information::average
                             ? optimum.information
                             : observed_information(objective, optimum, inside);
  const MatrixXd curvature = whole(inside, inside);
  const VectorXd scales = curvature.diagonal()
                              .cwiseAbs()
                              .cwiseMax(std::numeric_limits<double>::min())
                              .cwiseSqrt()
                              .cwiseInverse();
  const Eigen::SelfAdjointEigenSolver<MatrixXd> spectrum(scales.asDiagonal() * curvature *
                                                         scales.asDiagonal());
  MatrixXd inverse = MatrixXd::Zero(scales.size(), scales.size());
  for (Index t = 0; t < scales.size(); ++t) {
    const VectorXd direction = spectrum.eigenvectors().col(t);
    const double eigenvalue = spectrum.eigenvalues()[t];
    if (eigenvalue > least_eigenvalue) {
      const VectorXd scaled = direction.cwiseProduct(scales);
      inverse += scaled * scaled.transpose() / eigenvalue;
      continue;
    }
    for (Index k = 0; k < scales.size(); ++k) {
      if (direction[k] * direction[k] > undetermined_share) inverse(k, k) = unknown;
    }
  }
  covariance(inside, inside) = inverse;
  return covariance;
}

}  // namespace gmrf
