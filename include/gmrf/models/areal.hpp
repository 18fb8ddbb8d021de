// Models on the regions of a graph with weights W, whose row sums are the diagonal of D. Each one's
// first parameter is "sd". Those that take options factor a matrix when they are made.
#pragma once

#include "gmrf/geometry/graph.hpp"
#include "gmrf/models/model.hpp"

namespace gmrf {

/// The intrinsic autoregression Λ = (D − W)/sd². A fit holds the sum over each component at zero.
/// A region without neighbours is N(0, sd²).
[[nodiscard]] GMRF_API ModelPointer icar(const Graph& graph, const Options& options = {});

/// For each region, the geometric mean of the variances of icar() at sd = 1 over its component.
[[nodiscard]] GMRF_API std::vector<double> icar_scale_factors(const Graph& graph,
                                                              const Options& options = {});

/// icar() with each component's precision multiplied by its scale factor, so that "sd" is the
/// typical standard deviation on any graph.
[[nodiscard]] GMRF_API ModelPointer scaled_icar(const Graph& graph, const Options& options = {});

/// The effect sd · (√φ u + √(1 − φ) v), where u is scaled_icar() and v is independent, both at
/// sd = 1. The second parameter, "phi", is the share of the variance that is spatial.
///
/// Its sites are the regions. Its nodes are the spatial parts and then the independent ones, a form
/// that stays well conditioned as φ nears 0 or 1.
[[nodiscard]] GMRF_API ModelPointer bym2(const Graph& graph, const Options& options = {});

/// Λ = (λ(D − W) + (1 − λ)I)/sd², for "lambda" in (0, 1).
[[nodiscard]] GMRF_API ModelPointer leroux(const Graph& graph);

/// The proper conditional autoregression Λ = (I − λW)/sd². The limits of "lambda" are the
/// reciprocals of W's extreme eigenvalues. @throws InvalidInput if the graph has no edge.
[[nodiscard]] GMRF_API ModelPointer car(const Graph& graph, const Options& options = {});

/// The simultaneous autoregression Λ = (I − λW)²/sd², with the same limits.
/// @throws InvalidInput if the graph has no edge.
[[nodiscard]] GMRF_API ModelPointer sar(const Graph& graph, const Options& options = {});

}  // namespace gmrf
