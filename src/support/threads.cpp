#include "support/threads.hpp"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <tuple>
#include <utility>

#include "support/budget.hpp"

#ifdef GMRF_SANITIZE_THREAD
#include <sanitizer/tsan_interface.h>
#endif

namespace gmrf {
namespace {

std::atomic<bool> has_started_tbb{false};
std::atomic<bool> has_lost_tbb{false};
thread_local std::unique_ptr<tbb::task_arena> thread_arena;
thread_local bool is_inside_task = false;

/// A forked child has oneTBB's locks but not the threads that held them, so it must not call
/// oneTBB, even to destroy an arena.
void abandon_tbb() {
  has_lost_tbb = has_started_tbb.load();
  std::ignore = thread_arena.release();
}

[[maybe_unused]] const int tbb_fork_handler = pthread_atfork(nullptr, nullptr, abandon_tbb);

/// Tells ThreadSanitizer that what precedes a release() happens before what follows an acquire(),
/// on this object or a copy. It cannot see oneTBB's own ordering, so this file is not instrumented.
class SanitizerOrder {
 public:
#ifdef GMRF_SANITIZE_THREAD
  void release() const { __tsan_release(address_.get()); }
  void acquire() const { __tsan_acquire(address_.get()); }

 private:
  std::shared_ptr<char> address_ = std::make_shared<char>();
#else
  void release() const {}
  void acquire() const {}
#endif
};

/// Lasts until a region's tasks have ended, by an exception too.
struct Join : SanitizerOrder {
  ~Join() { acquire(); }

  MemoryBudget* budget = MemoryBudget::current();  ///< That of the region's caller.
};

class TaskScope {
 public:
  TaskScope(const SanitizerOrder& start, const Join& join)
      : join_(join), budget_(join.budget), was_inside_(std::exchange(is_inside_task, true)) {
    start.acquire();
  }
  TaskScope(const TaskScope&) = delete;
  TaskScope& operator=(const TaskScope&) = delete;
  ~TaskScope() {
    is_inside_task = was_inside_;
    join_.release();
  }

 private:
  const Join& join_;
  BudgetScope budget_;
  bool was_inside_;
};

/// Runs `region` where it can use `threads` threads. The outermost region is isolated, because its
/// caller may hold a lock that one of the host's own tasks also wants.
template <class Region>
void enter(int threads, const Region& region) {
  if (is_inside_task) return region();
  // A full arena runs the region on one of its own threads.
  const auto isolated = [&, budget = MemoryBudget::current()] {
    const BudgetScope scope(budget);
    tbb::this_task_arena::isolate(region);
  };
  if (threads >= tbb::this_task_arena::max_concurrency()) return isolated();
  if (!thread_arena || thread_arena->max_concurrency() != threads)
    thread_arena = std::make_unique<tbb::task_arena>(threads);
  thread_arena->execute(isolated);
}

struct Spawner {
  tbb::task_group& group;
  const Join& join;
  FunctionRef<void(Index, Spawn)> body;

  void operator()(Index item) const {
    const SanitizerOrder start;
    start.release();
    group.run([this, item, start] {
      const TaskScope scope(start, join);
      body(item, *this);
    });
  }
};

}  // namespace

int usable_threads(int requested) {
  if (requested == 1 || has_lost_tbb) return 1;
  if (!has_started_tbb) has_started_tbb = true;
  static const int cores = tbb::info::default_concurrency();
  return requested == 0 ? cores : std::min(requested, cores);
}

// Each region has its own context: were it bound to the enclosing one, an exception elsewhere would
// make this loop return normally with its work half done.

void parallel_for(int threads, Index count, FunctionRef<void(Index)> body) {
  enter(threads, [&] {
    tbb::task_group_context context(tbb::task_group_context::isolated);
    const SanitizerOrder start;
    const Join join;
    start.release();
    tbb::parallel_for(
        tbb::blocked_range<Index>(0, count),
        [&](const tbb::blocked_range<Index>& range) {
          const TaskScope scope(start, join);
          for (Index i = range.begin(); i < range.end(); ++i) body(i);
        },
        tbb::simple_partitioner(), context);
  });
}

void parallel_spawn(int threads, Index first, FunctionRef<void(Index, Spawn)> body) {
  enter(threads, [&] {
    tbb::task_group_context context(tbb::task_group_context::isolated);
    const Join join;
    tbb::task_group group(context);
    const Spawner spawner{group, join, body};
    spawner(first);
    group.wait();
  });
}

}  // namespace gmrf
