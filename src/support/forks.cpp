#include "support/forks.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace gmrf {
namespace {

// A thread raises one count and then reads the other, so a guard and a fork never both go ahead.
std::atomic<int> guarded_threads{0};
std::atomic<int> forking_threads{0};
std::atomic<int> generation{1};
thread_local int nested_guards = 0;

void wait_for_zero(const std::atomic<int>& count) {
  while (count > 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
}

void before_fork() {
  ++forking_threads;
  wait_for_zero(guarded_threads);
}

void after_fork_in_parent() { --forking_threads; }

void after_fork_in_child() {
  guarded_threads = 0;
  forking_threads = 0;
  ++generation;
}

[[maybe_unused]] const int fork_handlers =
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);

}  // namespace

void ForkGuard::enter() {
  if (nested_guards++ > 0) return;
  for (++guarded_threads; forking_threads > 0; ++guarded_threads) {
    --guarded_threads;
    wait_for_zero(forking_threads);
  }
}

void ForkGuard::leave() {
  if (--nested_guards == 0) --guarded_threads;
}

int process_generation() { return generation; }

}  // namespace gmrf
