// The rows of an image's precision, computed for one patch at a time.
#pragma once

#include <array>

#include "workflows/inpaint/holes.hpp"

namespace gmrf {

/// A value for each pixel of a box, zero at first.
template <class Value>
class Plane {
 public:
  explicit Plane(const Box& box) : box_(box), values_(box.width() * box.height()) {}

  Value& operator()(Index x, Index y) { return values_[place(x, y)]; }
  const Value& operator()(Index x, Index y) const { return values_[place(x, y)]; }

 private:
  [[nodiscard]] Index place(Index x, Index y) const {
    return (y - box_.top) * box_.width() + x - box_.left;
  }

  Box box_;
  std::vector<Value> values_;
};

/// The weights of the pixels within `reach` steps along each axis.
template <Index reach>
struct Stencil {
  static constexpr Index side = 2 * reach + 1;

  double& operator()(Index dx, Index dy) { return weights[(dy + reach) * side + dx + reach]; }
  double operator()(Index dx, Index dy) const { return weights[(dy + reach) * side + dx + reach]; }

  std::array<double, side * side> weights{};
};

/// Λ = bending · A diag(w) A − tension · div(wD∇), where A = −div(D∇) with free edges.
struct Prior {
  double bending;
  double tension;
  /// The holes' present fill, whose edges set D and w. Without one, D = I and w = 1.
  const Columns* guide = nullptr;
};

/// A symmetric 2 × 2 matrix.
struct Tensor {
  double xx;
  double xy;
  double yy;
};

class PatchPrior {
 public:
  PatchPrior(const Prior& prior, const Holes& holes, const Box& patch);

  /// The row of Λ for a pixel of the patch. It sums to zero, and is zero outside the image.
  [[nodiscard]] Stencil<2> row(Index x, Index y) const;

 private:
  void follow_edges(const Holes& holes, const Box& box);

  Prior prior_;
  const Levels& image_;
  Plane<Tensor> diffusion_;           ///< D
  Plane<Tensor> weighted_diffusion_;  ///< wD
  Plane<double> weights_;             ///< w
  Plane<Stencil<1>> operator_;        ///< The rows of A.
};

}  // namespace gmrf
