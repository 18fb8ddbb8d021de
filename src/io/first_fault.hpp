#pragma once

#include <atomic>
#include <exception>
#include <mutex>

#include "support/tasks.hpp"

namespace gmrf::io {

/// Tasks::for_each, but if several bodies throw, the caller gets the exception of the first: the
/// fault that is reported is the one nearest the top of the file, at any thread count.
template <class Body>
void for_each_with_first_fault(Tasks& tasks, Index count, const Body& body) {
  std::mutex mutex;
  std::atomic<Index> failed = count;
  std::exception_ptr fault;
  tasks.for_each(count, [&](Index i) {
    if (i > failed) return;
    try {
      body(i);
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (i > failed) return;
      failed = i;
      fault = std::current_exception();
    }
  });
  if (fault) std::rethrow_exception(fault);
}

}  // namespace gmrf::io
