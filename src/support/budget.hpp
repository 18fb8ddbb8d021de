// The limit on the memory of a whole job.
#pragma once

#include <atomic>
#include <cstddef>
#include <string_view>

#include "gmrf/support/options.hpp"

namespace gmrf {

/// While this lives, the thread and the tasks that it starts are one job. Their large Buffers are
/// added up, and the one that would pass the limit is refused. Other threads' jobs do not count.
///
/// Every Tasks has one. Code that makes several calls into the library declares one around them:
/// a budget made inside a job joins that job, unless its options give a different limit.
/// It must be a local variable, since the thread points to it.
class MemoryBudget {
 public:
  enum class Covers {
    buffers,
    process,  ///< All resident memory too, for a program that runs only this job.
  };

  explicit MemoryBudget(const Options& options, Covers covers = Covers::buffers);
  MemoryBudget(const MemoryBudget&) = delete;
  MemoryBudget& operator=(const MemoryBudget&) = delete;
  ~MemoryBudget();

  /// That of the thread's job, or null.
  [[nodiscard]] static MemoryBudget* current();

  [[nodiscard]] double limit() const { return limit_; }

  /// The bytes that the job holds.
  [[nodiscard]] double held() const;

  /// @throws MemoryLimitExceeded, naming `step`, if `bytes` more would pass the limit.
  void require(std::string_view step, double bytes);

 private:
  friend void charge_memory(std::size_t bytes);
  friend void refund_memory(std::size_t bytes) noexcept;
  friend void count_kept_memory(double bytes);

  MemoryBudget* outer_;
  Covers covers_;
  double limit_;
  std::atomic<double> charged_;
  std::atomic<double> unmeasured_{0};  ///< Asked for since resident memory was last read.
};

/// While this lives, the thread works for the job of `budget`, or for none if that is null.
class BudgetScope {
 public:
  explicit BudgetScope(MemoryBudget* budget);
  BudgetScope(const BudgetScope&) = delete;
  BudgetScope& operator=(const BudgetScope&) = delete;
  ~BudgetScope();

 private:
  MemoryBudget* outer_;
};

/// Smaller allocations are not worth counting.
constexpr std::size_t least_charged_bytes = std::size_t{1} << 15;

/// Adds to what the thread's job holds, if there is a job. @throws MemoryLimitExceeded
void charge_memory(std::size_t bytes);
void refund_memory(std::size_t bytes) noexcept;

/// Raises what the thread's job holds to at least `bytes`, for data kept from an earlier call.
void count_kept_memory(double bytes);

/// Options::memory_limit, or else the limit of the thread's job, or else what the machine and its
/// cgroup have.
[[nodiscard]] double memory_limit(const Options& options);

/// That limit, less what the job holds.
[[nodiscard]] double memory_left(const Options& options);

/// Refuses a step before it starts. A Buffer needs no such call, except for a clearer message.
/// @throws MemoryLimitExceeded, naming `step`, if `bytes` exceed the memory that is left.
void require_memory(std::string_view step, double bytes, const Options& options = {});

}  // namespace gmrf
