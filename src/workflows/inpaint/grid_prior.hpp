#pragma once

#include <algorithm>
#include <array>

#include "gmrf/workflows/inpaint.hpp"

namespace gmrf {

/// A row of an image's precision: the weights of nearby pixels, in ascending order of pixel.
struct Stencil {
  /// How many steps along each axis a row reaches.
  static constexpr Index reach = 2;
  static constexpr Index side = 2 * reach + 1;

  struct Term {
    Index offset;  ///< From the row's own pixel.
    double weight;
  };

  [[nodiscard]] const Term* begin() const { return terms.data(); }
  [[nodiscard]] const Term* end() const { return terms.data() + size; }

  std::array<Term, side * side> terms{};
  Index size = 0;
};

/// The precision of a whole image, row by row, without storing it. Every row sums to zero.
class GridPrior {
 public:
  GridPrior(InpaintPrior kind, Index height, Index width);

  [[nodiscard]] const Stencil& row(Index pixel) const {
    return stencils_[kind_of(pixel / width_, height_) * Stencil::side +
                     kind_of(pixel % width_, width_)];
  }

 private:
  /// Rows differ only within reach of an edge, so an axis has at most Stencil::side kinds of place.
  static Index kind_of(Index place, Index length) {
    if (place < Stencil::reach) return place;
    return std::max(Stencil::reach, Stencil::side - (length - place));
  }

  Index height_;
  Index width_;
  std::array<Stencil, Stencil::side * Stencil::side> stencils_;
};

}  // namespace gmrf
