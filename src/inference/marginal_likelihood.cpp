#include "inference/laplace.hpp"
#include "models/parameter.hpp"

namespace gmrf {

using Eigen::MatrixXd;
using Eigen::VectorXd;

MarginalLikelihood::MarginalLikelihood(const Regression& regression, Method method,
                                       const Options& options)
    : parameters_(regression.parameters()),
      laplace_(std::make_unique<Laplace>(std::make_shared<const Design>(regression.data(), options),
                                         method)) {
  if (!laplace_->takes_coefficients()) return;
  for (const Covariate& covariate : regression.data()->covariates)
    parameters_.push_back(Parameter::real(covariate.name, 0));
}

MarginalLikelihood::MarginalLikelihood(MarginalLikelihood&& other) noexcept = default;
MarginalLikelihood& MarginalLikelihood::operator=(MarginalLikelihood&& other) noexcept = default;
MarginalLikelihood::~MarginalLikelihood() = default;

double MarginalLikelihood::operator()(const VectorView& theta, const MatrixSpan& gradient) {
  const Index size = std::ssize(parameters_);
  if (gradient.rows != 0 && (gradient.rows != size || gradient.columns != 1)) {
    throw InvalidInput("the gradient must be a vector of " + std::to_string(size) + " values");
  }
  VectorXd point = Eigen::Map<const VectorXd>(checked_values(parameters_, theta).data(), size);
  const MatrixXd none;
  const MatrixXd& transform =
      laplace_->takes_coefficients() ? laplace_->design().covariates.transform : none;
  const auto to_own = transform.triangularView<Eigen::Upper>();
  point.tail(transform.rows()) = to_own.solve(VectorXd(point.tail(transform.rows())));
  const double value = laplace_->evaluate(point);
  if (gradient.rows == 0) return value;
  VectorXd slopes = laplace_->gradient();
  slopes.tail(transform.rows()) = to_own.transpose().solve(VectorXd(slopes.tail(transform.rows())));
  std::copy_n(slopes.data(), size, gradient.data);
  return value;
}

}  // namespace gmrf
