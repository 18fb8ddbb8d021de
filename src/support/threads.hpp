// The ways in which work reaches other threads. Tasks builds on them; use that.
#pragma once

#include <span>

#include "gmrf/support/types.hpp"
#include "support/function_ref.hpp"

namespace gmrf {

/// `requested` (0 for all), capped by the cores there are. It is 1 in a child that was forked
/// after threads were asked for.
[[nodiscard]] int usable_threads(int requested);

/// Runs body(0) … body(count − 1) on up to `threads` threads. Calls may nest.
void parallel_for(int threads, Index count, FunctionRef<void(Index)> body);

/// Runs the body on each node of a tree in postorder, children first. `counters` is scratch.
void parallel_climb(int threads, std::span<const Index> parents, std::span<Index> counters,
                    FunctionRef<void(Index)> body);

/// Starts the body on one more item.
using Spawn = FunctionRef<void(Index)>;

/// Runs body(first), and the body on every item that it spawns in turn, without recursion.
void parallel_spawn(int threads, Index first, FunctionRef<void(Index, Spawn)> body);

}  // namespace gmrf
