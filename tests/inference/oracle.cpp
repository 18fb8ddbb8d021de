#include "inference/oracle.hpp"

#include <Eigen/Eigenvalues>
#include <numbers>

#include "gmrf/field/field.hpp"

namespace gmrf::testing {

MatrixXd Draws::normals(Index rows, Index columns) {
  MatrixXd result(rows, columns);
  std::normal_distribution<double> normal;
  std::generate_n(result.data(), result.size(), [&] { return normal(engine_); });
  return result;
}

std::vector<Index> Draws::indices(Index count, Index size) {
  std::vector<Index> result(count);
  for (Index& index : result) index = static_cast<Index>(engine_() % size);
  return result;
}

VectorXd Draws::poisson(const VectorXd& means) {
  VectorXd result = means;
  for (double& value : result) value = std::poisson_distribution<int>(value)(engine_);
  return result;
}

VectorXd Draws::binomial(int trials, const VectorXd& log_odds) {
  VectorXd result = log_odds;
  for (double& value : result)
    value = std::binomial_distribution<int>(trials, 1 / (1 + std::exp(-value)))(engine_);
  return result;
}

VectorXd Draws::effects(const Model& model, const VectorView& theta) {
  Field field(model.precision_view(theta));
  const ModelTraits& traits = model.traits();
  if (traits.null_space.columns > 0) {
    field = field.constrain(to_eigen(traits.null_space).transpose(),
                            std::vector(traits.null_space.columns, 0.0));
  }
  const VectorXd nodes = field.sample(1, engine_());
  return traits.loadings.rows == 0 ? nodes : VectorXd(to_eigen(traits.loadings) * nodes);
}

Graph lattice_graph(Index side) {
  std::vector<std::vector<Index>> neighbours(side * side);
  const auto link = [&](Index i, Index j) {
    neighbours[i].push_back(j);
    neighbours[j].push_back(i);
  };
  for (Index i = 0; i < side * side; ++i) {
    if (i % side > 0) link(i, i - 1);
    if (i >= side) link(i, i - side);
  }
  return Graph(neighbours);
}

Graph islands() { return Graph(std::vector<std::vector<Index>>{{1}, {0, 2}, {1}, {4}, {3}, {}}); }

MatrixXd dense(const SparseView& matrix) { return to_eigen(matrix).toDense(); }

MatrixXd inverse(const MatrixXd& matrix) { return Pseudoinverse(matrix).inverse; }

Pseudoinverse::Pseudoinverse(const MatrixXd& matrix) {
  const Eigen::SelfAdjointEigenSolver<MatrixXd> spectrum(matrix);
  MatrixXd scaled = spectrum.eigenvectors();
  for (Index k = 0; k < matrix.rows(); ++k) {
    const double value = spectrum.eigenvalues()[k];
    const bool counts = value > 1e-12 * spectrum.eigenvalues().maxCoeff();
    scaled.col(k) *= counts ? 1 / value : 0;
    log_determinant += counts ? std::log(value) : 0;
    rank += counts ? 1 : 0;
  }
  inverse = scaled * spectrum.eigenvectors().transpose();
}

MatrixXd covariance_at(const Model& model, const VectorView& theta,
                       const std::vector<Index>& sites) {
  MatrixXd covariance = inverse(dense(model.precision_view(theta)));
  if (model.traits().loadings.rows > 0) {
    const MatrixXd loadings = dense(model.traits().loadings);
    covariance = loadings * covariance * loadings.transpose();
  }
  return covariance(sites, sites);
}

GeneralisedLeastSquares::GeneralisedLeastSquares(const MatrixXd& covariance,
                                                 const MatrixXd& covariates,
                                                 const VectorXd& values) {
  const Pseudoinverse whole(covariance);
  precision = whole.inverse;
  const MatrixXd weighted = precision * covariates;
  const Pseudoinverse fixed(covariates.transpose() * weighted);
  coefficient_covariance = fixed.inverse;
  coefficients = fixed.inverse * (weighted.transpose() * values);
  projector = precision - weighted * fixed.inverse * weighted.transpose();
  const double log_two_pi = std::log(2 * std::numbers::pi);
  ml = -(values.size() * log_two_pi + whole.log_determinant + values.dot(projector * values)) / 2;
  reml = ml + (covariates.cols() * log_two_pi - fixed.log_determinant) / 2;
}

VectorXd central_differences(const std::function<double(const VectorXd&)>& function,
                             const VectorXd& point) {
  constexpr double step = 1e-5;
  VectorXd slopes(point.size());
  for (Index k = 0; k < point.size(); ++k) {
    const VectorXd shift = step * VectorXd::Unit(point.size(), k);
    slopes[k] = (function(point + shift) - function(point - shift)) / (2 * step);
  }
  return slopes;
}

double discrepancy(const MatrixView& actual, const MatrixView& expected) {
  if (actual.rows != expected.rows || actual.columns != expected.columns) return INFINITY;
  double difference = 0;
  double size = 0;
  for (Index j = 0; j < actual.columns; ++j) {
    for (Index i = 0; i < actual.rows; ++i) {
      if (std::isnan(actual(i, j) - expected(i, j))) return INFINITY;
      difference = std::max(difference, std::abs(actual(i, j) - expected(i, j)));
      size = std::max(size, std::abs(expected(i, j)));
    }
  }
  return difference / size;
}

}  // namespace gmrf::testing
