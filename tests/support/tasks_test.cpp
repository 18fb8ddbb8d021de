#include "support/tasks.hpp"

#include <boost/test/unit_test.hpp>
#include <limits>
#include <vector>

#include "gmrf/support/errors.hpp"
#include "support/subnormals.hpp"

using namespace gmrf;

BOOST_AUTO_TEST_CASE(nested_loops_visit_every_index_once) {
  for (const int threads : {1, 2}) {
    Tasks tasks({.threads = threads});
    std::vector<int> visits(700, 0);
    tasks.for_each(7, [&](Index outer) {
      tasks.for_ranges(100, 9, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) ++visits[100 * outer + i];
      });
    });
    BOOST_TEST(visits == std::vector<int>(700, 1));
  }
}

BOOST_AUTO_TEST_CASE(a_long_chain_of_spawns_does_not_recurse) {
  for (const int threads : {1, 2}) {
    Tasks tasks({.threads = threads});
    Index last = 0;
    tasks.spawn_from(0, [&](Index item, Spawn spawn) {
      last = item;
      if (item < 300'000) spawn(item + 1);
    });
    BOOST_TEST(last == 300'000);
  }
}

BOOST_AUTO_TEST_CASE(an_exception_in_a_task_reaches_the_caller) {
  Tasks tasks({});
  const auto failing = [](Index i) {
    if (i == 41) throw InvalidInput("node {}", {i});
  };
  const auto names_it = [](const Error& error) { return error.message(1) == "node 42"; };
  BOOST_CHECK_EXCEPTION(tasks.for_each(64, failing), InvalidInput, names_it);

  std::vector<Index> parents(64, 63);
  parents.back() = -1;
  std::vector<Index> counters(64);
  BOOST_CHECK_EXCEPTION(tasks.climb(parents, counters, failing), InvalidInput, names_it);

  const auto spawning = [&](Index item, Spawn spawn) {
    failing(item);
    if (item < 32) spawn(2 * item), spawn(2 * item + 1);
  };
  BOOST_CHECK_EXCEPTION(tasks.spawn_from(1, spawning), InvalidInput, names_it);
}

#if defined(__x86_64__) || defined(__aarch64__)
BOOST_AUTO_TEST_CASE(tasks_flush_subnormals_but_the_host_never_does) {
  const auto flushes = [] {
    const volatile double smallest = std::numeric_limits<double>::min();
    const volatile double half = smallest / 2;
    return half == 0;
  };
  for (const int threads : {1, 2}) {
    // It is first called from within the loop, which it cancels.
    const Progress progress = [&](Phase, double) {
      BOOST_TEST(!flushes());
      return false;
    };
    Tasks tasks({.threads = threads});
    std::atomic<int> flushing{0};
    const auto count = [&](Index) { flushing += flushes() ? 1 : 0; };
    {
      const FlushScope scope;
      for_each_in_same_mode(tasks, 1000, count);
      count(0);
    }
    BOOST_TEST(flushing == 1001);
    for_each_in_same_mode(tasks, 1000, count);
    Tasks cancelled({.threads = 1}, &progress);
    const auto run = [&] {
      const FlushScope scope;
      for_each_in_same_mode(cancelled, 2, count);
    };
    BOOST_CHECK_THROW(run(), Cancelled);
    count(0);
    BOOST_TEST(flushing == 1001);
  }
}
#endif

BOOST_AUTO_TEST_CASE(a_negative_thread_count_is_refused) {
  BOOST_CHECK_THROW(Tasks({.threads = -1}), InvalidInput);
}
