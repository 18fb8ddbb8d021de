// Named columns of numbers, dates or categories, and the covariates that they stand for.
#pragma once

#include <string>
#include <vector>

#include "gmrf/sparse/views.hpp"

namespace gmrf {

/// `Column{"depth", depths}` holds numbers; text_column() makes dates and categories from text.
struct Column {
  enum class Kind { numbers, dates, categories };

  std::string name;
  /// For each row a number, days since 1970-01-01, or an index into `levels`. NaN if it is missing.
  std::vector<double> values;
  Kind kind = Kind::numbers;
  std::vector<std::string> levels = {};
};

/// Columns of one length.
using DataFrame = std::vector<Column>;

/// Dates if most of the cells are dates, and otherwise categories. An empty cell is missing.
/// A date is 2021-12-24, which a time such as T18:30 or T18:30:05.5+01:00 may follow.
/// @throws InvalidInput, with the row as its place, for a date in another form, or text among
/// dates.
[[nodiscard]] GMRF_API Column text_column(std::string name, const std::vector<std::string>& cells);

/// The column as times. Numbers that all have the form YYYYMMDD become dates.
/// @throws InvalidInput for categories.
[[nodiscard]] GMRF_API Column as_times(Column column);

/// The same for the times of predictions. @throws InvalidInput also unless they are of the `kind`
/// of the data's times.
[[nodiscard]] GMRF_API Column as_times(Column column, Column::Kind kind);

/// Days since 1970-01-01 as an ISO date, with the time of day unless it is midnight.
[[nodiscard]] GMRF_API std::string date_text(double days);

/// How columns become the covariates of a regression that has an intercept. Numbers and dates stay
/// as they are. Categories give a covariate of 0 and 1 for each level but the first in sorted
/// order, named as in R: "landwood" for the level "wood" of "land".
class GMRF_API CovariateCoding {
 public:
  CovariateCoding() = default;

  /// If `response` is given, only the rows in which it is not NaN count for the levels.
  /// @throws InvalidInput for categories with one level, or with a level for nearly every row.
  explicit CovariateCoding(const DataFrame& data, const VectorView& response = {});

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  /// A column for each of names(), which the view owns; NaN where `data` has no value. Columns are
  /// matched by name and levels by their text. If `response` is given, the rows in which it is NaN
  /// are not wanted, and may have any level.
  /// @throws InvalidInput for a column that is absent or of another kind, and, with the row as its
  /// place, for a level that was not seen.
  [[nodiscard]] MatrixView expand(const DataFrame& data, const VectorView& response = {}) const;

 private:
  DataFrame columns_;  ///< Without values.
  std::vector<std::string> names_;
};

}  // namespace gmrf
