#include "sparse/digits.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

namespace gmrf {
namespace {

constexpr Index sampled_columns = 64;
constexpr Index sampled_per_column = 8;
constexpr int fewest_rounded_decimals = 5;
constexpr int most_short_decimals = std::numeric_limits<float>::max_digits10;
/// A float that needs more significant bits than this is taken to have been rounded.
constexpr int most_exact_bits = 18;
constexpr int single_bits = std::numeric_limits<float>::digits;
/// Allows for the rounding of the few operations that made an entry.
constexpr double single_error = 2 * std::numeric_limits<float>::epsilon();

bool fits_in_bits(double value, int bits) {
  int exponent = 0;
  const double scaled = std::ldexp(std::frexp(value, &exponent), bits);
  return scaled == std::trunc(scaled);
}

/// The significant digits of the shortest decimal that reads as `value`.
int decimal_digits(double value) {
  std::array<char, 32> text{};
  std::to_chars(text.begin(), text.end(), std::abs(value), std::chars_format::scientific);
  return std::max(1, static_cast<int>(std::ranges::find(text, 'e') - text.begin()) - 1);
}

/// The power of ten of that decimal's first digit.
int decade(double value) { return static_cast<int>(std::floor(std::log10(std::abs(value)))); }

/// Its digits after the point.
int decimal_places(double value) { return decimal_digits(value) - 1 - decade(value); }

}  // namespace

StoredDigits::StoredDigits(const SparseMatrix& matrix) {
  const Pattern& pattern = *matrix.pattern;
  bool are_all_single = true;
  bool is_any_rounded = false;
  int decimals = 0;
  for (Index j = 0; j < pattern.columns; j += 1 + pattern.columns / sampled_columns) {
    const Index end = std::min(pattern.starts[j + 1], pattern.starts[j] + sampled_per_column);
    for (Index e = pattern.starts[j]; e < end; ++e) {
      const double value = matrix.values[e];
      if (pattern.indices[e] == j || fits_in_bits(value, most_exact_bits)) continue;
      are_all_single &= fits_in_bits(value, single_bits);
      // A whole number that single precision counts up to has not been rounded.
      if (value == std::trunc(value) && std::abs(value) < (1 << single_bits)) continue;
      is_any_rounded = true;
      decimals = std::max(decimals, decimal_digits(value));
      places_ = std::max(places_, decimal_places(value));
      if (!are_all_single && decimals > most_short_decimals) return;
    }
  }
  is_single_ = are_all_single && is_any_rounded;
  if (!is_single_ && decimals >= fewest_rounded_decimals && decimals <= most_short_decimals) {
    decimals_ = decimals;
  }
}

double StoredDigits::relative_error() const {
  return is_short() ? std::max(single_error, decimals_ > 0 ? 5 * std::pow(0.1, decimals_) : 0) : 0;
}

double StoredDigits::error_of(double entry) const {
  if (is_single_) return fits_in_bits(entry, single_bits) ? single_error * std::abs(entry) : 0;
  if (entry == 0) return 0;
  // It may have been printed to so many significant digits, or to so many places.
  const double by_digits = std::pow(10, decade(entry) + 1 - decimals_) / 2;
  const double by_places = places_ > 0 ? std::pow(10, -places_) / 2 : 0;
  return std::max(decimal_digits(entry) <= decimals_ ? by_digits : 0,
                  decimal_places(entry) <= places_ ? by_places : 0);
}

}  // namespace gmrf
