// Where everything is kept during a sweep over the tree, and how much that comes to.
#pragma once

#include "solver/symbolic/structure.hpp"
#include "support/tasks.hpp"

namespace gmrf {

/// Places each supernode's columns and slots, and totals the sizes and costs.
void plan_memory(Structure& structure, Tasks& tasks);

/// The doubles of workspace that selected inversion, the largest sweep, is expected to touch.
[[nodiscard]] Index workspace_size(const Structure& structure, int threads);

/// The bytes of the matrix and its analysis, which exist before the factor does.
[[nodiscard]] double input_bytes(const Structure& structure);

/// The bytes held at the peak of factoring and inverting: matrix, analysis, factor and workspace.
[[nodiscard]] double peak_bytes(const Structure& structure, Backend backend, int threads);

}  // namespace gmrf
