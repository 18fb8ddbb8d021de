#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gmrf/formula/data_frame.hpp"
#include "gmrf/support/errors.hpp"
#include "io/tables/decimal_marks.hpp"
#include "io/tables/table_shape.hpp"
#include "support/memory.hpp"
#include "support/tasks.hpp"

namespace gmrf::io {

/// What a caller wants of a table. Empty names are skipped.
struct TableRequest {
  std::string response = {};              ///< The column of what was measured, if there is one.
  std::vector<std::string> columns = {};  ///< Others of numbers, dates or categories.
  std::vector<std::string> labels = {};   ///< Those that are wanted only as text.
  /// Codes for a missing value. "none" says that numbers such as -9999 are real.
  std::vector<std::string> missing = {};
  /// How many rows there must be, where their order matters. Rows of empty cells are skipped,
  /// unless they make up this number.
  Index ordered_rows = 0;
};

/// A wanted column's cells as numbers: NaN if one is missing, infinite if it is anything else.
struct ParsedColumn {
  std::string name;
  std::size_t position;
  Buffer<double> values = {};
  DecimalMarks marks = {};
  bool is_text = false;  ///< Whether most of the cells that are not missing are not numbers.
};

/// A table as people save one: separated by commas, semicolons, tabs, bars or blanks; with or
/// without a title, row names, quotation marks, blank lines, comments and a footer of sums or
/// means.
class Table {
 public:
  /// Reads the rows of `share`. Unless `shape` is that of data, the request's columns are nodes and
  /// the like, so only the response has codes for missing values, and a footer is refused.
  /// @throws InvalidInput for a row that does not fit, a mark that might either be decimal or group
  /// thousands, and a number that looks like a code for a missing value.
  Table(TextFile file, TableShape shape, const TableRequest& request, Tasks& tasks,
        Share share = {});

  /// A table of data. @throws InvalidInput also if it has no rows, and as find_shape() does.
  [[nodiscard]] static Table of_data(const TextFile& file, const TableRequest& request,
                                     Tasks& tasks);

  [[nodiscard]] const TextFile& file() const { return file_; }
  [[nodiscard]] Index rows() const { return std::ssize(rows_); }
  [[nodiscard]] const std::vector<std::string>& headings() const { return shape_.headings; }

  /// Where a column is, whether it was requested or not.
  [[nodiscard]] std::optional<std::size_t> find(const std::string& name) const;
  /// @throws InvalidInput if there is none.
  [[nodiscard]] std::size_t position(const std::string& name) const;
  /// What to call a column in results: `name`, unless that is only its position.
  [[nodiscard]] std::string title(const std::string& name) const;

  /// A requested column, with NaN for what is missing. @throws InvalidInput for text.
  [[nodiscard]] const Buffer<double>& numbers(const std::string& name) const;
  /// Requested columns of numbers, dates or categories: whichever most of their cells are.
  [[nodiscard]] Column column(const std::string& name) const;
  [[nodiscard]] DataFrame frame(const std::vector<std::string>& names) const;
  /// The text of any column.
  [[nodiscard]] Cells cells(std::size_t position) const;

  /// A row as it is written, and its cells, one for each column.
  [[nodiscard]] std::string_view record(Index row) const { return rows_[row]; }
  void split(Index row, Cells& cells) const;

  /// For each column that holds only numbers, and leaves no doubt about them, its
  /// DecimalMarks::thousands(). The others are text.
  [[nodiscard]] std::vector<std::optional<char>> thousands_marks() const;

  /// The line of a row, which is counted from 0.
  [[nodiscard]] Index line(Index row) const { return file_.line_of(rows_[row].data()); }

  /// @throws InvalidInput at the line of `row`, or of the row that is the error's first place.
  [[noreturn]] void refuse(Index row, const std::string& cause) const {
    file_.refuse_at(rows_[row].data(), cause);
  }
  [[noreturn]] void refuse(const InvalidInput& error) const;

  /// step(), with any InvalidInput that it throws placed in this file.
  auto placing_errors(const auto& step) const {
    try {
      return step();
    } catch (const InvalidInput& error) {
      refuse(error);
    }
  }

 private:
  /// @return the rows of empty cells, which are left out.
  Cells find_rows(std::string_view text);
  void restore_empty_rows(Cells empty_rows, Index wanted_rows, Tasks& tasks);
  void parse(Tasks& tasks);
  [[nodiscard]] char find_thousands() const;
  /// The marks of each column that holds only numbers, from all shares.
  [[nodiscard]] std::vector<std::optional<DecimalMarks>> survey() const;
  void drop_footer();
  /// Makes NaN of the numbers that the request calls missing. @return whether there were any.
  bool blank_codes();
  [[nodiscard]] bool has_codes(const ParsedColumn& column) const;
  [[nodiscard]] bool is_absent(std::string_view cell) const;
  [[nodiscard]] const ParsedColumn& parsed(const std::string& name) const;

  TextFile file_;
  TableShape shape_;
  TableRequest request_;
  Buffer<std::string_view> rows_;
  std::vector<ParsedColumn> columns_;
  char thousands_ = '\0';
};

/// Calls visit(cells) for each row of the whole file, while it returns true.
void for_each_row(const TextFile& file, const TableShape& shape,
                  FunctionRef<bool(const Cells&)> visit);

}  // namespace gmrf::io
