#include "fit/covariates.hpp"

#include "fit/family.hpp"

namespace gmrf {
namespace {

/// A covariate is collinear if the earlier ones leave less than this fraction of it.
constexpr double collinearity_tolerance = 1e-10;
/// The earlier ones that are named are those that supply at least this fraction.
constexpr double named_share = 1e-6;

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
  return result;
}

}  // namespace gmrf
