// Apart from threads.cpp, since ThreadSanitizer must see these counters.
#include <algorithm>
#include <atomic>

#include "support/threads.hpp"

namespace gmrf {

// Threads take the leaves in order, which keeps them in one part of the tree and few results
// waiting. Whoever finishes a node's last child goes on to the node.
void parallel_climb(int threads, std::span<const Index> parents, std::span<Index> counters,
                    FunctionRef<void(Index)> body) {
  const Index count = std::ssize(parents);
  std::ranges::fill(counters, 0);
  for (const Index parent : parents.first(count - 1)) ++counters[parent];
  std::atomic<Index> next{0};
  parallel_for(threads, threads, [&](Index /*worker*/) {
    try {
      for (Index leaf = next++; leaf < count; leaf = next++) {
        if (leaf > 0 && parents[leaf - 1] == leaf) continue;
        Index node = leaf;
        do {
          body(node);
          node = parents[node];
        } while (node >= 0 && --std::atomic_ref(counters[node]) == 0);
      }
    } catch (...) {
      next = count;
      throw;
    }
  });
}

}  // namespace gmrf
