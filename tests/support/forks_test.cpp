#ifndef GMRF_SANITIZE_THREAD  // It does not follow the child of a process with threads.

#include <boost/test/unit_test.hpp>
#include <latch>
#include <stdexcept>
#include <thread>

#include "common/child.hpp"
#include "support/lazy.hpp"
#include "support/tasks.hpp"
#include "support/workspace.hpp"

using namespace gmrf;
using gmrf::testing::holds_in_child;

BOOST_AUTO_TEST_CASE(a_child_computes_the_lazy_value_that_another_thread_had_begun) {
  const Lazy<int> lazy;
  std::latch begun(1);
  std::latch forked(1);
  const std::jthread computing([&] {
    lazy.get([&] {
      begun.count_down();
      forked.wait();
      return 1;
    });
  });
  begun.wait();
  BOOST_TEST(holds_in_child([&] { return lazy.get([] { return 2; }) == 2; }));
  forked.count_down();
  BOOST_TEST(lazy.get([] { return 3; }) == 1);
}

BOOST_AUTO_TEST_CASE(a_thread_that_waits_for_a_lazy_value_takes_over_after_a_failure) {
  const Lazy<int> lazy;
  std::atomic<int> attempts{0};
  std::atomic<int> sum{0};
  const auto ask = [&] {
    try {
      sum += lazy.get([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
        if (++attempts < 3) throw std::runtime_error("not yet");
        return 10;
      });
    } catch (const std::runtime_error&) {
      ++sum;
    }
  };
  std::vector<std::jthread> threads(6);
  for (std::jthread& thread : threads) thread = std::jthread(ask);
  threads.clear();
  BOOST_TEST(attempts == 3);
  BOOST_TEST(sum == 42);
}

BOOST_AUTO_TEST_CASE(a_child_uses_the_workspace_that_other_threads_were_using) {
  Workspace workspace(4096);
  const auto borrow = [&] {
    Tasks({}).for_each(64,
                       [&](Index size) { const Workspace::Array<double> array(workspace, size); });
    return true;
  };
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) borrow();
  });
  for (int round = 0; round < 100; ++round) BOOST_TEST_REQUIRE(holds_in_child(borrow));
}

#endif
