#include "io/tables/missing_codes.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace gmrf::io {
namespace {

/// A code is far from values if the gap between them is this many times their range.
constexpr double far_gap = 3;

bool is_customary_code(double value) {
  const double size = std::abs(value);
  if (size < 99) return false;
  // NetCDF's fill value is 9.97e36, and a float's limit 3.4e38. Codes may have been floats.
  const double power = std::pow(10, std::round(std::log10(size)));
  if (size > 9e36 || (power >= 1e20 && std::abs(size / power - 1) < 1e-6)) return true;
  if (std::floor(size) == power - 1) return value < 0 || size >= 999;  // -99.9, 999, -9999
  constexpr std::array others{-8888.0, -7777.0, -32767.0,     -32768.0,
                              32767.0, 65535.0, -2147483648.0};
  return std::ranges::contains(others, value);
}

struct Bounds {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  template <class Condition>
  Bounds(std::span<const double> values, Condition counts) {
    for (const double value : values) {
      if (!std::isfinite(value) || !counts(value)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }
};

}  // namespace

std::optional<Index> find_missing_code(std::span<const double> values) {
  const Bounds all(values, [](double) { return true; });
  for (const double code : {all.low, all.high}) {
    if (!std::isfinite(code) || !is_customary_code(code)) continue;
    const Bounds others(values, [](double value) { return !is_customary_code(value); });
    if (others.low > others.high) return {};
    const double gap = std::max(others.low - code, code - others.high);
    const double range = others.high - others.low;
    const bool is_only_negative = code < 0 && others.low >= 0;
    if (gap > std::abs(code) / 2 && (is_only_negative || (range > 0 && gap > far_gap * range))) {
      return std::ranges::find(values, code) - values.begin();
    }
  }
  return {};
}

}  // namespace gmrf::io
