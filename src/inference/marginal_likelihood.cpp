#include "inference/laplace.hpp"
#include "models/parameter.hpp"
#include "sparse/dense_algebra.hpp"
#include "support/format.hpp"

namespace gmrf {

MarginalLikelihood::MarginalLikelihood(const Regression& regression, Method method,
                                       const Options& options)
    : parameters_(regression.parameters()),
      laplace_(std::make_unique<LaplaceLikelihood>(
          std::make_shared<const StackedModel>(regression.data(), options), method)) {
  if (!laplace_->mode().model.searches_coefficients(method)) return;
  for (const Covariate& covariate : regression.data()->covariates)
    parameters_.push_back(Parameter::real(covariate.name, 0));
}

MarginalLikelihood::MarginalLikelihood(MarginalLikelihood&& other) noexcept = default;
MarginalLikelihood& MarginalLikelihood::operator=(MarginalLikelihood&& other) noexcept = default;
MarginalLikelihood::~MarginalLikelihood() = default;

// The caller's coefficients are β, and the likelihood takes T⁻¹β.
double MarginalLikelihood::operator()(const VectorView& theta, const MatrixSpan& gradient) {
  const Index size = std::ssize(parameters_);
  if (gradient.rows != 0 && (gradient.rows != size || gradient.columns != 1))
    throw InvalidInput(formatted("the gradient must be a vector of {} values", size));
  const Mode& mode = laplace_->mode();
  Eigen::MatrixXd lower;  // Tᵀ.
  if (mode.model.searches_coefficients(mode.method))
    lower = mode.model.covariates.transform.transpose();
  const auto coefficients_in = [&](double* all) {
    return MatrixSpan(all + size - lower.rows(), lower.rows(), 1, lower.rows());
  };
  std::vector<double> point = checked_values(parameters_, theta);
  solve_lower_transposed(lower, coefficients_in(point.data()));
  const double value = laplace_->evaluate(std::move(point));
  if (gradient.rows == 0) return value;
  std::ranges::copy(laplace_->gradient(), gradient.data);
  solve_lower(lower, coefficients_in(gradient.data));
  return value;
}

}  // namespace gmrf
