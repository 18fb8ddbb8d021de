#include "workflows/inpaint/patch_prior.hpp"

#include <cmath>

namespace gmrf {
namespace {

/// The structure tensor is averaged over a Gaussian window of this sd, cut off at this radius.
constexpr double window_sd = 2;
constexpr Index window_radius = 5;

/// Added to the structure tensor's eigenvalues: squared slopes below it are noise, not edges.
constexpr double flat_slope_squared = 2;

using Window = std::array<double, window_radius + 1>;

const Window window = [] {
  Window taps{};
  double sum = 0;
  for (Index k = 0; k <= window_radius; ++k) {
    taps[k] = std::exp(-0.5 * k * k / (window_sd * window_sd));
    sum += k == 0 ? taps[k] : 2 * taps[k];
  }
  for (double& tap : taps) tap /= sum;
  return taps;
}();

/// Averages `count` values, each with its neighbours at multiples of `step`.
void blur(const double* source, Index step, Index count, double* __restrict target) {
  const Window taps = window;
  for (Index i = 0; i < count; ++i) {
    double sum = taps[0] * source[i];
    for (Index k = 1; k <= window_radius; ++k) {
      sum += taps[k] * (source[i - k * step] + source[i + k * step]);
    }
    target[i] = sum;
  }
}

/// The window's averages over `box`, of values on the box grown by the window's radius.
Plane<double> blurred(const Plane<double>& values, const Box& box) {
  const Box wide = box.grown(window_radius);
  Plane<double> result(box);
  std::vector<double> line(wide.width());
  for (Index y = box.top; y < box.bottom; ++y) {
    blur(&values(wide.left, y), wide.width(), wide.width(), line.data());
    blur(&line[window_radius], 1, box.width(), &result(box.left, y));
  }
  return result;
}

/// One channel of the filled image. Beyond the border, the nearest pixel is repeated.
void gather(const Holes& holes, const Columns& fill, Index channel, const Box& box,
            Plane<double>& values) {
  const Levels& image = holes.image();
  for (Index y = box.top; y < box.bottom; ++y) {
    const Index row = std::clamp<Index>(y, 0, image.height - 1) * image.width;
    for (Index x = box.left; x < box.right; ++x) {
      const Index pixel = row + std::clamp<Index>(x, 0, image.width - 1);
      values(x, y) = holes.has(pixel) ? fill(holes.node(pixel), channel) : image.at(pixel, channel);
    }
  }
}

/// The entries xx, xy and yy of ∇u∇uᵀ, averaged over the channels and the window.
std::array<Plane<double>, 3> structure_tensor(const Holes& holes, const Columns& fill,
                                              const Box& box) {
  const Box wide = box.grown(window_radius);
  Plane<double> values(wide.grown(1));
  Plane<double> xx(wide);
  Plane<double> xy(wide);
  Plane<double> yy(wide);
  const double scale = 0.5 / std::sqrt(fill.columns);
  for (Index channel = 0; channel < fill.columns; ++channel) {
    gather(holes, fill, channel, wide.grown(1), values);
    for (Index y = wide.top; y < wide.bottom; ++y) {
      for (Index x = wide.left; x < wide.right; ++x) {
        const double slope_x = scale * (values(x + 1, y) - values(x - 1, y));
        const double slope_y = scale * (values(x, y + 1) - values(x, y - 1));
        xx(x, y) += slope_x * slope_x;
        xy(x, y) += slope_x * slope_y;
        yy(x, y) += slope_y * slope_y;
      }
    }
  }
  return {blurred(xx, box), blurred(xy, box), blurred(yy, box)};
}

/// A row of −div(D∇): the matrix of the energy Σ ∇uᵀD∇u, averaged over the four one-sided gradients
/// at each pixel. A difference across the image's border is zero.
Stencil<1> divergence_row(const Plane<Tensor>& tensors, const Levels& image, Index x, Index y) {
  const Tensor& own = tensors(x, y);
  // The mixed terms of opposite gradients cancel along the axes, except at the border.
  const double lean_x = (x + 1 < image.width ? 0.25 : 0) - (x > 0 ? 0.25 : 0);
  const double lean_y = (y + 1 < image.height ? 0.25 : 0) - (y > 0 ? 0.25 : 0);
  Stencil<1> row;
  const auto link = [&](Index dx, Index dy, double strength) {
    if (!image.contains(x + dx, y + dy)) return;
    row(dx, dy) = -strength;
    row(0, 0) += strength;
  };
  for (const Index step : {-1, 1}) {
    const Tensor& beside = tensors(x + step, y);
    const Tensor& over = tensors(x, y + step);
    link(step, 0, (own.xx + beside.xx) / 2 + step * lean_y * (own.xy - beside.xy));
    link(0, step, (own.yy + over.yy) / 2 + step * lean_x * (own.xy - over.xy));
    link(step, step, (beside.xy + over.xy) / 4);
    link(step, -step, -(beside.xy + tensors(x, y - step).xy) / 4);
  }
  return row;
}

}  // namespace

PatchPrior::PatchPrior(const Prior& prior, const Holes& holes, const Box& patch)
    : prior_(prior),
      image_(holes.image()),
      diffusion_(patch.grown(2)),
      weighted_diffusion_(patch.grown(2)),
      weights_(patch.grown(2)),
      operator_(patch.grown(1)) {
  const Box outer = patch.grown(2);
  if (prior.guide != nullptr) {
    follow_edges(holes, outer);
  } else {
    for (Index y = outer.top; y < outer.bottom; ++y) {
      for (Index x = outer.left; x < outer.right; ++x) {
        diffusion_(x, y) = weighted_diffusion_(x, y) = {1, 0, 1};
        weights_(x, y) = 1;
      }
    }
  }
  for (Index y = patch.top - 1; y <= patch.bottom; ++y) {
    for (Index x = patch.left - 1; x <= patch.right; ++x) {
      if (image_.contains(x, y)) operator_(x, y) = divergence_row(diffusion_, image_, x, y);
    }
  }
}

// With eigenvalues l₁ ≥ l₂ of the structure tensor J, D = l₂J⁻¹ diffuses by 1 along an edge and by
// l₂/l₁ across it, and w = l₂^−¾ l₁^−¼ lets the image vary where it is rough.
void PatchPrior::follow_edges(const Holes& holes, const Box& box) {
  const auto [xx, xy, yy] = structure_tensor(holes, *prior_.guide, box);
  for (Index y = box.top; y < box.bottom; ++y) {
    for (Index x = box.left; x < box.right; ++x) {
      const Tensor j{xx(x, y) + flat_slope_squared, xy(x, y), yy(x, y) + flat_slope_squared};
      const double gap = std::sqrt((j.xx - j.yy) * (j.xx - j.yy) + 4 * j.xy * j.xy);
      const double larger = (j.xx + j.yy + gap) / 2;
      const double smaller = larger - gap;
      const double inverse = 1 / larger;
      const double w = std::sqrt(std::sqrt(smaller * inverse)) / smaller;
      const Tensor d{j.yy * inverse, -j.xy * inverse, j.xx * inverse};
      diffusion_(x, y) = d;
      weighted_diffusion_(x, y) = {w * d.xx, w * d.xy, w * d.yy};
      weights_(x, y) = w;
    }
  }
}

Stencil<2> PatchPrior::row(Index x, Index y) const {
  const Stencil<1> stretch =
      prior_.tension != 0 ? divergence_row(weighted_diffusion_, image_, x, y) : Stencil<1>();
  const Stencil<1>& own = operator_(x, y);
  Stencil<2> row;
  for (Index dy = -1; dy <= 1; ++dy) {
    for (Index dx = -1; dx <= 1; ++dx) {
      row(dx, dy) += prior_.tension * stretch(dx, dy);
      const double factor = prior_.bending * own(dx, dy) * weights_(x + dx, y + dy);
      if (factor == 0) continue;
      const Stencil<1>& next = operator_(x + dx, y + dy);
      for (Index ey = -1; ey <= 1; ++ey) {
        for (Index ex = -1; ex <= 1; ++ex) row(dx + ex, dy + ey) += factor * next(ex, ey);
      }
    }
  }
  return row;
}

}  // namespace gmrf
