#include "support/tasks.hpp"

#include <vector>

#include "gmrf/support/errors.hpp"
#include "support/format.hpp"

namespace gmrf {
namespace {

constexpr std::chrono::milliseconds report_interval{50};

}  // namespace

Tasks::Tasks(const Options& options, const Progress* progress)
    : budget_(options),
      threads_(usable_threads(options.threads)),
      progress_(progress != nullptr && *progress ? progress : nullptr),
      caller_(std::this_thread::get_id()) {
  if (options.threads < 0) {
    throw InvalidInput(formatted(
        "the thread count is {}; give a positive number, or 0 for every core", options.threads));
  }
}

void Tasks::run_each(Index count, FunctionRef<void(Index)> body) {
  const auto step = [&](Index i) {
    advance(0);
    body(i);
  };
  if (threads_ > 1 && count > 1) return parallel_for(threads_, count, step);
  for (Index i = 0; i < count; ++i) step(i);
}

void Tasks::climb(std::span<const Index> parents, std::span<Index> counters,
                  FunctionRef<void(Index)> body) {
  if (threads_ > 1 && parents.size() > 1) return parallel_climb(threads_, parents, counters, body);
  for (Index i = 0; i < std::ssize(parents); ++i) body(i);
}

void Tasks::spawn_from(Index first, FunctionRef<void(Index, Spawn)> body) {
  const auto step = [&](Index item, Spawn spawn) {
    advance(0);
    body(item, spawn);
  };
  if (threads_ > 1) return parallel_spawn(threads_, first, step);
  std::vector<Index> waiting{first};
  const auto push = [&](Index item) { waiting.push_back(item); };
  while (!waiting.empty()) {
    const Index item = waiting.back();
    waiting.pop_back();
    step(item, push);
  }
}

void Tasks::begin(Phase phase, double work) {
  if (progress_ == nullptr) return;
  phase_ = phase;
  work_ = work;
  done_ = 0;
  call_back(0);
}

void Tasks::report(double work) {
  if (cancelled_) throw Cancelled();
  const double done = work > 0 ? done_ += work : done_.load();
  if (std::this_thread::get_id() != caller_) return;
  if (std::chrono::steady_clock::now() - last_report_ < report_interval) return;
  call_back(work_ > 0 ? std::min(done / work_, 1.0) : 0);
}

void Tasks::call_back(double fraction) {
  last_report_ = std::chrono::steady_clock::now();
  const BudgetScope callers_own_work(nullptr);
  if ((*progress_)(phase_, fraction)) return;
  cancelled_ = true;
  throw Cancelled();
}

}  // namespace gmrf
