#pragma once

#include "inference/mode.hpp"

namespace gmrf {

/// The posterior at one value of the parameters.
struct Conditional {
  Conditional(const Mode& mode, const Dispersion& dispersion);

  std::vector<double> theta;
  Marginals::Part coefficients;  ///< β, in the units of X.
  Marginals::Part fitted;        ///< η at the rows of the data.
  LeaveOneOut left_out;
};

/// The same for η = Bᵀx + Cβ, where `by_row` is B and `covariates` is C.
[[nodiscard]] Marginals::Part predict_at(const Mode& mode, const SparseMatrix& by_row,
                                         const MatrixView& covariates);

/// The posterior of a regression, as a mixture over values of its parameters. It holds no factor,
/// and many threads may question it at once.
struct MixturePosterior {
  std::shared_ptr<const StackedModel> model;
  Method method;
  std::vector<Conditional> parts;
  std::vector<double> weights;  ///< Of the parts; they sum to 1.

  /// The mixture of marginals(part).
  [[nodiscard]] Marginals mix(FunctionRef<Marginals::Part(const Conditional&)> marginals) const;

  // As in Fit.
  [[nodiscard]] Marginals predict(const std::vector<SparseView>& projections,
                                  const MatrixView& covariates) const;
  [[nodiscard]] LeaveOneOut leave_one_out() const;
};

}  // namespace gmrf
