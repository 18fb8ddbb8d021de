#pragma once

#include <span>

#include "io/tables/table.hpp"

namespace gmrf::io {

struct Footer {
  Index start;           ///< Its first row, or the number of rows if there is none.
  bool is_clear = true;  ///< False unless it is the last rows, and holds only totals.
};

/// A footer's rows have a text label, and their wanted `columns` hold the sums or means of the rows
/// above, to the digits printed, in a way that chance does not explain. If `has_response`, that is
/// the first of the columns.
[[nodiscard]] Footer find_footer(const Table& table, std::span<const ParsedColumn> columns,
                                 bool has_response, char thousands);

}  // namespace gmrf::io
