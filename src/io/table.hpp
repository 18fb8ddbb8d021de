#pragma once

#include <string>
#include <vector>

#include "io/table_layout.hpp"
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

  [[nodiscard]] const TextFile& file() const { return file_; }
  [[nodiscard]] Index rows() const { return std::ssize(rows_); }
  [[nodiscard]] bool has_column(const std::string& name) const;

  /// The named columns. Empty cells and marks such as NA become NaN.
  /// @throws InvalidInput for any other cell that is not a finite number, for a row with too many
  /// cells, and where a comma might either be decimal or group thousands.
  [[nodiscard]] std::vector<Buffer<double>> numbers(const std::vector<std::string>& names,
                                                    Tasks& tasks) const;

  /// The line of a row, which is counted from 0.
  [[nodiscard]] Index line(Index row) const { return file_.line_of(rows_[row].data()); }

  /// @throws InvalidInput at the line of `row`.
  [[noreturn]] void refuse(Index row, const std::string& cause) const {
    file_.refuse_at(rows_[row].data(), cause);
  }

 private:
  [[nodiscard]] std::size_t position(const std::string& name) const;

  TextFile file_;
  TableLayout layout_;
  Buffer<std::string_view> rows_;
};

}  // namespace gmrf::io
