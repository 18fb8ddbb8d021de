#include "inference/covariates.hpp"

#include "gmrf/support/errors.hpp"
#include "models/parameter.hpp"
#include "sparse/dense_algebra.hpp"
#include "support/format.hpp"

namespace gmrf {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A covariate is collinear if the earlier ones leave less than this fraction of it.
constexpr double collinearity_tolerance = 1e-10;
/// The covariates span a constant if they reproduce all but this fraction of its square.
constexpr double constant_tolerance = 1e-9;
/// A row stays put along a direction if it moves by less than this fraction of the farthest. Each
/// Newton step towards an infinite coefficient brings the other rows a factor of e nearer to that.
constexpr double separation_tolerance = 1e-7;
constexpr int most_separation_steps = 50;
constexpr int most_separation_halvings = 30;
/// A Newton step that moves no linear predictor by more than this is close to a finite optimum.
constexpr double settled_step = 1e-3;

/// The covariates, but for `omitted`, that have more than `least` of the sum of `shares`.
std::string culprits(const RegressionData& data, const VectorXd& shares, double least,
                     std::string_view separator, std::string_view omitted = {}) {
  std::string names;
  for (Index k = 0; k < shares.size(); ++k) {
    if (!(shares[k] > least * shares.sum()) || data.covariates[k].name == omitted) continue;
    if (!names.empty()) names += separator;
    names += data.covariates[k].name;
  }
  return names;
}

/// `shares` is the size of each earlier covariate's part in covariate number shares.size().
[[noreturn]] void throw_collinear(const RegressionData& data, const VectorXd& shares) {
  const std::string others = culprits(data, shares, 1e-6, ", ");
  const std::string fault = others.empty()          ? "zero"
                            : others == "intercept" ? "constant"
                                                    : "collinear with " + others;
  throw InvalidInput(formatted("the covariate {} is {} in the rows that have a value; leave it out",
                               data.covariates[shares.size()].name, fault));
}

/// Whether the likelihood rises for ever as the linear predictors follow `moves`: only rows with
/// the lowest possible value fall, and only those with the highest rise.
bool separates(const Likelihood& likelihood, const VectorXd& moves) {
  const double tolerance = separation_tolerance * moves.lpNorm<Eigen::Infinity>();
  return std::ranges::all_of(likelihood.observed(), [&](Index row) {
    return std::abs(moves[row]) <= tolerance ||
           likelihood.extreme(row) == (moves[row] < 0 ? Extreme::lowest : Extreme::highest);
  });
}

/// `shares` is the size of each covariate's part in the direction that separates.
[[noreturn]] void throw_separated(const RegressionData& data, const VectorXd& shares) {
  const Likelihood& likelihood = *data.likelihood;
  const auto is_lowest = [&](Index row) { return likelihood.extreme(row) == Extreme::lowest; };
  if (std::ranges::all_of(likelihood.observed(), is_lowest))
    throw InvalidInput("every count is 0, so there is no rate to estimate");
  const std::string names = culprits(data, shares, 1e-4, " with ", "intercept");
  if (names.empty())
    throw InvalidInput("every trial is a success, so there is no rate to estimate");
  throw InvalidInput(
      formatted("the covariate {} sets apart {}, so its effect is infinite; leave it out, or merge "
                "categories",
                names, likelihood.extreme_rows()));
}

/// Whether the coefficients are finite does not depend on the fields. Without them, Newton's steps
/// either shrink or turn into a direction that separates. `norms` are those of the covariates.
void check_separation(const RegressionData& data, const OrthogonalCovariates& covariates,
                      const VectorXd& norms) {
  const Likelihood& likelihood = *data.likelihood;
  const std::vector<double> theta = checked_values(likelihood.parameters(), {});
  const MatrixXd& columns = covariates.columns;
  VectorXd scores = VectorXd::Zero(columns.rows());
  VectorXd weights = scores;
  const auto move_to = [&](const VectorXd& point) {
    double sum = 0;
    for (const Index row : likelihood.observed()) {
      const RowLikelihood term = likelihood.at(row, point[row], theta);
      scores[row] = term.score;
      weights[row] = term.weight;
      sum += term.value;
    }
    return sum;
  };
  VectorXd predictors = columns * covariates.first_coefficients;
  double value = move_to(predictors);
  MatrixXd root(columns.cols(), columns.cols());
  for (int count = 0; count < most_separation_steps; ++count) {
    dense_cross_product(columns, MatrixXd(weights.asDiagonal() * columns), root);
    if (dense_cholesky(root) < root.cols()) return;
    VectorXd step = columns.transpose() * scores;
    solve_lower(root, step);
    solve_lower_transposed(root, step);
    VectorXd moves = columns * step;
    for (Index row = 0; row < moves.size(); ++row) {
      if (!likelihood.is_observed(row)) moves[row] = 0;
    }
    if (!moves.allFinite() || moves.lpNorm<Eigen::Infinity>() < settled_step) return;
    if (separates(likelihood, moves))
      throw_separated(data, (covariates.transform * step).cwiseAbs().cwiseProduct(norms));
    const double before = std::exchange(value, move_to(predictors + moves));
    for (int k = 0; k < most_separation_halvings && !(value >= before); ++k) {
      moves /= 2;
      value = move_to(predictors + moves);
    }
    predictors += moves;
  }
}

}  // namespace

// Gram and Schmidt's method, twice over, which is as accurate as Householder's.
OrthogonalCovariates::OrthogonalCovariates(const RegressionData& data)
    : columns(data.likelihood->rows(), data.covariates.size()),
      transform(MatrixXd::Identity(columns.cols(), columns.cols())) {
  const Likelihood& likelihood = *data.likelihood;
  const Index observed = std::ssize(likelihood.observed());
  if (columns.cols() >= observed) {
    throw InvalidInput(
        formatted("too few rows have a value: {}, for {} coefficients", observed, columns.cols()));
  }
  VectorXd shares = VectorXd::Zero(columns.rows());
  VectorXd predictors = shares;
  for (const Index row : likelihood.observed()) {
    shares[row] = 1.0 / observed;
    predictors[row] = shares[row] * likelihood.rough_predictor(row);
  }
  VectorXd norms(columns.cols());
  for (Index j = 0; j < columns.cols(); ++j) {
    auto column = columns.col(j);
    auto recipe = transform.col(j);
    std::ranges::copy(data.covariates[j].values, column.data());
    norms[j] = std::sqrt(shares.dot(column.cwiseAbs2()));
    for (Index step = 0; step < 2 * j; ++step) {
      const double overlap = shares.cwiseProduct(column).dot(columns.col(step % j));
      column -= overlap * columns.col(step % j);
      recipe -= overlap * transform.col(step % j);
    }
    const double left = std::sqrt(shares.dot(column.cwiseAbs2()));
    if (!(left > collinearity_tolerance * norms[j]))
      throw_collinear(data, recipe.head(j).cwiseAbs().cwiseProduct(norms.head(j)));
    column /= left;
    recipe /= left;
  }
  first_coefficients = columns.transpose() * predictors;
  has_intercept = VectorXd(columns.transpose() * shares).squaredNorm() > 1 - constant_tolerance;
  if (!likelihood.is_quadratic() && columns.cols() > 0) check_separation(data, *this, norms);
}

}  // namespace gmrf
