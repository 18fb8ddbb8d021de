#pragma once

#include <functional>

namespace gmrf::testing {

/// Runs `job` on a thread whose stack any recursion over a deep tree would overflow. What it throws
/// reaches the caller.
void on_small_stack(const std::function<void()>& job);

}  // namespace gmrf::testing
