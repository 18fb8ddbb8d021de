// Numbers below 2⁻¹⁰²² take some processors a hundred times as long as others. The entries of a
// factor and of an inverse decay with distance, so a field with short correlations has many.
#pragma once

#include "support/tasks.hpp"

namespace gmrf {

/// While this lives, the thread takes subnormal numbers to be zero, on x86-64 and ARM64. Scopes do
/// not nest, and tasks may be started from one only by for_each_in_same_mode().
class FlushScope {
 public:
  FlushScope();
  FlushScope(const FlushScope&) = delete;
  FlushScope& operator=(const FlushScope&) = delete;
  ~FlushScope();
};

/// Tasks::for_each, whose bodies flush if this thread does. The progress callback and the
/// scheduler, which the host shares, see the host's own mode.
void for_each_in_same_mode(Tasks& tasks, Index count, FunctionRef<void(Index)> body);

}  // namespace gmrf
