#pragma once

#include <petscksp.h>

#include <string>

#include "distributed/petsc.hpp"

namespace gmrf::distributed {

enum class Cycle {
  /// Aggressive coarsening and one sweep each way: a third of the cost, and enough for a matrix
  /// that is diagonally dominant.
  light,
  /// Full coarsening and symmetric sweeps.
  thorough,
};

/// One symmetric V-cycle of algebraic multigrid, or what PETSc's options with `prefix` ask for.
/// Its hierarchy is built on first use.
[[nodiscard]] Handle<PC> multigrid(Mat matrix, Cycle cycle, const std::string& prefix);

/// An incomplete LU factorisation of each rank's rows and their neighbours, or what PETSc's options
/// with `prefix` ask for. Unlike hypre's cycle, it can be applied transposed.
[[nodiscard]] Handle<PC> incomplete_factors(Mat matrix, const std::string& prefix);

/// Preconditioned conjugate gradients that stop on the norm of the preconditioned residual. The
/// plain residual would see nothing but the most precise observations.
[[nodiscard]] Handle<KSP> conjugate_gradients(Mat matrix, PC preconditioner, double tolerance,
                                              PetscInt most_iterations);

}  // namespace gmrf::distributed
