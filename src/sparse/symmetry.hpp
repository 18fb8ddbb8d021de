#pragma once

#include "gmrf/sparse/views.hpp"
#include "support/tasks.hpp"

namespace gmrf {

/// Whether a square matrix, without gaps or repeats, equals its transpose to the bit and stores its
/// whole diagonal. It reads the matrix once, in order.
[[nodiscard]] bool is_exactly_symmetric(const SparseView& matrix, Tasks& tasks);

}  // namespace gmrf
