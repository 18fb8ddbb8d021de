// Double-double arithmetic: about 32 digits, at some twenty operations for each of double's.
#pragma once

#include <cmath>

#include "support/constants.hpp"

namespace gmrf {

/// The relative rounding error of one operation on Extended numbers.
constexpr double extended_epsilon = epsilon * epsilon / 2;

/// The number high + low, where `high` is that sum rounded to a double.
struct Extended {
  double high = 0;
  double low = 0;

  Extended() = default;
  Extended(double value) : high(value) {}

  /// a + b without rounding, by Knuth's method.
  [[nodiscard]] static Extended sum(double a, double b) {
    Extended result(a + b);
    const double share = result.high - a;
    result.low = (a - (result.high - share)) + (b - share);
    return result;
  }

  Extended operator-() const { return ordered_sum(-high, -low); }

  friend Extended operator+(Extended a, Extended b) {
    const Extended highs = sum(a.high, b.high);
    const Extended lows = sum(a.low, b.low);
    const Extended most = ordered_sum(highs.high, highs.low + lows.high);
    return ordered_sum(most.high, most.low + lows.low);
  }

  friend Extended operator-(Extended a, Extended b) { return a + -b; }

  friend Extended operator*(Extended a, Extended b) {
    const double product = a.high * b.high;
    const double lost = std::fma(a.high, b.high, -product);
    return ordered_sum(product, lost + (a.high * b.low + a.low * b.high));
  }

  friend Extended operator/(Extended a, Extended b) {
    const double quotient = a.high / b.high;
    return ordered_sum(quotient, (a - b * quotient).high / b.high);
  }

  Extended& operator+=(Extended other) { return *this = *this + other; }
  Extended& operator-=(Extended other) { return *this = *this - other; }

 private:
  /// sum() for |large| ≥ |small|.
  static Extended ordered_sum(double large, double small) {
    Extended result(large + small);
    result.low = small - (result.high - large);
    return result;
  }
};

}  // namespace gmrf
