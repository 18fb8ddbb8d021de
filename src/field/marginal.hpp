#pragma once

#include <span>

#include "field/state.hpp"

namespace gmrf {

/// The model of x[keep], for distinct nodes, numbered in that order.
[[nodiscard]] Model marginal_model(const FieldState& state, std::span<const Node> keep,
                                   Tasks& tasks);

}  // namespace gmrf
