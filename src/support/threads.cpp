#include "support/threads.hpp"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

namespace gmrf {
namespace {

std::atomic<bool> is_forked_child{false};
thread_local bool is_inside_task = false;

class TaskScope {
 public:
  TaskScope() : was_inside_(std::exchange(is_inside_task, true)) {}
  TaskScope(const TaskScope&) = delete;
  TaskScope& operator=(const TaskScope&) = delete;
  ~TaskScope() { is_inside_task = was_inside_; }

 private:
  bool was_inside_;
};

/// Runs `region` where it can use `threads` threads. The outermost region is isolated, because its
/// caller may hold a lock that one of the host's own tasks also wants.
template <class Region>
void enter(int threads, const Region& region) {
  if (is_inside_task) return region();
  const auto isolated = [&] { tbb::this_task_arena::isolate(region); };
  if (threads >= tbb::this_task_arena::max_concurrency()) return isolated();
  thread_local std::optional<tbb::task_arena> arena;
  if (!arena || arena->max_concurrency() != threads) arena.emplace(threads);
  arena->execute(isolated);
}

struct Spawner {
  tbb::task_group& group;
  FunctionRef<void(Index, Spawn)> body;

  void operator()(Index item) const {
    group.run([this, item] {
      const TaskScope scope;
      body(item, *this);
    });
  }
};

}  // namespace

int usable_threads(int requested) {
  if (requested == 1) return 1;
  static const int cores = [] {
    pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
    return tbb::info::default_concurrency();
  }();
  if (is_forked_child) return 1;
  return requested == 0 ? cores : std::min(requested, cores);
}

// Each region has its own context: were it bound to the enclosing one, an exception elsewhere would
// make this loop return normally with its work half done.

void parallel_for(int threads, Index count, FunctionRef<void(Index)> body) {
  enter(threads, [&] {
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::parallel_for(
        tbb::blocked_range<Index>(0, count),
        [&](const tbb::blocked_range<Index>& range) {
          const TaskScope scope;
          for (Index i = range.begin(); i < range.end(); ++i) body(i);
        },
        tbb::simple_partitioner(), context);
  });
}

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

void parallel_spawn(int threads, Index first, FunctionRef<void(Index, Spawn)> body) {
  enter(threads, [&] {
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::task_group group(context);
    const Spawner spawner{group, body};
    spawner(first);
    group.wait();
  });
}

}  // namespace gmrf
