#include "io/numbers.hpp"

#include <fast_float/fast_float.h>

#include <charconv>
#include <cmath>

namespace gmrf::io {
namespace {

std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const char* last = text.data() + text.size();
  if (text.empty() || scan_number(text.data(), last, value) != last) return std::nullopt;
  return value;
}

}  // namespace

const char* scan_number(const char* first, const char* last, double& value) {
  // Beyond the range of a double, the value is infinite or zero, which callers judge.
  return fast_float::from_chars(first, last, value).ptr;
}

std::optional<double> parse_number(std::string_view text) {
  if (const std::optional<double> value = parse_plain(text)) return value;
  return parse_plain(plain_spelling(text));
}

std::string plain_spelling(std::string_view number) {
  constexpr std::string_view typographic_minus = "\u2212";
  std::string plain(number);
  if (plain.starts_with(typographic_minus)) plain.replace(0, typographic_minus.size(), 1, '-');
  if (plain.starts_with('+') && !plain.starts_with("+-")) plain.erase(0, 1);
  for (char& c : plain) {
    if (c == 'd' || c == 'D') c = 'e';
    if (c == ',') c = '.';
  }
  return plain;
}

std::optional<Index> parse_whole_number(std::string_view text) {
  constexpr double exact_limit = 0x1p53;
  const double value = parse_number(text).value_or(NAN);
  const bool is_whole = std::abs(value) < exact_limit && value == std::floor(value);
  if (!is_whole || text.find(',') != std::string_view::npos) return {};
  return static_cast<Index>(value);
}

char* put_number(char* out, double value) {
  // Left to choose, to_chars would write 100000 as 1e+05.
  const bool is_plain = value == 0 || (std::abs(value) >= 1e-4 && std::abs(value) < 1e16);
  const auto format = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
  return std::to_chars(out, out + longest_number, value, format).ptr;
}

char* put_integer(char* out, Index value) {
  return std::to_chars(out, out + longest_number, value).ptr;
}

}  // namespace gmrf::io
