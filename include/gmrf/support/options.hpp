#pragma once

#include <cstddef>
#include <functional>

namespace gmrf {

/// Who computes the numbers of the Cholesky factor. Solves and inversion are the same for both.
enum class Backend { native, cholmod };

/// How nodes are ordered to keep the factor sparse.
enum class Ordering {
  automatic,   ///< Whichever of the three below is expected to finish first.
  dissection,  ///< The library's own parallel nested dissection.
  amd,         ///< Approximate minimum degree, from CHOLMOD.
  metis,       ///< CHOLMOD's nested dissection, with separators from METIS.
};

struct Options {
  /// The most threads to use; 0 means every core. Native results do not depend on it.
  int threads = 0;
  /// The most bytes that one call may hold at once, with the factor that it works on. A call that
  /// needs more is refused before it allocates them. 0 means what the machine or its cgroup has.
  std::size_t memory_limit = 0;
  Backend backend = Backend::native;
  Ordering ordering = Ordering::automatic;
  /// How many factorisations one analysis will serve. More justify a longer search for an ordering.
  int expected_factorisations = 1;
};

/// The steps of a computation, as a progress callback sees them.
enum class Phase { analyse, factor, solve, variances };

/// Told the phase and the fraction of it that is done; returns false to cancel.
///
/// It is called on the calling thread only: when a phase starts, and then about twenty times a
/// second. It must not call the object that is reporting.
using Progress = std::function<bool(Phase phase, double fraction)>;

}  // namespace gmrf
