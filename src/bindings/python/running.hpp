// Running the library while other Python threads go on.
#pragma once

#include <chrono>
#include <exception>
#include <functional>

#include "bindings/python/typed.hpp"
#include "gmrf/support/errors.hpp"
#include "gmrf/support/options.hpp"
#include "support/function_ref.hpp"

namespace gmrf::python {

/// job(), which must not touch Python objects.
template <class Job>
auto without_gil(const Job& job) {
  const nb::gil_scoped_release release;
  return job();
}

/// A progress callback that runs Python's signal handlers and then the caller's callback, if there
/// is one. If either raises, it keeps the exception and cancels.
class Watcher {
 public:
  explicit Watcher(nb::handle callback) : callback_(callback) {}

  bool operator()(Phase phase, double fraction);
  bool operator()(int evaluations, double log_likelihood);

  void rethrow_if_raised() const;

 private:
  bool poll(FunctionRef<nb::object()> call_back);

  nb::handle callback_;
  std::chrono::steady_clock::time_point last_poll_ = std::chrono::steady_clock::now();
  std::exception_ptr raised_;
};

/// job(progress) without the GIL, where `progress` is a Progress or a FitProgress.
template <class Callback, class Job>
auto interruptibly(const std::optional<Callback>& callback, const Job& job) {
  Watcher watcher(callback ? nb::handle(*callback) : nb::handle());
  try {
    return without_gil([&] { return job(std::ref(watcher)); });
  } catch (const Cancelled&) {
    watcher.rethrow_if_raised();
    throw;
  }
}

/// Marks a mutable object as in use, by many readers or by one writer. It refuses where a lock
/// would wait, since a callback that used the object would then wait for itself. The count that it
/// keeps in `users`, −1 for a writer, is guarded by the GIL.
class Use {
 public:
  enum class Kind { read, write };

  Use(int& users, Kind kind) : users_(users), step_(kind == Kind::read ? 1 : -1) {
    if (users < 0 || (users > 0 && kind == Kind::write)) {
      throw Error("this object is in use by another call, and cannot change during one");
    }
    users_ += step_;
  }

  Use(const Use&) = delete;
  Use& operator=(const Use&) = delete;
  ~Use() { users_ -= step_; }

 private:
  int& users_;
  int step_;
};

}  // namespace gmrf::python
