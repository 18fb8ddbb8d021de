#pragma once

#include <complex>
#include <functional>
#include <limits>
#include <string>
#include <utility>

#include "gmrf/support/types.hpp"

namespace gmrf {

/// What formulas in the parameters are written in. The library differentiates them exactly by
/// giving one parameter at a time a tiny imaginary part, so they must be analytic: arithmetic,
/// exp, log, sqrt, pow, sin and so on, with any comparison made on real().
using Number = std::complex<double>;

/// The log density of a parameter on its own scale. A constant may be left out.
using Prior = std::function<Number(Number value)>;

/// The scale on which a parameter is searched for and integrated over. A step of 1 on it should
/// be a large change, but not a drastic one.
enum class Scale {
  linear,  ///< The value itself, within [lower, upper].
  log,     ///< Its logarithm, within [lower, upper].
  logit,   ///< log((value − lower)/(upper − value)), so that the limits are never reached.
};

/// What a parameter means, so that code can find it, limit it or give it a prior without its name.
enum class Role {
  other,
  sd,           ///< A standard deviation.
  range,        ///< A distance at which correlation has died away.
  ratio,        ///< Of the ranges in two directions.
  angle,        ///< The direction of the longer range.
  correlation,  ///< The dependence between neighbours, which may be negative.
  share,        ///< The part of a mixture that is spatial, between 0 and 1.
};

/// A named number that a precision depends on.
struct Parameter {
  std::string name;
  double value = 1;  ///< Where a fit starts, or what it keeps if `fixed`.
  Scale scale = Scale::log;
  double lower = 0;
  double upper = std::numeric_limits<double>::infinity();
  bool fixed = false;
  Prior prior = {};
  Role role = Role::other;

  [[nodiscard]] static Parameter positive(std::string name, double value) {
    return {std::move(name), value};
  }

  [[nodiscard]] static Parameter between(std::string name, double value, double lower,
                                         double upper) {
    return {std::move(name), value, Scale::logit, lower, upper};
  }

  [[nodiscard]] static Parameter real(std::string name, double value) {
    return {std::move(name), value, Scale::linear, -std::numeric_limits<double>::infinity()};
  }

  /// A copy with that role.
  [[nodiscard]] Parameter as(Role meaning) const {
    Parameter copy = *this;
    copy.role = meaning;
    return copy;
  }

  void fix(double at) {
    value = at;
    fixed = true;
  }
};

/// The prior |N(0, scale²)|, for a standard deviation.
[[nodiscard]] inline Prior half_normal_prior(double scale) {
  return [scale](Number value) { return -0.5 * value * value / (scale * scale); };
}

/// The prior Beta(a, b), stretched over (lower, upper).
[[nodiscard]] inline Prior beta_prior(double a, double b, double lower = 0, double upper = 1) {
  return [=](Number value) {
    return (a - 1) * std::log(value - lower) + (b - 1) * std::log(upper - value);
  };
}

/// The prior under which the logarithm is N(log median, sd²).
[[nodiscard]] inline Prior log_normal_prior(double median, double sd) {
  return [=](Number value) {
    const Number z = std::log(value / median) / sd;
    return -0.5 * z * z - std::log(value);
  };
}

}  // namespace gmrf
