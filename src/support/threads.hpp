// The ways in which work reaches other threads. Tasks builds on them; use that.
#pragma once

#include <span>

#include "gmrf/support/types.hpp"
#include "support/function_ref.hpp"

namespace gmrf {

/// `requested` (0 for all), capped by the cores there are; 1 in a forked child.
[[nodiscard]] int usable_threads(int requested);

/// Runs body(0) … body(count − 1) on up to `threads` threads. Calls may nest.
void parallel_for(int threads, Index count, FunctionRef<void(Index)> body);

/// Runs body(i) on each node of a tree after it has run on the node's children. The nodes are in
/// postorder and the root's parent is −1. `counters` is scratch, one for each node.
void parallel_climb(int threads, std::span<const Index> parents, std::span<Index> counters,
                    FunctionRef<void(Index)> body);

/// Starts the body on one more item.
using Spawn = FunctionRef<void(Index)>;

/// Runs body(first), and the body on every item that it spawns in turn, without recursion.
void parallel_spawn(int threads, Index first, FunctionRef<void(Index, Spawn)> body);

}  // namespace gmrf
