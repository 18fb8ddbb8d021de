#include "support/tasks.hpp"

#include <boost/test/unit_test.hpp>
#include <vector>

#include "gmrf/support/errors.hpp"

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
  BOOST_CHECK_EXCEPTION(tasks.for_each(64, failing), InvalidInput,
                        [](const Error& error) { return error.message(1) == "node 42"; });
}

BOOST_AUTO_TEST_CASE(a_negative_thread_count_is_refused) {
  BOOST_CHECK_THROW(Tasks({.threads = -1}), InvalidInput);
}
