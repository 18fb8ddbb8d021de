// How a large front is cut up, for the caches and for threads.
#pragma once

#include <algorithm>

#include "solver/dense/panels.hpp"
#include "support/subnormals.hpp"

namespace gmrf::dense {

/// A product keeps block_rows rows of A in the second-level cache, and 8 columns of B in the first,
/// to a depth that depends on the instruction set.
constexpr Index block_rows = 144;
constexpr Index most_block_depth = 256;
/// The rows that the widest product kernel takes at once.
constexpr Index kernel_rows = 3 * tile;
/// The columns of one task: enough to pay for loading its rows of A.
constexpr Index block_columns = 4 * block_rows;

/// Rows [row, row + rows) and columns [column, column + columns) of a matrix.
struct Block {
  Index row;
  Index rows;
  Index column;
  Index columns;
};

/// body(begin, count) for consecutive ranges of at most `step`, the last range first.
template <class Body>
[[gnu::always_inline]] inline void for_each_range(Tasks* team, Index size, Index step,
                                                  const Body& body) {
  if (size <= step) return body(Index{0}, size);
  const Index ranges = (size + step - 1) / step;
  const auto run = [&](Index i) {
    const Index begin = (ranges - 1 - i) * step;
    body(begin, std::min(step, size - begin));
  };
  if (team != nullptr) return for_each_in_same_mode(*team, ranges, run);
  for (Index i = 0; i < ranges; ++i) run(i);
}

/// body(row, rows) for blocks of rows, which are thinner when there are more threads to feed. No
/// sum may depend on where they are cut.
template <class Body>
[[gnu::always_inline]] inline void for_each_row_block(Tasks* team, Index size, const Body& body) {
  const Index kernels = team == nullptr ? block_rows : size / team->threads() / kernel_rows;
  for_each_range(team, size, std::clamp(kernels * kernel_rows, kernel_rows, block_rows), body);
}

/// body(block) for blocks that cover a lower triangle.
template <class Body>
[[gnu::always_inline]] inline void for_each_lower_block(Tasks* team, Index order,
                                                        const Body& body) {
  if (team == nullptr && order <= block_rows) return body(Block{0, order, 0, order});
  for_each_row_block(team, order, [&](Index row, Index rows) {
    for_each_range(team, row + rows, block_columns,
                   [&](Index column, Index columns) { body(Block{row, rows, column, columns}); });
  });
}

}  // namespace gmrf::dense
