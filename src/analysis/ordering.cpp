#include "analysis/ordering.hpp"

#include "suitesparse/symbolic.hpp"

namespace gmrf {

EliminationTree find_ordering(const Pattern& graph, const Options& options, Tasks& tasks) {
  const bool metis = options.ordering == Ordering::metis;
  return tree_of_ordering(graph, metis ? metis_order(graph) : amd_order(graph), tasks);
}

}  // namespace gmrf
