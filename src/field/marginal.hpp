#pragma once

#include <span>

#include "field/state.hpp"

namespace gmrf {

/// The definition of x[keep], for distinct nodes, numbered in that order.
[[nodiscard]] Definition marginal_definition(const FieldState& state, std::span<const Node> keep,
                                             Tasks& tasks);

}  // namespace gmrf
