// A table's separator and header, which are found together from the columns that are wanted.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/tables/records.hpp"

namespace gmrf::io {

enum class TableKind {
  data,   ///< A header names the wanted columns, or else they are positions counted from 1.
  nodes,  ///< Without a header that names them, there are just the wanted columns, in order.
};

struct TableShape {
  TableKind kind = TableKind::data;
  char separator = ',';
  /// One for each column. Row names have an empty one, and a file without a header has V1, V2….
  std::vector<std::string> headings = {};
  std::string_view header = {};          ///< Empty if there is none.
  std::string_view body = {};            ///< The text that holds the rows.
  std::vector<std::size_t> wanted = {};  ///< Where the wanted columns are.
  bool is_named = false;                 ///< Whether the header names them.

  /// Case matters only between headings that differ in nothing else.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;

  /// Whether there is a cell for each column. Between delimiters, those after the last wanted one
  /// may be absent, and empty ones may follow.
  [[nodiscard]] bool fits(const Cells& cells) const;

  /// Whether the cells fit, and have numbers where the wanted columns have them.
  [[nodiscard]] bool reads_as_row(const Cells& cells, const Cells& typical_row) const;
};

/// The header is the line that has all the `names` and that the rows below it fit best; what lies
/// above it is a title.
/// @throws InvalidInput if the wanted columns cannot be told, or if a row lies above the header.
[[nodiscard]] TableShape find_shape(const TextFile& file, const std::vector<std::string>& names,
                                    TableKind kind);

/// Whether a header has all the `names`.
[[nodiscard]] bool has_header(const TextFile& file, const std::vector<std::string>& names);

}  // namespace gmrf::io
