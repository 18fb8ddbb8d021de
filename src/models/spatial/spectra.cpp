#include "models/spatial/spectra.hpp"

#include <numbers>

namespace gmrf {
namespace {

using std::numbers::pi;

/// The trapezoid rule's error falls as exp(−2 · directions/ratio): 1e-11 at a ratio of 10.
constexpr int directions = 128;

/// Below this, five terms of the series are exact to rounding, and the closed form's derivative
/// would cancel.
constexpr double series_limit = 1e-3;

double smoothness(int dimensions) { return 2 - dimensions / 2.0; }

}  // namespace

Number radial_integral(Number a, Number b) {
  const Number s = (a - b) * (a - b) / ((a + b) * (a + b));
  if (s.real() > series_limit) return std::log(a / b) / (a - b);
  return 2.0 / (a + b) * (1.0 + s * (1.0 / 3 + s * (1.0 / 5 + s * (1.0 / 7 + s / 9.0))));
}

Tensor identity_tensor(int dimensions) { return {1, 1, dimensions == 3 ? 1 : 0}; }

Tensor anisotropy_tensor(int dimensions, Number ratio, Number second) {
  if (dimensions == 3) {
    const Number level = std::exp(-2.0 / 3 * std::log(second));
    return {level * ratio, level / ratio, level * second * second};
  }
  const Number mean = (ratio + 1.0 / ratio) / 2.0;
  const Number excess = ratio - mean;
  return {mean + excess * std::cos(2.0 * second), mean - excess * std::cos(2.0 * second),
          excess * std::sin(2.0 * second)};
}

Number kappa_squared(int dimensions, Number range) {
  return 8 * smoothness(dimensions) / (range * range);
}

Number matern_variance(int dimensions, Number kappa_squared) {
  const double nu = smoothness(dimensions);
  return std::tgamma(nu) / std::pow(4 * pi, dimensions / 2.0) *
         std::exp(-nu * std::log(kappa_squared));
}

// In polar coordinates with t = |ω|², the integral along each direction has a closed form.
Number product_variance(Number a, const Tensor& first, Number b, const Tensor& second) {
  Number sum = 0;
  for (int k = 0; k < directions; ++k) {
    const double x = std::cos(pi * k / directions);
    const double y = std::sin(pi * k / directions);
    const auto along = [&](const Tensor& h) {
      return h[0] * (x * x) + h[1] * (y * y) + h[2] * (2 * x * y);
    };
    sum += radial_integral(a / along(first), b / along(second)) / (along(first) * along(second));
  }
  return sum / (4 * pi * directions);
}

}  // namespace gmrf
