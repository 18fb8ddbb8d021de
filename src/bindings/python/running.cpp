#include "bindings/python/running.hpp"

#include <array>

namespace gmrf::python {

/// Taking the GIL from a busy thread costs 5 ms, so a short job never asks for it unless its caller
/// wants reports.
constexpr std::chrono::milliseconds signal_interval{90};

bool Watcher::operator()(Phase phase, double fraction) {
  static constexpr std::array names{"analyse", "factor", "solve", "variances"};
  return poll([&] { return callback_(names[static_cast<int>(phase)], fraction); });
}

bool Watcher::operator()(int evaluations, double log_likelihood) {
  return poll([&] { return callback_(evaluations, log_likelihood); });
}

bool Watcher::poll(FunctionRef<nb::object()> call_back) {
  const auto now = std::chrono::steady_clock::now();
  if (!callback_.is_valid() && now - last_poll_ < signal_interval) return true;
  last_poll_ = now;
  const nb::gil_scoped_acquire gil;
  if (!gil.is_valid()) return false;  // The interpreter is shutting down.
  try {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!callback_.is_valid()) return true;
    const nb::object answer = call_back();
    return answer.is_none() || static_cast<bool>(nb::bool_(answer));
  } catch (const nb::python_error&) {
    raised_ = std::current_exception();
    return false;
  }
}

void Watcher::rethrow_if_raised() const {
  if (raised_) std::rethrow_exception(raised_);
}

}  // namespace gmrf::python
