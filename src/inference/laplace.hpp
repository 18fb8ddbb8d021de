#pragma once

#include <Eigen/Cholesky>

#include "gmrf/inference/fit.hpp"
#include "inference/design.hpp"

namespace gmrf {

/// The linear predictor at the rows of the data, at one setting of the parameters.
struct RowPosterior {
  Marginals::Part fitted;
  LeaveOneOut left_out;
};

/// The fields and the coefficients integrated out by Laplace's method, which is exact for Gaussian
/// data:
///
///     ℓ = log p(y | η̂) − ½ x̂ᵀΛx̂ + ½ log|Λ| − ½ log|H| − ½ log|S| + a constant.
///
/// The coefficients stay outside the sparse matrix. With Σ = H⁻¹, the fields follow them as
/// G = ΣAᵀWX, and their precision is S = (X − AG)ᵀW(X − AG) + GᵀΛG. Under Method::ml, the term in S
/// is left out.
class Laplace {
 public:
  Laplace(std::shared_ptr<const Design> design, Method method);

  [[nodiscard]] const Design& design() const { return *design_; }

  /// Whether β follows the parameters in θ. Under ml for counts it does, because H depends on it;
  /// otherwise it is found along with x.
  [[nodiscard]] bool takes_coefficients() const { return takes_coefficients_; }

  /// Finds the mode, starting from the last one, and returns ℓ. Coefficients are those of X̃.
  /// @throws NotPositiveDefinite, NotConverged
  double evaluate(const Eigen::VectorXd& theta);

  /// For counts, the mode is found until no linear predictor moves by more than this.
  void set_mode_tolerance(double tolerance) { mode_tolerance_ = tolerance; }

  // The rest is about the last evaluation, which must have succeeded.

  /// ∂ℓ/∂θ.
  [[nodiscard]] Eigen::VectorXd gradient();

  /// The average information about the parameters numbered `wanted`, for steps in which θₖ changes
  /// by units[k]. It approximates −∂²ℓ and is never negative.
  [[nodiscard]] Eigen::MatrixXd information(std::span<const Index> wanted,
                                            const Eigen::VectorXd& units);

  /// The mode of the coefficients of X̃.
  [[nodiscard]] const Eigen::VectorXd& coefficient_mode() const { return mode_.coefficients; }

  /// Of β, in the units of X.
  [[nodiscard]] Eigen::VectorXd coefficient_means();
  [[nodiscard]] Eigen::VectorXd coefficient_variances() const;

  [[nodiscard]] RowPosterior rows();

  /// The linear predictor for the columns of `by_row` and the rows of X.
  [[nodiscard]] Marginals::Part predict(const SparseMatrix& by_row,
                                        const Eigen::MatrixXd& covariates);

 private:
  /// How the fields would absorb columns Q of data.
  struct Response {
    Eigen::MatrixXd fields;     ///< E = ΣAᵀWQ.
    Eigen::MatrixXd stiffness;  ///< ΛE.
    Eigen::MatrixXd residuals;  ///< Q − AE.
  };

  /// A value of (x, β), or a change in one.
  struct Latent {
    Eigen::VectorXd fields;
    Eigen::VectorXd coefficients;
  };

  /// What takes a selected inversion.
  struct Spread {
    SparseMatrix covariance;  ///< Σ on the pattern of H.
    /// From the mode to the mean, to first order: −½ Cov(·, η) (w′ ∘ Var η). Zero if Gaussian.
    Latent shift;
    /// For counts, diag(AΣAᵀ), and the derivative of ℓ's determinants by each η.
    Eigen::VectorXd row_variances;
    Eigen::VectorXd pull;
  };

  [[nodiscard]] ParameterValues parameters_of(const Component& component) const {
    return component.parameters_in(ParameterValues(theta_.data(), theta_.size()));
  }
  [[nodiscard]] double noise() const { return data_.family == Family::gaussian ? theta_[0] : 0; }
  [[nodiscard]] bool is_exact() const { return data_.family == Family::exact; }

  // laplace.cpp: the mode.
  void start_afresh();
  /// Moves there. @return log p(y | η) − ½ xᵀΛx, without constants.
  double move_to(Latent point);
  void factorise();
  void factor_coefficients();
  [[nodiscard]] Latent newton_step();
  double find_mode();
  [[nodiscard]] Eigen::MatrixXd times_prior(const MatrixView& columns);
  /// ΣB, which for exact data is 0 at the observed nodes.
  [[nodiscard]] Eigen::MatrixXd times_covariance(Eigen::MatrixXd columns);
  [[nodiscard]] Eigen::VectorXd predictors_of(const Latent& point);
  /// Also turns `extra` columns B into ΣB, in the same solve.
  [[nodiscard]] Response respond(const Eigen::MatrixXd& columns, Eigen::MatrixXd& extra);
  /// Q₁ᵀ Cov(y)⁻¹ Q₂, as a sum that does not cancel.
  [[nodiscard]] Eigen::MatrixXd overlap(const Response& first, const Response& second) const;

  // laplace_derivatives.cpp.
  [[nodiscard]] const Spread& spread();
  /// M L⁻ᵀ for S = LLᵀ: its rows' squares sum to the variances of Mβ.
  [[nodiscard]] Eigen::MatrixXd whitened(const Eigen::MatrixXd& matrix) const;
  [[nodiscard]] double noise_gradient();
  void add_field_gradient(std::size_t field, std::span<double> gradient);
  [[nodiscard]] Eigen::MatrixXd field_changes(std::size_t field, std::span<const Index> wanted,
                                              const Eigen::VectorXd& units);

  // laplace_prediction.cpp.
  /// How much of Spread::shift leads to the mean.
  [[nodiscard]] double shift_fraction();
  /// The mode, corrected for the skewness of counts.
  [[nodiscard]] Latent mean();
  [[nodiscard]] LeaveOneOut leave_out_exact(const Marginals::Part& fitted);
  /// Also writes each observed row's Weighed::weight.
  [[nodiscard]] LeaveOneOut leave_out_noisy(const Marginals::Part& fitted,
                                            Eigen::VectorXd& mean_weights);

  std::shared_ptr<const Design> design_;
  const RegressionData& data_;
  bool is_restricted_;
  bool takes_coefficients_;
  double mode_tolerance_ = 1e-10;
  Tasks tasks_;
  ConstrainedFactor factor_;
  std::vector<std::unique_ptr<ModelSolver>> solvers_;
  std::vector<SparseMatrix> priors_;
  Buffer<double> unit_gram_;  ///< For Gaussian data, AᵀWA at a noise of 1.

  Eigen::VectorXd theta_;
  bool has_mode_ = false;
  Latent mode_;
  Eigen::VectorXd stiffness_;  ///< Λx̂.
  Eigen::VectorXd predictors_;
  Eigen::VectorXd scores_;
  Eigen::VectorXd weights_;
  Eigen::VectorXd skewnesses_;
  Response covariates_;
  Eigen::LLT<Eigen::MatrixXd> coefficient_precision_;
  std::optional<Spread> spread_;
};

}  // namespace gmrf
