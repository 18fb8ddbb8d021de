#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "gmrf/inference/marginals.hpp"
#include "gmrf/inference/regression.hpp"

namespace gmrf {

/// The fields are always integrated out: exactly for Gaussian data, and for counts by Laplace's
/// approximation. With ml and reml, any priors' log densities are added to what is maximised.
enum class Method {
  ml,     ///< Maximises over the coefficients and the parameters.
  reml,   ///< Integrates the coefficients out, under a flat prior.
  bayes,  ///< Also integrates over the free parameters: at most four, each with a proper prior.
};

/// Where the parameters' standard errors come from.
enum class Information {
  observed,  ///< Differences of the exact gradient: two more evaluations for each parameter.
  average,   ///< The mean of the observed and the expected information, which takes none.
};

struct FitOptions {
  Method method = Method::reml;
  Information information = Information::observed;
  /// The search ends when its next step is expected to add less than this to the log-likelihood.
  /// The parameters are then within about √(2 · tolerance) standard errors of the optimum.
  double tolerance = 1e-8;
  /// A search that needs more evaluations of the likelihood has not converged.
  int most_evaluations = 300;
  Options options = {};
};

/// Told the count and the result of each evaluation of the likelihood; returns false to cancel.
using FitProgress = std::function<bool(int evaluations, double log_likelihood)>;

/// The search for the parameters, or for the mode of the fields, did not reach an optimum.
class GMRF_API NotConverged : public Error {
 public:
  using Error::Error;
};

/// A parameter or a coefficient. Under Method::bayes, these are posterior moments.
struct Estimate {
  std::string name;
  double estimate = 0;
  /// The standard error: 0 if fixed, and NaN on a boundary or where the data do not determine it.
  double sd = 0;
  /// Whether the likelihood is highest at a limit of the parameter, such as a variance of 0.
  bool on_boundary = false;
  ParameterHandle handle = {};  ///< For a parameter.
};

/// Each row as predicted from all the others, with the coefficients integrated out.
struct LeaveOneOut {
  std::vector<double> means;          ///< Of the linear predictor.
  std::vector<double> variances;      ///< Of the linear predictor, so without the noise.
  std::vector<double> log_densities;  ///< Of the value; NaN where it is missing.
  double log_score = 0;               ///< The mean of those: higher is better.
};

struct FitState;

/// A fitted regression. Immutable, cheap to copy and safe to share between threads. It holds no
/// factor, so each prediction factors once for each setting of the parameters.
///
/// Predictions include the uncertainty of the coefficients. For counts, means are corrected for
/// the skewness of the likelihood.
class GMRF_API Fit {
 public:
  /// Fits, on one analysis.
  /// @throws InvalidInput if covariates are collinear, with one another or with a free direction
  /// of a field, or a parameter is outside its limits.
  /// @throws NotPositiveDefinite if the data leave a direction of a field free.
  /// @throws NotConverged, MemoryLimitExceeded, Cancelled
  explicit Fit(const Regression& regression, const FitOptions& options = {},
               const FitProgress& progress = {});

  /// The marginal log-likelihood at the optimum, without priors; under Method::bayes, the
  /// restricted one at the posterior mode.
  [[nodiscard]] double log_likelihood() const;
  /// In the order of Regression::parameters().
  [[nodiscard]] const std::vector<Estimate>& parameters() const;
  /// In the order added.
  [[nodiscard]] const std::vector<Estimate>& coefficients() const;
  /// The parameter or coefficient of that name. @throws InvalidInput if there is none.
  [[nodiscard]] const Estimate& operator[](const std::string& name) const;
  [[nodiscard]] const Estimate& operator[](const ParameterHandle& handle) const;
  /// How often the likelihood was evaluated.
  [[nodiscard]] int evaluations() const;

  /// The linear predictor at the rows of the data.
  [[nodiscard]] Marginals fitted() const;

  /// The linear predictor at new rows, given a projection for each field and the columns of X,
  /// both in the order added and with the intercept's ones. A projection or an X that is left
  /// empty counts as zero, which gives the effect of the rest alone.
  /// @throws InvalidInput if sizes disagree or a value is not finite.
  [[nodiscard]] Marginals predict(const std::vector<SparseView>& projections,
                                  const MatrixView& covariates = {}) const;

  /// From one selected inversion. It is exact for Gaussian data at given parameters.
  [[nodiscard]] LeaveOneOut leave_one_out() const;

 private:
  std::shared_ptr<const FitState> state_;
};

class LaplaceLikelihood;

/// The log-likelihood that Method::ml or Method::reml maximises, for callers with an optimiser or
/// a sampler of their own. One thread may use it at a time.
class GMRF_API MarginalLikelihood {
 public:
  /// Analyses. @throws InvalidInput as Fit does.
  explicit MarginalLikelihood(const Regression& regression, Method method = Method::reml,
                              const Options& options = {});
  MarginalLikelihood(MarginalLikelihood&& other) noexcept;
  MarginalLikelihood& operator=(MarginalLikelihood&& other) noexcept;
  ~MarginalLikelihood();

  /// The value at θ, which has every one of Regression::parameters(), fixed or not; for counts
  /// under Method::ml, the coefficients follow. Unless `gradient` is empty, also its exact
  /// derivative by each.
  /// @throws InvalidInput, NotPositiveDefinite, NotConverged
  double operator()(const VectorView& theta, const MatrixSpan& gradient = {});

 private:
  std::vector<Parameter> parameters_;
  std::unique_ptr<LaplaceLikelihood> laplace_;
};

}  // namespace gmrf
