#pragma once

#include "solver/symbolic/structure.hpp"
#include "support/tasks.hpp"

namespace gmrf {

/// The symbolic factorisation: finds each supernode's rows, its map into its parent, and where the
/// matrix's entries go. The ordering and branches must be in place.
void find_front_rows(Structure& structure, Tasks& tasks);

}  // namespace gmrf
