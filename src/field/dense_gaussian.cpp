#include "gmrf/field/dense_gaussian.hpp"

#include <cmath>
#include <numeric>

#include "field/constraints.hpp"
#include "sparse/dense_algebra.hpp"
#include "sparse/import.hpp"
#include "sparse/results.hpp"
#include "support/constants.hpp"
#include "support/messages.hpp"

namespace gmrf::detail {
namespace {

using Cause = NotPositiveDefinite::Cause;
using Matrix = Eigen::Map<Eigen::MatrixXd, 0, Eigen::OuterStride<>>;
using ConstMatrix = Eigen::Map<const Eigen::MatrixXd, 0, Eigen::OuterStride<>>;

/// A node that the others leave less than this fraction of its variance is determined by them.
constexpr double determined_fraction = 1e-12;
/// The value given for such a node may differ from the determined one by this fraction of its prior
/// deviation, plus the share of its size that constraints may disagree by.
constexpr double deviation_tolerance = 1e-6;

Matrix map(const MatrixSpan& span) {
  return {span.data, span.rows, span.columns, Eigen::OuterStride<>(span.stride)};
}

ConstMatrix map(const MatrixView& view) {
  return {view.data, view.rows, view.columns, Eigen::OuterStride<>(view.stride)};
}

void check_vector(const VectorView& vector, Index size, const std::string& name) {
  Tasks tasks({.threads = 1});
  if (vector.columns != 1) throw InvalidInput(name + " must have one column");
  check_dense(vector, size, name, tasks);
}

/// @throws NotPositiveDefinite unless `remaining`, what is left of a node's `variance`, is zero or
/// more. @return whether it is zero.
bool is_determined(Index node, double remaining, double variance) {
  if (remaining < -deviation_tolerance * variance) {
    throw NotPositiveDefinite(
        Cause::indefinite,
        "the covariance is indefinite: the other nodes leave node {} a negative variance", {node});
  }
  return remaining <= determined_fraction * variance;
}

/// The lower triangle is L, with Σ = LLᵀ.
Eigen::MatrixXd cholesky(const MatrixView& covariance) {
  Eigen::MatrixXd factor = map(covariance);
  const Index factored = dense_cholesky(factor);
  for (Index j = 0; j < factor.cols(); ++j) {
    const double pivot = j < factored ? factor(j, j) * factor(j, j) : factor(j, j);
    if (is_determined(j, pivot, covariance(j, j)) || j == factored) {
      throw NotPositiveDefinite(
          Cause::singular,
          "the covariance is singular: node {} is fixed, or determined by those before it", {j});
    }
  }
  return factor;
}

}  // namespace

void check_gaussian(const VectorView& mean, const MatrixView& covariance) {
  Tasks tasks({.threads = 1});
  check_vector(mean, mean.rows, "the mean");
  check_dense(covariance, mean.rows, "the covariance", tasks);
  if (covariance.columns != mean.rows) throw InvalidInput("the covariance is not square");
  for (Index j = 0; j < mean.rows; ++j) {
    if (covariance(j, j) < 0) throw InvalidInput("the variance of node {} is negative", {j});
    for (Index i = 0; i < j; ++i) {
      const double scale = std::sqrt(covariance(i, i)) * std::sqrt(covariance(j, j));
      if (std::abs(covariance(i, j) - covariance(j, i)) <= symmetry_tolerance * scale) continue;
      throw InvalidInput("the covariance is not symmetric at ({}, {})", {i, j});
    }
  }
}

// Conditions on one node at a time, starting with the one that keeps the largest share of its
// variance.
void condition_gaussian(const MatrixSpan& mean, const MatrixSpan& covariance, const NodeSpan& nodes,
                        const VectorView& values) {
  const Buffer<Node> fixed = import_nodes(nodes, mean.rows, "the nodes to fix");
  check_vector(values, nodes.size, "the list of fixed values");
  Matrix sigma = map(covariance);
  const Eigen::VectorXd variances = sigma.diagonal();
  const auto clear = [&](Index node) {
    sigma.row(node).setZero();
    sigma.col(node).setZero();
  };
  for (Index i = 0; i < mean.rows; ++i) {
    if (variances[i] == 0) clear(i);  // Its covariances can only be rounding.
  }
  std::vector<Index> waiting(fixed.size());
  std::iota(waiting.begin(), waiting.end(), 0);
  while (!waiting.empty()) {
    const auto next = std::ranges::max_element(waiting, {}, [&](Index k) {
      return variances[fixed[k]] > 0 ? sigma(fixed[k], fixed[k]) / variances[fixed[k]] : 0;
    });
    const Node node = fixed[*next];
    const double value = values(*next);
    waiting.erase(next);
    const double gap = value - mean(node);
    if (!is_determined(node, sigma(node, node), variances[node])) {
      const double deviation = std::sqrt(sigma(node, node));
      const Eigen::VectorXd gain = sigma.col(node) / deviation;
      map(mean).col(0) += gain * (gap / deviation);
      sigma.noalias() -= gain * gain.transpose();
    } else if (std::abs(gap) > deviation_tolerance * std::sqrt(variances[node]) +
                                   agreement_tolerance * std::abs(value)) {
      throw InvalidInput("node {} cannot be " + number_text(value, 15) +
                             ": it is already determined as " + number_text(mean(node), 15),
                         {node});
    }
    mean(node) = value;
    clear(node);
  }
  for (Index i = 0; i < mean.rows; ++i) {
    if (is_determined(i, sigma(i, i), variances[i])) clear(i);
  }
  Tasks tasks({.threads = 1});
  check_overflow(mean, "the mean of node {}", tasks);
}

void select_gaussian(const VectorView& mean, const MatrixView& covariance, const NodeSpan& keep,
                     const MatrixSpan& kept_mean, const MatrixSpan& kept_covariance) {
  const Buffer<Node> nodes = import_nodes(keep, mean.rows, "the nodes to keep");
  for (Index j = 0; j < keep.size; ++j) {
    kept_mean(j) = mean(nodes[j]);
    for (Index i = 0; i < keep.size; ++i) kept_covariance(i, j) = covariance(nodes[i], nodes[j]);
  }
}

void invert_covariance(const MatrixView& covariance, const MatrixSpan& precision) {
  Eigen::MatrixXd root = Eigen::MatrixXd::Identity(covariance.rows, covariance.rows);
  solve_lower(cholesky(covariance), root);
  dense_cross_product(root, root, precision);
  Tasks tasks({.threads = 1});
  check_overflow(precision, "the precision of node {}", tasks);
}

double gaussian_log_density(const VectorView& mean, const MatrixView& covariance,
                            const VectorView& point) {
  check_vector(point, mean.rows, "the point");
  const Eigen::MatrixXd factor = cholesky(covariance);
  Eigen::MatrixXd whitened = map(point) - map(mean);
  solve_lower(factor, whitened);
  if (!whitened.allFinite()) return -infinity;
  return -factor.diagonal().array().log().sum() -
         (mean.rows * log_two_pi + whitened.squaredNorm()) / 2;
}

}  // namespace gmrf::detail
