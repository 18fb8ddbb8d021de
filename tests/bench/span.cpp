// Work and span (the critical path) of each phase, from the task graph that the job really makes.
//
// This file defines all of support/threads.hpp, and is linked to a core that lacks it. Every
// task runs on one thread and is timed; a task's path starts where the longest of those it waits
// for ends. Scheduling and memory bandwidth cost nothing here, so work / span bounds the speed-up.
#include <algorithm>
#include <array>
#include <ctime>
#include <utility>

#include "adapters.hpp"
#include "gmrf/field/field.hpp"
#include "support/threads.hpp"

namespace gmrf {
namespace {

constexpr int pretended_cores = 64;

struct Cost {
  double work = 0;
  double span = 0;
  double serial = 0;  ///< The work outside every parallel region.
};

class Meter {
 public:
  /// The length of the longest path to this moment.
  double now() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    const double seconds = time.tv_sec + 1e-9 * time.tv_nsec;
    const double elapsed = seconds - std::exchange(clock_, seconds);
    cost_.work += elapsed;
    if (depth_ == 0) cost_.serial += elapsed;
    return cost_.span += elapsed;
  }

  /// Runs `task` as if it began at `start`, and returns when it would end.
  double run(double start, FunctionRef<void()> task) {
    cost_.span = start;
    ++depth_;
    task();
    const double end = now();
    --depth_;
    return end;
  }

  void resume_at(double moment) { cost_.span = moment; }

  /// The cost since the last call.
  Cost take() {
    now();
    return std::exchange(cost_, {});
  }

 private:
  Cost cost_;
  double clock_ = 0;
  int depth_ = 0;
};

Meter meter;

}  // namespace

int usable_threads(int requested) {
  return requested == 0 ? pretended_cores : std::min(requested, pretended_cores);
}

void parallel_for(int /*threads*/, Index count, FunctionRef<void(Index)> body) {
  const double start = meter.now();
  double end = start;
  for (Index i = 0; i < count; ++i) end = std::max(end, meter.run(start, [&] { body(i); }));
  meter.resume_at(end);
}

void parallel_climb(int /*threads*/, std::span<const Index> parents, std::span<Index> /*counters*/,
                    FunctionRef<void(Index)> body) {
  double end = meter.now();
  std::vector<double> ready(parents.size(), end);
  for (Index node = 0; node < std::ssize(parents); ++node) {
    double& waiting = parents[node] < 0 ? end : ready[parents[node]];
    waiting = std::max(waiting, meter.run(ready[node], [&] { body(node); }));
  }
  meter.resume_at(end);
}

void parallel_spawn(int /*threads*/, Index first, FunctionRef<void(Index, Spawn)> body) {
  double end = meter.now();
  std::vector<std::pair<Index, double>> waiting{{first, end}};
  const auto spawn = [&](Index item) { waiting.emplace_back(item, meter.now()); };
  while (!waiting.empty()) {
    const std::pair<Index, double> next = waiting.back();
    waiting.pop_back();
    end = std::max(end, meter.run(next.second, [&] { body(next.first, spawn); }));
  }
  meter.resume_at(end);
}

namespace bench {
namespace {

/// Checking and copying the input count as analysis.
void measure_job(const Request& request) {
  const std::array<std::string, 4> names{"analyse", "factor", "solve", "variances"};
  std::array<Cost, names.size()> costs;
  Phase current = Phase::analyse;
  const auto enter = [&](Phase next) {
    const Cost cost = meter.take();
    Cost& sum = costs.at(static_cast<std::size_t>(std::exchange(current, next)));
    sum = {sum.work + cost.work, sum.span + cost.span, sum.serial + cost.serial};
  };
  const Progress progress = [&](Phase phase, double /*fraction*/) {
    if (phase != current) enter(phase);
    return true;
  };

  meter.take();
  const Field field = Field::canonical(as_eigen(request.matrix), request.right_hand_side);
  const Eigen::VectorXd mean = field.mean(progress);
  const Eigen::VectorXd variances = field.variances(progress);
  enter(current);

  for (std::size_t i = 0; i < names.size(); ++i) {
    print(names[i] + "_work", costs[i].work);
    print(names[i] + "_span", costs[i].span);
    print(names[i] + "_serial", costs[i].serial);
  }
  check_solution(request, mean.data());
  check_variances(variances);
}

/// The first run may pay for memory that the system has yet to supply; the driver keeps the less.
void measure_twice(const Request& request) {
  measure_job(request);
  measure_job(request);
}

}  // namespace
}  // namespace bench
}  // namespace gmrf

int main(int argc, char** argv) {
  return gmrf::bench::run_task(argc, argv, {{"span", gmrf::bench::measure_twice}});
}
