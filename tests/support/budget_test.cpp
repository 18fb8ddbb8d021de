#include "support/budget.hpp"

#include <boost/test/unit_test.hpp>
#include <future>

#include "gmrf/support/errors.hpp"
#include "support/tasks.hpp"
#include "support/workspace.hpp"

using namespace gmrf;

namespace {

constexpr Options one_megabyte{.memory_limit = 1'000'000};

bool fits(std::size_t bytes, const Options& options) {
  try {
    const Tasks tasks(options);
    const Buffer<char> buffer(bytes);
    return true;
  } catch (const MemoryLimitExceeded&) {
    return false;
  }
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_job_is_charged_for_all_that_it_holds_at_once) {
  const MemoryBudget budget(one_megabyte);
  {
    const Buffer<char> first(600'000);
    BOOST_TEST(memory_left({}) == 400'000);
    BOOST_TEST(fits(400'000, one_megabyte));
    BOOST_TEST(!fits(400'001, one_megabyte));
    BOOST_TEST(!fits(400'001, {}));
    const auto adds_up = [](const Error& error) {
      return error.text() == "sorting needs 1.1 MB of memory, but the limit is 1 MB";
    };
    BOOST_CHECK_EXCEPTION(require_memory("sorting", 500'000), MemoryLimitExceeded, adds_up);
  }
  BOOST_TEST(fits(1'000'000, {}));
}

BOOST_AUTO_TEST_CASE(tasks_on_any_thread_are_charged_to_their_job) {
  Tasks tasks(one_megabyte);
  std::vector<Buffer<char>> buffers(20);
  tasks.for_each(20, [&](Index k) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    buffers[k].resize(40'000);
  });
  BOOST_TEST(memory_left({}) == 200'000);
}

BOOST_AUTO_TEST_CASE(other_jobs_are_not_charged_for_this_one) {
  const Progress progress = [](Phase, double) { return fits(900'000, one_megabyte); };
  Tasks tasks(one_megabyte, &progress);
  const Buffer<char> held(900'000);
  BOOST_TEST(std::async(std::launch::async, fits, 900'000, one_megabyte).get());
  BOOST_CHECK_NO_THROW(tasks.begin(Phase::solve, 0));
  BOOST_TEST(memory_left({}) == 100'000);
}

BOOST_AUTO_TEST_CASE(a_workspace_is_charged_for_what_it_lends_and_not_for_its_reserve) {
  const MemoryBudget budget(one_megabyte);
  {
    Workspace workspace(1'000'000);
    const Workspace::Block block(workspace, 80'000);
    BOOST_TEST(memory_left({}) == 360'000);
    BOOST_CHECK_THROW(Workspace::Block(workspace, 80'000), MemoryLimitExceeded);
  }
  BOOST_TEST(memory_left({}) == 1'000'000);
}
