#pragma once

#include "distributed/engine.hpp"

namespace gmrf::distributed {

/// Block Rao–Blackwellised variances, in the field's numbering.
[[nodiscard]] EstimatedVariances estimate_variances(Engine& engine,
                                                    const VarianceSettings& settings);

}  // namespace gmrf::distributed
