#include "common/small_stack.hpp"

#include <pthread.h>

#include <boost/test/unit_test.hpp>
#include <future>

namespace gmrf::testing {

/// Part of it goes to the BLAS's thread-local data.
constexpr std::size_t stack_bytes = 1 << 20;

void on_small_stack(const std::function<void()>& job) {
  std::packaged_task<void()> task(job);
  const auto run = [](void* argument) -> void* {
    (*static_cast<decltype(task)*>(argument))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, run, &task);
  pthread_attr_destroy(&attributes);
  BOOST_TEST_REQUIRE(error == 0);
  pthread_join(thread, nullptr);
  task.get_future().get();
}

}  // namespace gmrf::testing
