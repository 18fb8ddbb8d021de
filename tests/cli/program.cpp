#include "cli/program.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <sstream>

namespace gmrf::testing {

Outcome Program::shell(const std::string& command) const {
  const Folder streams;
  const std::string line = "cd '" + path() + "' && PATH='" GMRF_PROGRAM_FOLDER "':$PATH && (" +
                           command + ") >'" + streams.path("out") + "' 2>'" + streams.path("err") +
                           "'";
  // NOLINTNEXTLINE(bugprone-command-processor): the tests use pipes and redirection, as users do.
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, streams.read("out"), streams.read("err")};
}

std::string Program::run(const std::string& arguments) const {
  const Outcome outcome = shell("gmrf " + arguments);
  BOOST_TEST_REQUIRE(outcome.status == 0, arguments << ": " << outcome.errors);
  return outcome.output;
}

void Program::check_refused(const std::string& arguments, const std::string& message) const {
  const std::string before = listing();
  const Outcome outcome = shell("gmrf " + arguments);
  BOOST_TEST_CONTEXT(arguments) {
    BOOST_TEST(outcome.status == 2);
    BOOST_TEST(mentions(outcome.errors, message));
    BOOST_TEST(std::ranges::count(outcome.errors, '\n') == 1);
    BOOST_TEST(outcome.output.empty());
    BOOST_TEST(listing() == before);
  }
}

std::vector<std::vector<double>> columns_of(const std::string& csv) {
  std::istringstream lines(csv);
  std::string line;
  std::getline(lines, line);
  std::vector<std::vector<double>> columns(std::ranges::count(line, ',') + 1);
  while (std::getline(lines, line)) {
    char* at = line.data();
    for (std::vector<double>& column : columns) {
      column.push_back(std::strtod(at, &at));
      if (*at == ',') ++at;
    }
  }
  return columns;
}

void check_close(const std::vector<double>& actual, const std::vector<double>& expected,
                 double tolerance) {
  BOOST_TEST_REQUIRE(actual.size() == expected.size());
  for (std::size_t k = 0; k < actual.size(); ++k) {
    BOOST_TEST_REQUIRE(std::abs(actual[k] - expected[k]) <= tolerance,
                       "element " << k << " is " << actual[k] << ", not " << expected[k]);
  }
}

}  // namespace gmrf::testing
