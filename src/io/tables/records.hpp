// The records of a delimited text file, and their cells.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "io/input_file.hpp"

namespace gmrf::io {

using Cells = std::vector<std::string_view>;

/// Removes the first record from `rest` and returns it: a line, or several if a quoted cell spans
/// them. @throws InvalidInput if a quotation never ends.
[[nodiscard]] std::string_view take_record(const TextFile& file, std::string_view& rest);

/// Whether the record starts with #, but not with a spreadsheet's error such as #N/A or #REF!.
[[nodiscard]] bool is_comment(std::string_view record);

/// Whether the record is no comment, and has something besides separators.
[[nodiscard]] bool holds_data(std::string_view record);

/// The cells of `record`, without their padding and quotation marks. The separator ' ' stands for
/// any run of blanks, and '\0' makes the record one cell.
void split_record(std::string_view record, char separator, Cells& cells);
[[nodiscard]] Cells cells_of(std::string_view record, char separator);

/// Whether the cell is empty or a mark such as NA.
[[nodiscard]] bool is_missing(std::string_view cell);

/// The number in a cell. The mark in 1,250 or 1.250 is decimal unless it is `thousands`.
[[nodiscard]] std::optional<double> cell_number(std::string_view cell, char thousands = '\0');
[[nodiscard]] bool is_number(std::string_view cell);

}  // namespace gmrf::io
