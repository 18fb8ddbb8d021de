// What the points and commas in a file's numbers mean.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/input_file.hpp"

namespace gmrf::io {

/// A number without its thousands marks, or any other text as it is. A lone point or comma, as in
/// 1,250, is taken for one only if it is `thousands`.
[[nodiscard]] std::string ungrouped(std::string_view cell, char thousands = '\0');

/// The evidence of a file's numbers, which are noted from the top down.
class DecimalMarks {
 public:
  void note(std::string_view number);
  void append(const DecimalMarks& later);

  /// Whether the answer depends on numbers that were not noted, in a file with this separator.
  [[nodiscard]] bool needs_more(char separator) const;

  /// Whether there are groups but never a fraction, as in a code 12.345.678 or a list 101,102,103.
  [[nodiscard]] bool may_be_codes() const;

  /// Whether there are no groups, and decimal marks of the kind that is unusual with this
  /// separator: 05.2024 between semicolons, or 1,2 anywhere else.
  [[nodiscard]] bool is_unusual(char separator) const;

  /// Whether there are points, and each may mark thousands, as in 1.250.
  [[nodiscard]] bool has_only_doubtful_points() const {
    return !point_.doubtful.empty() && point_.decimal.empty() && point_.grouping.empty();
  }

  /// The mark of thousands in numbers such as 1,250 and 1.250, or '\0' if theirs is decimal.
  /// Nothing if the file does not show which, or has both decimal marks.
  [[nodiscard]] std::optional<char> thousands(char separator) const;

  /// The same. @throws InvalidInput, with the numbers that leave the doubt.
  char require_thousands(const TextFile& file, char separator) const;

 private:
  /// The first number of each kind that has one of the two marks.
  struct Uses {
    std::string_view decimal;   ///< 1,5 or 0,125
    std::string_view grouping;  ///< 1,250.5 or 1,250,000
    std::string_view doubtful;  ///< 1,250

    [[nodiscard]] std::string_view lone() const { return decimal.empty() ? doubtful : decimal; }
  };

  /// Semicolons are what a spreadsheet chooses where the comma is decimal.
  [[nodiscard]] const Uses& unusual(char separator) const {
    return separator == ';' ? point_ : comma_;
  }

  Uses point_;
  Uses comma_;
};

}  // namespace gmrf::io
