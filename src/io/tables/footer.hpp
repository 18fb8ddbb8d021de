#pragma once

#include <span>

#include "io/tables/table.hpp"

namespace gmrf::io {

/// The first row of a footer, or the number of rows if there is none. A footer's rows have a text
/// label, and their wanted `columns` hold the sums or means of the rows above, to the digits
/// printed, in a way that chance does not explain. If `has_response`, it is the first column.
/// @throws InvalidInput for such a row that also holds something else, or that others follow.
[[nodiscard]] Index find_footer(const Table& table, std::span<const ParsedColumn> columns,
                                bool has_response, char thousands);

}  // namespace gmrf::io
