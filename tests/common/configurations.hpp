#pragma once

#include <functional>

#include "gmrf/support/options.hpp"

namespace gmrf::testing {

/// Runs `test` with the kernels of each SIMD target that this machine can run.
void for_each_simd_target(const std::function<void()>& test);

/// Runs `test` with each back end on each SIMD target.
void for_each_configuration(const std::function<void(const Options&)>& test);

}  // namespace gmrf::testing
