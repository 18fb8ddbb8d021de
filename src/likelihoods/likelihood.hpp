// How the value y of each row depends on its linear predictor η and on parameters θ. Each file
// beside this one is one such distribution.
#pragma once

#include <cmath>
#include <string_view>

#include "gmrf/models/model.hpp"
#include "support/function_ref.hpp"

namespace gmrf {

/// log p(y | η, θ) of one row, and its derivatives by η.
struct RowLikelihood {
  double value = 0;
  double score = 0;
  double weight = 0;    ///< Minus the second derivative.
  double skewness = 0;  ///< The derivative of the weight.
};

/// One row's likelihood, integrated against a Gaussian distribution of its η.
struct RowIntegral {
  double log_density = 0;  ///< log ∫ p(y | η, θ) N(η; mean, variance) dη.
  double weight = 0;       ///< The mean of RowLikelihood::weight under that integrand.
};

/// Whether a value is the lowest or the highest possible, which is likeliest at η = −∞ or +∞.
enum class Extreme { none, lowest, highest };

/// The data of a regression and their distribution. Immutable.
///
/// log p of a row is at().value + constant() + normaliser(). The methods that take a row are for
/// observed rows only. θ starts with parameters(), and may go on with others.
class Likelihood {
 public:
  virtual ~Likelihood() = default;

  [[nodiscard]] Index rows() const { return std::ssize(values_); }
  [[nodiscard]] bool is_observed(Index row) const { return !std::isnan(values_[row]); }
  [[nodiscard]] const std::vector<Index>& observed() const { return observed_; }
  [[nodiscard]] double value(Index row) const { return values_[row]; }
  /// A weight, an expected count or a number of trials.
  [[nodiscard]] double size(Index row) const { return sizes_[row]; }

  [[nodiscard]] virtual RowLikelihood at(Index row, double predictor,
                                         ParameterValues theta) const = 0;
  /// The part of log p that depends on neither η nor θ.
  [[nodiscard]] virtual double constant(Index row) const = 0;
  /// A guess at η from the row alone.
  [[nodiscard]] virtual double rough_predictor(Index row) const { return value(row); }

  [[nodiscard]] virtual std::vector<Parameter> parameters() const { return {}; }
  /// The part of log p that depends on θ alone, and so is the same for every row.
  [[nodiscard]] virtual double normaliser(ParameterValues /*theta*/) const { return 0; }
  /// The derivatives by θₖ of log p, of the score and of the weight.
  [[nodiscard]] virtual RowLikelihood slope(Index /*row*/, double /*predictor*/,
                                            ParameterValues /*theta*/, Index /*k*/) const {
    return {};
  }

  /// Whether each weight is size() times one function of θ. Laplace's method is then exact.
  [[nodiscard]] virtual bool is_quadratic() const { return false; }
  /// Whether y = η, so that the data are constraints and at() is zero.
  [[nodiscard]] virtual bool is_exact() const { return false; }

  [[nodiscard]] virtual Extreme extreme(Index /*row*/) const { return Extreme::none; }
  /// What messages call the rows that are extreme.
  [[nodiscard]] virtual std::string_view extreme_rows() const { return "rows of extreme values"; }

  /// By quadrature, unless overridden. The integrand must be log-concave and largest near `mode`.
  /// The variance may be infinite.
  [[nodiscard]] virtual RowIntegral integral(Index row, double mean, double variance, double mode,
                                             ParameterValues theta) const;

  /// E exp η of each row where its RowIntegral::weight determines that, and NaN elsewhere.
  /// `has_intercept` says whether the covariates span a constant.
  [[nodiscard]] virtual std::vector<double> exponential_means(std::span<const double> /*weights*/,
                                                              bool /*has_intercept*/) const {
    return std::vector<double>(rows(), NAN);
  }

 protected:
  /// Copies the data, with sizes of 1 by default, and calls check(row, value, size) where the value
  /// is not NaN. A row of size 0 counts as missing. @throws InvalidInput
  Likelihood(const VectorView& values, const VectorView& sizes, std::string_view size_name,
             FunctionRef<void(Index, double, double)> check);

 private:
  std::vector<double> values_;
  std::vector<double> sizes_;
  std::vector<Index> observed_;
};

using LikelihoodPointer = std::shared_ptr<const Likelihood>;

// These are described with Regression's functions of the same names.
[[nodiscard]] LikelihoodPointer gaussian_likelihood(const VectorView& values,
                                                    const VectorView& weights);
[[nodiscard]] LikelihoodPointer exact_likelihood(const VectorView& values);
[[nodiscard]] LikelihoodPointer poisson_likelihood(const VectorView& counts,
                                                   const VectorView& expected);
[[nodiscard]] LikelihoodPointer binomial_likelihood(const VectorView& successes,
                                                    const VectorView& trials);

/// @throws InvalidInput unless `column` is one column of `rows` values.
[[nodiscard]] std::vector<double> copy_column(const VectorView& column, Index rows,
                                              std::string_view name);
void require_count(double value, std::string_view name, Index row);
void require_positive(double value, std::string_view name, Index row);

[[nodiscard]] double log_factorial(double count);
[[nodiscard]] double log_normal_density(double deviation, double variance);

}  // namespace gmrf
