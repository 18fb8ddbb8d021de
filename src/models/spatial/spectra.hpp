// What the spatial models' parameters mean, in the continuum.
#pragma once

#include <array>

#include "gmrf/models/parameter.hpp"

namespace gmrf {

/// A matrix H, as the weights of Elements::stiffness.
using Tensor = std::array<Number, 3>;

[[nodiscard]] Tensor identity_tensor(int dimensions);

/// From "ratio" and "angle" in two dimensions, or "ratio" and "vertical" in three.
[[nodiscard]] Tensor anisotropy_tensor(int dimensions, Number ratio, Number second);

/// κ² of the Matérn field that has this range.
[[nodiscard]] Number kappa_squared(int dimensions, Number range);

/// The variance of x when (κ² − ∇·H∇)x is white noise and |H| = 1.
[[nodiscard]] Number matern_variance(int dimensions, Number kappa_squared);

/// The variance in the plane of the field whose spectrum is 1/((a + ωᵀAω)(b + ωᵀBω)).
[[nodiscard]] Number product_variance(Number a, const Tensor& first, Number b,
                                      const Tensor& second);

/// ∫ dt/((a + t)(b + t)) over t > 0.
[[nodiscard]] Number radial_integral(Number a, Number b);

}  // namespace gmrf
