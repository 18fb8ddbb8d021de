#pragma once

#include <atomic>
#include <optional>

#include "support/forks.hpp"

namespace gmrf {

/// A value that the first thread to ask computes, while the others wait. If that throws, the next
/// one tries again. So does a child that was forked during the computation.
template <class Value>
class Lazy {
 public:
  template <class Compute>
  const Value& get(const Compute& compute) const {
    if (state_ == ready || !claim()) return *value_;
    try {
      Value value = compute();
      const ForkGuard guard;
      value_.emplace(std::move(value));
      publish(ready);
    } catch (...) {
      publish(absent);
      throw;
    }
    return *value_;
  }

  /// The value, or null if it has not been computed. Never waits.
  [[nodiscard]] const Value* peek() const { return state_ == ready ? &*value_ : nullptr; }

 private:
  static constexpr int ready = -1;
  static constexpr int absent = 0;

  /// Waits until the value is ready (false) or is this thread's to compute (true).
  bool claim() const {
    const int here = process_generation();
    for (int state = state_; state != ready; state = state_) {
      if (state == here) {
        state_.wait(here);
      } else if (state_.compare_exchange_strong(state, here)) {
        return true;
      }
    }
    return false;
  }

  void publish(int state) const {
    state_ = state;
    state_.notify_all();
  }

  mutable std::optional<Value> value_;
  /// One of the two above, or the generation of the process in which a thread is computing.
  mutable std::atomic<int> state_{absent};
};

}  // namespace gmrf
