// The finite-element matrices of grids and meshes, in the one form that spatial models use.
#pragma once

#include <span>
#include <vector>

#include "gmrf/geometry/grid.hpp"
#include "gmrf/geometry/mesh.hpp"
#include "sparse/matrix.hpp"
#include "support/tasks.hpp"

namespace gmrf {

/// With ψ the basis, the lumped mass Cᵢ = ∫ψᵢ and the stiffness G(H)ᵢⱼ = ∫∇ψᵢᵀH∇ψⱼ.
struct Elements {
  int dimensions = 2;
  Buffer<double> mass;
  std::shared_ptr<const Pattern> pattern;  ///< Of the stiffness; symmetric.
  /// G(I) alone, or three parts whose weights are Hxx, Hyy and Hxy in two dimensions and Hxx, Hyy
  /// and Hzz in three. A grid in two dimensions has a fourth, the sum over its cells of the squared
  /// twist x₀₀ − x₀₁ − x₁₀ + x₁₁. Subtracting |Hxy|/2 of it cuts each cell along the diagonal that
  /// H favours, and any less keeps G(H) semidefinite.
  std::vector<Buffer<double>> stiffness;
};

/// Quadrature is at the corners of the cells, so that G(I) of a regular grid joins only the nearest
/// neighbours. An edge that lies on the boundary has half a cell, and so half the weight.
[[nodiscard]] Elements elements_of(const Grid& grid, bool is_anisotropic, Tasks& tasks);

/// On the sphere x is east and y is north. Triangle t's stiffness is multiplied by scales[t], if
/// there are any.
[[nodiscard]] Elements elements_of(const Mesh& mesh, bool is_anisotropic,
                                   std::span<const double> scales = {});

/// ∫ψᵢs, for a function s that is scales[t] on triangle t, or 1 if there are none.
[[nodiscard]] Buffer<double> lumped_mass(const Mesh& mesh, std::span<const double> scales = {});

/// ∫ψᵢ.
[[nodiscard]] Buffer<double> lumped_mass(const Grid& grid);

/// ∫ψᵢψⱼ.
[[nodiscard]] SparseMatrix consistent_mass(const Mesh& mesh);

}  // namespace gmrf
