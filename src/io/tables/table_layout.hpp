// How a delimited text file is arranged: its records, separator, header and first row.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/input_file.hpp"

namespace gmrf::io {

using Cells = std::vector<std::string_view>;

/// Removes the first record from `rest` and returns it: a line, or several if a quoted cell spans
/// them. @throws InvalidInput if a quotation never ends.
[[nodiscard]] std::string_view take_record(const TextFile& file, std::string_view& rest);

/// Whether the record has anything but separators, and is not a comment, which starts with #.
[[nodiscard]] bool holds_data(std::string_view record);

/// The cells of `record` without their padding and quotation marks, and without empty ones at the
/// end. The separator ' ' stands for any run of blanks.
void split_record(std::string_view record, char separator, Cells& cells);

/// The cells of a header.
[[nodiscard]] Cells headings_in(std::string_view record, char separator);

struct TableLayout {
  char separator = ',';
  /// A name for each column, in lower case. It is empty for row names and unused columns.
  std::vector<std::string> names;
  /// The header, or the first row if there is none.
  std::string_view first_record;
  /// The text that holds the rows.
  std::string_view body;
  /// Whether a header has all the expected names.
  bool is_named = false;
};

/// Recognises the layout from the start of the file. The header is the first record that has all
/// the `expected` names; failing that, the one before the first record with a number, if it is wide
/// enough. What lies above it is a title. When there are just as many columns as are expected,
/// those with other names or none take the missing names in order.
[[nodiscard]] TableLayout recognise_layout(const TextFile& file,
                                           const std::vector<std::string>& expected);

/// Whether the cell is empty or a mark such as NA.
[[nodiscard]] bool is_missing(std::string_view cell);

}  // namespace gmrf::io
