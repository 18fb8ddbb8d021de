#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <span>
#include <thread>

#include "gmrf/support/options.hpp"
#include "support/budget.hpp"
#include "support/threads.hpp"

namespace gmrf {

/// The threads, the memory budget and the progress callback of one call into the library. It must
/// not outlive the call.
///
/// Loops may nest, and an exception from a body reaches the caller. A thread that waits for a loop
/// may run another task meanwhile, so scratch belongs to a task, never to a thread. For results
/// that do not depend on the thread count, the split into tasks must not depend on it.
class Tasks {
 public:
  /// `progress` is borrowed. @throws InvalidInput if the thread count is negative.
  explicit Tasks(const Options& options, const Progress* progress = nullptr);

  [[nodiscard]] int threads() const { return threads_; }

  /// body(0) … body(count − 1), each a task of its own, so each should take some microseconds.
  template <class Body>
  void for_each(Index count, const Body& body) {
    if (count == 1) return static_cast<void>(body(Index{0}));
    run_each(count, [&](Index i) { body(i); });
  }

  /// body(begin, end) over [0, count), cut at the multiples of `grain`.
  template <class Body>
  void for_ranges(Index count, Index grain, const Body& body) {
    for_each((count + grain - 1) / grain,
             [&](Index i) { body(i * grain, std::min(count, (i + 1) * grain)); });
  }

  /// body(i) for each node of a tree in postorder, children first. `counters` is scratch, one each.
  void climb(std::span<const Index> parents, std::span<Index> counters,
             FunctionRef<void(Index)> body);

  /// body(first, spawn), where spawn(item) starts body(item, spawn): a tree, from its root down.
  void spawn_from(Index first, FunctionRef<void(Index, Spawn)> body);

  /// Starts a phase of `work` units. Only the calling thread, outside any loop, may do so.
  /// @throws Cancelled
  void begin(Phase phase, double work);

  /// Counts `work` units as done. @throws Cancelled
  void advance(double work) {
    if (progress_ != nullptr) report(work);
  }

 private:
  void run_each(Index count, FunctionRef<void(Index)> body);
  void report(double work);
  void call_back(double fraction);

  MemoryBudget budget_;
  int threads_;
  const Progress* progress_;
  std::thread::id caller_;
  Phase phase_ = Phase::analyse;
  double work_ = 0;
  std::atomic<double> done_{0};
  std::atomic<bool> cancelled_{false};
  std::chrono::steady_clock::time_point last_report_;
};

}  // namespace gmrf
