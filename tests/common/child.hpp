#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace gmrf::testing {

/// Whether `check` returns true in a forked child, which is ended if it hangs.
template <class Check>
[[nodiscard]] bool holds_in_child(const Check& check) {
  constexpr unsigned patience_seconds = 20;
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGALRM, SIG_DFL);
    alarm(patience_seconds);
    _exit([&]() noexcept { return check() ? 0 : 1; }());
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

}  // namespace gmrf::testing
