// Fields on grids and meshes, from differential operators by finite elements.
//
// Below, C is the lumped mass and G(H) the stiffness of −∇·H∇, with free edges. Lengths are in the
// units of the coordinates, and each model's first parameter is "sd".
#pragma once

#include "gmrf/geometry/grid.hpp"
#include "gmrf/geometry/mesh.hpp"
#include "gmrf/models/model.hpp"

namespace gmrf {

/// Whether a field is the same in every direction. If not, H has determinant 1 and two parameters.
/// In two dimensions, correlation reaches "ratio" times as far along "angle" (in radians from x, or
/// from east, towards y) as across it. In three, it reaches "ratio" times as far along x as along
/// y, and "vertical" times as far along z as the geometric mean of those. A line and a general
/// surface have no such directions: InvalidInput.
enum class Anisotropy { none, elliptic };

/// Λ = G(H)/sd²: on a grid of unit spacing, differences between neighbours have the scale "sd".
/// The level is free, and a fit holds the sum at zero.
[[nodiscard]] GMRF_API ModelPointer membrane(const Grid& grid,
                                             Anisotropy anisotropy = Anisotropy::none,
                                             const Options& options = {});

/// Λ = G(H)C⁻¹G(H)/sd²: the Laplacian is white noise. The level is as for the membrane.
[[nodiscard]] GMRF_API ModelPointer thin_plate(const Grid& grid,
                                               Anisotropy anisotropy = Anisotropy::none,
                                               const Options& options = {});

/// The Matérn field Λ = τ²KC⁻¹K with K = κ²C + G(H), whose smoothness is ν = 2 − dimensions/2.
///
/// "sd" is the marginal standard deviation, and "range" = √(8ν)/κ the distance at which correlation
/// has fallen to about 0.14. Both hold away from the edges, where cells are well below the range.
[[nodiscard]] GMRF_API ModelPointer matern(const Grid& grid,
                                           Anisotropy anisotropy = Anisotropy::none,
                                           const Options& options = {});
[[nodiscard]] GMRF_API ModelPointer matern(const Mesh& mesh,
                                           Anisotropy anisotropy = Anisotropy::none,
                                           const Options& options = {});

/// A Matérn field whose range in triangle t is "range" times relative_ranges[t]. A small value,
/// such as 0.1 on land for a field in the sea, is a barrier: correlation goes around it.
/// @throws InvalidInput unless there is a positive value for each triangle.
[[nodiscard]] GMRF_API ModelPointer varying_matern(const Mesh& mesh,
                                                   const VectorView& relative_ranges,
                                                   Anisotropy anisotropy = Anisotropy::none,
                                                   const Options& options = {});

/// A field in two dimensions that is smooth below "detail_range", and rough from there up to
/// "range": Λ = τ²(K₁C⁻¹K₂ + K₂C⁻¹K₁)/2, where each K is matern()'s with a range and an H of its
/// own.
///
/// "sd" is the marginal standard deviation. The parameters are matern()'s, then "detail_range" and,
/// if anisotropic, "detail_ratio" and "detail_angle". The two factors may be swapped. Free edges
/// and uneven cells keep them from commuting when H₁ ≠ H₂, so two very different anisotropies can
/// make Λ indefinite; factoring then fails, and a fit turns back.
[[nodiscard]] GMRF_API ModelPointer two_range_matern(const Grid& grid,
                                                     Anisotropy anisotropy = Anisotropy::none,
                                                     const Options& options = {});
[[nodiscard]] GMRF_API ModelPointer two_range_matern(const Mesh& mesh,
                                                     Anisotropy anisotropy = Anisotropy::none,
                                                     const Options& options = {});

/// The projection for kronecker(time, space), given each row's projections in time and in space.
/// @throws InvalidInput if the numbers of rows differ.
[[nodiscard]] GMRF_API SparseView space_time_projection(const SparseView& time,
                                                        const SparseView& space,
                                                        const Options& options = {});

}  // namespace gmrf
