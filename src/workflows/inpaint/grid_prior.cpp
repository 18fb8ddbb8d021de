#include "workflows/inpaint/grid_prior.hpp"

#include <map>
#include <set>

namespace gmrf {
namespace {

/// The nonzero values of an image, by pixel.
using SparseImage = std::map<Index, double>;

/// Gx, for the Laplacian G of the grid with free edges.
SparseImage times_laplacian(const SparseImage& image, Index height, Index width) {
  SparseImage result;
  for (const auto& entry : image) {
    const Index pixel = entry.first;
    const auto link = [&](Index neighbour) {
      result[pixel] += entry.second;
      result[neighbour] -= entry.second;
    };
    if (pixel % width > 0) link(pixel - 1);
    if (pixel % width < width - 1) link(pixel + 1);
    if (pixel / width > 0) link(pixel - width);
    if (pixel / width < height - 1) link(pixel + width);
  }
  return result;
}

/// A place of every kind along an axis.
std::set<Index> representatives(Index length) {
  std::set<Index> places;
  for (Index step = 0; step <= Stencil::reach && step < length; ++step) {
    places.insert({step, length - 1 - step});
  }
  return places;
}

}  // namespace

GridPrior::GridPrior(InpaintPrior kind, Index height, Index width)
    : height_(height), width_(width) {
  for (const Index y : representatives(height)) {
    for (const Index x : representatives(width)) {
      const Index pixel = y * width + x;
      SparseImage weights = times_laplacian({{pixel, 1}}, height, width);
      if (kind == InpaintPrior::thin_plate) weights = times_laplacian(weights, height, width);
      Stencil stencil;
      for (const auto& [other, weight] : weights)
        stencil.terms[stencil.size++] = {other - pixel, weight};
      stencils_[kind_of(y, height) * Stencil::side + kind_of(x, width)] = stencil;
    }
  }
}

}  // namespace gmrf
