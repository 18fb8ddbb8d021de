#include "likelihoods/likelihood.hpp"

#include "support/constants.hpp"
#include "support/format.hpp"
#include "support/messages.hpp"

namespace gmrf {
namespace {

/// The step of the trapezoidal rule, in widths of the integrand's narrowest feature. It leaves an
/// error near 10⁻⁶.
constexpr double quadrature_step = 0.75;
/// The rule ends where its terms have fallen to this fraction of their sums.
constexpr double negligible_term = 1e-7;
/// These bound the work on an integrand that is wider than about 50 units of η.
constexpr double most_steps_per_sd = 64;
constexpr int most_quadrature_steps = 1000;

void require(bool holds, std::string_view rule, double value, std::string_view name, Index row) {
  if (holds) return;
  throw InvalidInput(formatted("{} in row {{}} is {:g}, but it must be {}", name, value, rule),
                     {row});
}

}  // namespace

Likelihood::Likelihood(const VectorView& values, const VectorView& sizes,
                       std::string_view size_name, FunctionRef<void(Index, double, double)> check)
    : values_(copy_column(values, values.rows, "the data")),
      sizes_(sizes.rows == 0 ? std::vector(rows(), 1.0) : copy_column(sizes, rows(), size_name)) {
  for (Index row = 0; row < rows(); ++row) {
    if (!is_observed(row)) continue;
    if (std::isinf(value(row))) throw InvalidInput("the value in row {} is an infinity", {row});
    if (!std::isfinite(size(row))) {
      throw InvalidInput(formatted("{} in row {{}} is {}", size_name, non_finite_text(size(row))),
                         {row});
    }
    check(row, value(row), size(row));
    if (size(row) == 0) values_[row] = NAN;
    if (is_observed(row)) observed_.push_back(row);
  }
  if (observed_.empty()) throw InvalidInput("no row has a value to fit");
}

// The sums run outwards from the mode until they settle.
RowIntegral Likelihood::integral(Index row, double mean, double variance, double mode,
                                 ParameterValues theta) const {
  const RowLikelihood peak = at(row, mode, theta);
  const double height = constant(row) + normaliser(theta) + peak.value;
  if (variance == 0) return {height, peak.weight};
  const double precision = 1 / variance + peak.weight;
  // However wide the Gaussian is, the likelihood bends within one unit of η.
  const double step = std::max(quadrature_step / std::sqrt(precision + 1),
                               1 / (most_steps_per_sd * std::sqrt(precision)));
  double mass = 1;
  double moment = peak.weight;
  for (const double stride : {-step, step}) {
    for (int k = 1; k <= most_quadrature_steps; ++k) {
      const double shift = k * stride;
      const RowLikelihood there = at(row, mode + shift, theta);
      const double term =
          std::exp(there.value - peak.value - shift * (mode - mean + shift / 2) / variance);
      if (!(term > 0)) break;
      mass += term;
      moment += term * there.weight;
      if (term <= negligible_term * mass && term * there.weight <= negligible_term * moment) break;
    }
  }
  return {height + log_normal_density(mode - mean, variance) + std::log(mass * step),
          moment / mass};
}

std::vector<double> copy_column(const VectorView& column, Index rows, std::string_view name) {
  if (column.rows != rows || column.columns != 1) {
    throw InvalidInput(formatted("{} must be one column of {} values, not {} × {}", name, rows,
                                 column.rows, column.columns));
  }
  return {column.data, column.data + rows};
}

void require_count(double value, std::string_view name, Index row) {
  require(value >= 0 && value == std::floor(value), "a whole number that is not negative", value,
          name, row);
}

void require_positive(double value, std::string_view name, Index row) {
  require(value > 0, "positive", value, name, row);
}

// std::lgamma writes a global, so threads cannot share it.
double log_factorial(double count) {
  int sign = 0;
  return lgamma_r(count + 1, &sign);
}

double log_normal_density(double deviation, double variance) {
  return -(log_two_pi + std::log(variance) + deviation * deviation / variance) / 2;
}

}  // namespace gmrf
