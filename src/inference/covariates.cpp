#include "inference/covariates.hpp"

#include <Eigen/Cholesky>

#include "likelihoods/family.hpp"

namespace gmrf {
namespace {

/// A covariate is collinear if the earlier ones leave less than this fraction of it.
constexpr double collinearity_tolerance = 1e-10;
/// The earlier ones that are named are those that supply at least this fraction.
constexpr double named_share = 1e-6;
/// Along a direction that separates, a row stays put if it moves by less than this fraction of the
/// farthest. Newton's method gains a factor of e on that with each step.
constexpr double separation_tolerance = 1e-7;
/// The covariates that are named are those that supply at least this fraction of that direction.
constexpr double separating_share = 1e-4;
constexpr int most_newton_steps = 50;
constexpr int most_halvings = 30;
/// A Newton step that moves no linear predictor by more than this is close to a finite optimum.
constexpr double settled_step = 1e-3;

/// `shares` is the size of each earlier covariate's part in covariate number shares.size().
[[noreturn]] void throw_collinear(const RegressionData& data, const Eigen::VectorXd& shares) {
  std::string others;
  for (Index k = 0; k < shares.size(); ++k) {
    if (shares[k] > named_share * shares.sum())
      others += (others.empty() ? "" : ", ") + data.covariates[k].name;
  }
  const std::string fault = others.empty()          ? "is zero"
                            : others == "intercept" ? "is constant"
                                                    : "is collinear with " + others;
  throw InvalidInput("the covariate " + data.covariates[shares.size()].name + " " + fault +
                     " in the rows that have a value; leave it out");
}

/// Whether the linear predictors can follow `moves` for ever: only rows with a count of 0 fall, and
/// only rows with nothing but successes rise.
bool separates(const RegressionData& data, const Eigen::VectorXd& moves) {
  const double tolerance = separation_tolerance * moves.lpNorm<Eigen::Infinity>();
  for (Index row = 0; row < data.rows(); ++row) {
    const bool is_full = data.family == Family::binomial && data.values[row] == data.sizes[row];
    if (moves[row] < -tolerance && data.values[row] > 0) return false;
    if (moves[row] > tolerance && !is_full) return false;
  }
  return true;
}

/// `shares` is the size of each covariate's part in the direction that separates.
[[noreturn]] void throw_separated(const RegressionData& data, const Eigen::VectorXd& shares) {
  if (std::ranges::none_of(data.values, [](double count) { return count > 0; }))
    throw InvalidInput("every count is 0, so there is no rate to estimate");
  std::string names;
  for (Index k = 0; k < shares.size(); ++k) {
    if (shares[k] > separating_share * shares.sum() && data.covariates[k].name != "intercept")
      names += (names.empty() ? "" : " with ") + data.covariates[k].name;
  }
  if (names.empty())
    throw InvalidInput("every trial is a success, so there is no rate to estimate");
  throw InvalidInput("the covariate " + names + " sets apart rows " +
                     (data.family == Family::poisson ? "whose counts are all 0"
                                                     : "with no successes, or no failures") +
                     ", so its effect is infinite; leave it out, or merge categories");
}

/// Whether coefficients are finite does not depend on the fields. Without them, Newton's steps
/// either shrink or turn into a direction that separates. `sizes` are the covariates' norms.
void check_separation(const RegressionData& data, const OrthogonalCovariates& covariates,
                      const Eigen::VectorXd& sizes) {
  const Eigen::MatrixXd& columns = covariates.columns;
  Eigen::VectorXd scores(data.rows());
  Eigen::VectorXd weights(data.rows());
  const auto move_to = [&](const Eigen::VectorXd& point) {
    double sum = 0;
    for (Index row = 0; row < data.rows(); ++row) {
      const RowLikelihood term = row_likelihood(data, row, point[row], 0);
      scores[row] = term.score;
      weights[row] = term.weight;
      sum += term.value;
    }
    return sum;
  };
  Eigen::VectorXd predictors = columns * covariates.first_coefficients;
  double value = move_to(predictors);
  for (int count = 0; count < most_newton_steps; ++count) {
    const Eigen::MatrixXd precision = columns.transpose() * weights.asDiagonal() * columns;
    const Eigen::VectorXd step = precision.ldlt().solve(columns.transpose() * scores);
    Eigen::VectorXd moves = columns * step;
    for (Index row = 0; row < data.rows(); ++row) {
      if (!data.is_observed(row)) moves[row] = 0;
    }
    if (!moves.allFinite() || moves.lpNorm<Eigen::Infinity>() < settled_step) return;
    if (separates(data, moves))
      throw_separated(data, (covariates.transform * step).cwiseAbs().cwiseProduct(sizes));
    const double before = std::exchange(value, move_to(predictors + moves));
    for (int k = 0; k < most_halvings && !(value >= before); ++k) {
      moves /= 2;
      value = move_to(predictors + moves);
    }
    predictors += moves;
  }
}

}  // namespace

// Gram and Schmidt's method, twice over, which is as accurate as Householder's.
OrthogonalCovariates orthogonal_covariates(const RegressionData& data) {
  const Index count = std::ssize(data.covariates);
  Eigen::VectorXd shares(data.rows());
  Eigen::VectorXd predictors(data.rows());
  for (Index row = 0; row < data.rows(); ++row) {
    shares[row] = data.is_observed(row) ? 1 : 0;
    predictors[row] = data.is_observed(row) ? empirical_predictor(data, row) : 0;
  }
  if (count >= shares.sum()) {
    throw InvalidInput("too few rows have a value: " + std::to_string(std::lround(shares.sum())) +
                       ", for " + std::to_string(count) + " coefficients");
  }
  shares /= shares.sum();
  OrthogonalCovariates result{
      Eigen::MatrixXd(data.rows(), count), Eigen::MatrixXd::Identity(count, count), {}};
  Eigen::VectorXd sizes(count);
  for (Index j = 0; j < count; ++j) {
    auto column = result.columns.col(j);
    auto recipe = result.transform.col(j);
    column = Eigen::Map<const Eigen::VectorXd>(data.covariates[j].values.data(), data.rows());
    sizes[j] = std::sqrt(shares.dot(column.cwiseAbs2()));
    for (Index step = 0; step < 2 * j; ++step) {
      const double overlap = shares.cwiseProduct(column).dot(result.columns.col(step % j));
      column -= overlap * result.columns.col(step % j);
      recipe -= overlap * result.transform.col(step % j);
    }
    const double left = std::sqrt(shares.dot(column.cwiseAbs2()));
    if (!(left > collinearity_tolerance * sizes[j])) {
      throw_collinear(data, recipe.head(j).cwiseAbs().cwiseProduct(sizes.head(j)));
    }
    column /= left;
    recipe /= left;
  }
  result.first_coefficients = result.columns.transpose() * shares.cwiseProduct(predictors);
  if (data.has_counts() && count > 0) check_separation(data, result, sizes);
  return result;
}

}  // namespace gmrf
