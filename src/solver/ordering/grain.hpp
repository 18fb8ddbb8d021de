// How much work is worth a task of its own: some tens of microseconds.
#pragma once

#include "support/tasks.hpp"

namespace gmrf::ordering {

/// For one light pass over nodes.
constexpr Index nodes_per_pass = 16384;
/// For one search through a graph.
constexpr Index entries_per_task = 32768;
/// For the whole dissection of a region.
constexpr Index nodes_per_task = 1024;

/// Tasks::for_each if `parallel`, and otherwise a plain loop.
template <class Body>
void for_each_if(bool parallel, Tasks& tasks, Index count, const Body& body) {
  if (parallel) return tasks.for_each(count, body);
  for (Index i = 0; i < count; ++i) body(i);
}

}  // namespace gmrf::ordering
