// A forked child has only the thread that called fork(). A lock that another thread held is never
// released there, and a change that another thread was making is never finished.
#pragma once

#include <mutex>

namespace gmrf {

/// While one of these lives, fork() waits in every other thread. They may nest. Code under one must
/// not start tasks or call the host, which may itself be waiting for fork().
class ForkGuard {
 public:
  ForkGuard() { enter(); }
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard() { leave(); }

  static void enter();
  static void leave();
};

/// A mutex that no child finds locked, as holding it is a ForkGuard. Whatever outlives a call into
/// the library is guarded by this or is a Lazy.
class Mutex {
 public:
  void lock() {
    ForkGuard::enter();
    mutex_.lock();
  }
  void unlock() {
    mutex_.unlock();
    ForkGuard::leave();
  }

 private:
  std::mutex mutex_;
};

/// 1 in the process that loaded the library, 2 in its forked children, and so on.
[[nodiscard]] int process_generation();

}  // namespace gmrf
