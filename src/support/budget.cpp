#include "support/budget.hpp"

#include <sys/resource.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <utility>

#include "gmrf/support/errors.hpp"
#include "support/lazy.hpp"

namespace gmrf {
namespace {

/// Reading resident memory takes system calls, so it is done once for each such part of the limit.
constexpr double measuring_step = 1.0 / 64;

thread_local MemoryBudget* current_budget = nullptr;
constinit Lazy<double> machine_limit;

/// The tightest memory limit of this process's cgroup and those above it, in either hierarchy.
double cgroup_limit(double limit) {
  std::ifstream memberships("/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const std::filesystem::path root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (std::filesystem::path group = line.substr(line.find(":/") + 2);;
         group = group.parent_path()) {
      std::ifstream file(root / group / (unified ? "memory.max" : "memory.limit_in_bytes"));
      if (double bytes = 0; file >> bytes) limit = std::min(limit, bytes);
      if (!group.has_relative_path()) break;
    }
  }
  return limit;
}

double machine_memory() {
  double limit = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGE_SIZE);
  if (rlimit address_space{}; getrlimit(RLIMIT_AS, &address_space) == 0) {
    limit = std::min(limit, static_cast<double>(address_space.rlim_cur));
  }
  return cgroup_limit(limit);
}

double resident_bytes() {
  double pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGE_SIZE);
}

}  // namespace

// GCC does not see that the destructor takes the thread's pointer back.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wdangling-pointer"
#endif
MemoryBudget::MemoryBudget(const Options& options, Covers covers)
    : outer_(current_budget),
      covers_(covers),
      limit_(memory_limit(options)),
      charged_(covers == Covers::process ? resident_bytes() : 0) {
  if (outer_ == nullptr || outer_->limit_ != limit_) current_budget = this;
}
#pragma GCC diagnostic pop

MemoryBudget::~MemoryBudget() {
  if (current_budget == this) current_budget = outer_;
}

MemoryBudget* MemoryBudget::current() { return current_budget; }

// The system sees no Buffer before it is written, and the charges miss all other memory.
double MemoryBudget::held() const {
  return std::max(charged_.load(), covers_ == Covers::process ? resident_bytes() : 0);
}

void MemoryBudget::require(std::string_view step, double bytes) {
  const double unmeasured = covers_ == Covers::buffers ? 0 : unmeasured_.fetch_add(bytes) + bytes;
  if (charged_ + bytes <= limit_ && unmeasured < measuring_step * limit_) return;
  unmeasured_ = 0;
  if (held() + bytes <= limit_) return;
#ifdef __GLIBC__
  if (covers_ == Covers::process) malloc_trim(0);  // Freed memory stays resident until then.
#endif
  if (const double needed = held() + bytes; needed > limit_)
    throw MemoryLimitExceeded(std::string(step), needed, limit_);
}

BudgetScope::BudgetScope(MemoryBudget* budget) : outer_(std::exchange(current_budget, budget)) {}

BudgetScope::~BudgetScope() { current_budget = outer_; }

void charge_memory(std::size_t bytes) {
  if (current_budget == nullptr) return;
  current_budget->require("the next step", static_cast<double>(bytes));
  current_budget->charged_ += static_cast<double>(bytes);
}

void refund_memory(std::size_t bytes) noexcept {
  if (current_budget != nullptr) current_budget->charged_ -= static_cast<double>(bytes);
}

void count_kept_memory(double bytes) {
  if (current_budget != nullptr && current_budget->charged_ < bytes)
    current_budget->charged_ = bytes;
}

double memory_limit(const Options& options) {
  if (options.memory_limit > 0) return static_cast<double>(options.memory_limit);
  return current_budget != nullptr ? current_budget->limit() : machine_limit.get(machine_memory);
}

double memory_left(const Options& options) {
  const MemoryBudget budget(options);
  return current_budget->limit() - current_budget->held();
}

void require_memory(std::string_view step, double bytes, const Options& options) {
  const MemoryBudget budget(options);
  current_budget->require(step, bytes);
}

}  // namespace gmrf
