// How dense blocks are stored.
//
// Rows are grouped into panels of 8, and a panel is stored column by column. A panel's column is
// one cache line and one AVX-512 vector, and a panel is exactly what a matrix-product kernel wants
// to read, so products need no packing. In a lower triangle, each panel stops at its diagonal tile.
#pragma once

#include <algorithm>

#include "gmrf/support/types.hpp"

namespace gmrf::dense {

/// The rows of a panel, and the side of a tile.
constexpr Index tile = 8;
constexpr Index tile_size = tile * tile;

/// The panels that hold `rows` rows, which is never negative.
constexpr Index panel_count(Index rows) { return (rows + tile - 1) >> 3; }
constexpr Index padded(Index rows) { return panel_count(rows) * tile; }

constexpr Index rectangle_size(Index rows, Index columns) { return padded(rows) * columns; }

/// The doubles in a lower triangle whose last panel has only the columns that exist.
constexpr Index triangle_size(Index order) {
  const Index panels = panel_count(order);
  return tile_size / 2 * panels * (panels - 1) + tile * order;
}

/// A rectangle, a lower triangle, or a part of either. Rows that pad the last panel exist.
struct Panels {
  double* data = nullptr;
  Index stride = 0;  ///< From the first panel to the second.
  Index growth = 0;  ///< How much longer each panel is than the one before.

  static Panels rectangle(double* data, Index columns) { return {data, tile * columns, 0}; }
  static Panels triangle(double* data) { return {data, tile_size, tile_size}; }

  [[nodiscard]] Index panel_offset(Index p) const {
    return p * stride + growth * (p * (p - 1) >> 1);
  }
  [[nodiscard]] Index offset(Index row, Index column) const {
    return panel_offset(row >> 3) + tile * column + (row & 7);
  }
  [[nodiscard]] double* at(Index row, Index column) const { return data + offset(row, column); }

  /// The part from (row, column) on; `row` starts a panel.
  [[nodiscard]] Panels from(Index row, Index column) const {
    return {data + panel_offset(row >> 3) + tile * column, stride + growth * (row >> 3), growth};
  }
};

/// The lower triangle of a symmetric frontal matrix, cut after its pivots:
///
///     | diagonal         |   pivots
///     | below     update |   boundary
///
/// In a factor, `diagonal` and `below` are L₁₁ and L₂₁, with 1/L_jj on the diagonal and zeros in
/// the padding rows. Entries above the diagonal mean nothing.
struct Front {
  Index pivots = 0;
  Index boundary = 0;
  Panels diagonal;
  Panels below;
  Panels update;

  /// The doubles in `diagonal` and `below`, which are stored one after the other.
  static constexpr Index columns_size(Index pivots, Index boundary) {
    return triangle_size(pivots) + rectangle_size(boundary, pivots);
  }
  static constexpr Index update_size(Index boundary) { return triangle_size(padded(boundary)); }

  static Front over(Index pivots, Index boundary, double* columns, double* update = nullptr) {
    return {pivots, boundary, Panels::triangle(columns),
            Panels::rectangle(columns + triangle_size(pivots), pivots), Panels::triangle(update)};
  }

  /// Where (row, column) lies among the pivot columns. Boundary rows count on from the pivots.
  static Index offset(Index pivots, Index row, Index column) {
    return row < pivots ? Panels::triangle(nullptr).offset(row, column)
                        : triangle_size(pivots) +
                              Panels::rectangle(nullptr, pivots).offset(row - pivots, column);
  }
};

/// Kernels may read, and then ignore, this many doubles past the end of a front's columns.
constexpr Index overread = tile_size;

}  // namespace gmrf::dense
