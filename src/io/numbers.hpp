// Numbers to and from text, exactly and whatever the locale.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gmrf/support/types.hpp"

namespace gmrf::io {

/// Reads the number that starts at `first`, in C's spelling, and returns its end: `first` if there
/// is none. The quick way for bulk text.
const char* scan_number(const char* first, const char* last, double& value);

/// The number that is all of `text`, which may also have a plus sign, a typographic minus, a
/// decimal comma or a Fortran exponent (1.5D+03). It may be infinite or NaN.
[[nodiscard]] std::optional<double> parse_number(std::string_view text);

/// Such a number in C's spelling, with the same digits.
[[nodiscard]] std::string plain_spelling(std::string_view number);

/// A number that is a count or an index: it has no comma and is exact as a double.
[[nodiscard]] std::optional<Index> parse_whole_number(std::string_view text);

/// The most characters that put_number or put_integer writes.
constexpr Index longest_number = 24;

/// Writes the shortest text that reads back as exactly `value`, and returns its end.
char* put_number(char* out, double value);
char* put_integer(char* out, Index value);

}  // namespace gmrf::io
