#pragma once

#include <compare>
#include <memory>
#include <string>
#include <vector>

#include "gmrf/models/model.hpp"

namespace gmrf {

/// How a value y depends on its linear predictor η.
enum class Family {
  gaussian,  ///< y = η + noise.
  exact,     ///< y = η.
  poisson,   ///< y ~ Poisson(expected · exp η).
  binomial,  ///< y ~ Binomial(trials, 1/(1 + exp −η)).
};

/// Identifies a parameter by what it means: {0, Role::range} is the range of the first field. It
/// holds in every regression whose fields were added in the same order, and in their fits.
struct ParameterHandle {
  /// In place of a field, for a parameter of the likelihood.
  static constexpr int likelihood = -1;

  int field = likelihood;  ///< Numbered from 0, in the order added.
  Role role = Role::other;
  int ordinal = 0;  ///< Among the field's parameters of that role: 1 for "detail_range".

  /// "noise.sd".
  [[nodiscard]] static constexpr ParameterHandle noise() { return {likelihood, Role::sd}; }

  friend auto operator<=>(const ParameterHandle&, const ParameterHandle&) = default;
};

struct RegressionData;

/// Data, and the linear predictor η = Xβ + Σ Aₖxₖ that explains them: fixed effects β, and
/// independent fields xₖ, each with a model and a projection Aₖ from its sites to the data's rows.
///
/// Arguments are copied and checked at once: InvalidInput names the row. A value that is NaN is
/// missing; its row adds nothing to the likelihood, but is predicted by Fit::fitted().
class GMRF_API Regression {
 public:
  /// Row i has noise of variance sd²/weights[i], with weights of 1 by default. The parameter is
  /// "noise.sd", and starts at half the standard deviation of the values.
  [[nodiscard]] static Regression gaussian(const VectorView& values,
                                           const VectorView& weights = {});

  /// Values without noise, as in the classical CAR and SAR regressions. There must be one field,
  /// without constraints or loadings, and each row must be a different node of it.
  [[nodiscard]] static Regression exact(const VectorView& values);

  /// Expected counts are 1 by default.
  [[nodiscard]] static Regression poisson(const VectorView& counts,
                                          const VectorView& expected = {});
  [[nodiscard]] static Regression binomial(const VectorView& successes, const VectorView& trials);

  /// Adds a field. Its parameters are called `name`, a dot, and the model's names for them.
  Regression& add(const std::string& name, const ModelPointer& model, const SparseView& projection);

  /// The same when row i is at site sites[i].
  Regression& add(const std::string& name, const ModelPointer& model, const NodeSpan& sites);

  /// Adds a column of X.
  Regression& add_covariate(const std::string& name, const VectorView& column);

  /// Adds a column of ones, "intercept". There is none unless it is added.
  Regression& add_intercept();

  /// The parameter of that name, to start elsewhere, fix, limit or give a prior. The reference
  /// lasts until the next add().
  [[nodiscard]] Parameter& parameter(const std::string& name);
  [[nodiscard]] Parameter& parameter(const ParameterHandle& handle);

  /// "noise.sd" if there is one, then those of each field in the order added.
  [[nodiscard]] const std::vector<Parameter>& parameters() const { return parameters_; }
  /// One for each of parameters().
  [[nodiscard]] std::vector<ParameterHandle> handles() const;

  /// For the library's own use.
  [[nodiscard]] const std::shared_ptr<const RegressionData>& data() const { return data_; }

 private:
  explicit Regression(RegressionData data);

  std::shared_ptr<const RegressionData> data_;
  std::vector<Parameter> parameters_;
};

}  // namespace gmrf
