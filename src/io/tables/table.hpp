#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/tables/decimal_marks.hpp"
#include "io/tables/table_layout.hpp"
#include "support/memory.hpp"
#include "support/tasks.hpp"

namespace gmrf::io {

/// A table as people save one: separated by commas, semicolons, tabs, bars or spaces; with or
/// without a header, a title above it, row names, quotation marks, blank lines and comments.
class Table {
 public:
  /// `expected` are the names, in lower case, of the columns that the caller needs, in the order
  /// that a file without a header has them. Only the rows of `share` are read.
  /// @throws InvalidInput if those columns cannot be told.
  Table(TextFile file, const std::vector<std::string>& expected, Share share = {});

  /// A table whose header has all these `names`. Case matters only between names that differ in
  /// nothing else. @throws InvalidInput, with the names that there are, if one is absent.
  [[nodiscard]] static Table with_header(TextFile file, const std::vector<std::string>& names);

  [[nodiscard]] const TextFile& file() const { return file_; }
  [[nodiscard]] Index rows() const { return std::ssize(rows_); }
  /// Whether the file has no rows at all. Only the first share says so.
  [[nodiscard]] bool is_empty_file() const { return is_empty_file_; }
  [[nodiscard]] bool has_column(const std::string& name) const;

  /// The named columns. Empty cells and marks such as NA become NaN.
  /// @throws InvalidInput for any other cell that is not a finite number, for a row with too many
  /// cells, for a row of totals, and where a mark might either be decimal or group thousands.
  [[nodiscard]] std::vector<Buffer<double>> numbers(const std::vector<std::string>& names,
                                                    Tasks& tasks) const;

  /// Of a table with_header(): each column's name as it is written.
  [[nodiscard]] const std::vector<std::string>& headings() const { return headings_; }

  /// For each column that holds only numbers, and leaves no doubt about them, its
  /// DecimalMarks::thousands(). The others are text.
  [[nodiscard]] std::vector<std::optional<char>> thousands_marks() const;

  /// Where the named column is. @throws InvalidInput unless there is just one.
  [[nodiscard]] std::size_t position(const std::string& name) const;

  /// A row as it is written.
  [[nodiscard]] std::string_view record(Index row) const { return rows_[row]; }

  /// A row's cells, one for each column. @throws InvalidInput if it has more.
  void split(Index row, Cells& cells) const;

  /// Forgets the rows for which is_dropped(row), and returns their number.
  Index drop_rows(FunctionRef<bool(Index)> is_dropped);

  /// The line of a row, which is counted from 0.
  [[nodiscard]] Index line(Index row) const { return file_.line_of(rows_[row].data()); }

  /// @throws InvalidInput at the line of `row`.
  [[noreturn]] void refuse(Index row, const std::string& cause) const {
    file_.refuse_at(rows_[row].data(), cause);
  }

 private:
  explicit Table(TextFile file) : file_(std::move(file)) {}
  void find_rows(std::string_view text, std::size_t numeric_columns);
  /// A row whose first cell is a label such as #12 must not be skipped in silence.
  void check_comment(std::string_view record) const;
  void check_last_row(const std::vector<Buffer<double>>& columns) const;
  DecimalMarks parse_columns(const std::vector<std::string>& names, char thousands,
                             std::vector<Buffer<double>>& columns, Tasks& tasks) const;
  /// The marks of each column that holds only numbers, from all shares.
  [[nodiscard]] std::vector<std::optional<DecimalMarks>> survey() const;

  TextFile file_;
  TableLayout layout_;
  std::vector<std::string> headings_;
  std::vector<std::string> used_;  ///< The names that with_header() was given.
  Buffer<std::string_view> rows_;
  bool is_empty_file_ = false;
};

}  // namespace gmrf::io
