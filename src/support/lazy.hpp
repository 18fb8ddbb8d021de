#pragma once

#include <atomic>
#include <mutex>
#include <optional>

namespace gmrf {

/// A value that the first thread to ask computes. If that throws, the next one tries again, which
/// std::call_once cannot be trusted with.
template <class Value>
class Lazy {
 public:
  template <class Compute>
  const Value& get(const Compute& compute) const {
    if (!is_ready_) {
      const std::lock_guard lock(mutex_);
      if (!value_) value_.emplace(compute());
      is_ready_ = true;
    }
    return *value_;
  }

  /// The value, or null if it has not been computed. Never waits.
  [[nodiscard]] const Value* peek() const { return is_ready_ ? &*value_ : nullptr; }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<Value> value_;
  mutable std::atomic<bool> is_ready_{false};
};

}  // namespace gmrf
