#include <boost/test/unit_test.hpp>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <future>
#include <limits>
#include <numeric>
#include <thread>
#include <vector>

#include "common/child.hpp"
#include "solver/suitesparse/cholmod_factor.hpp"
#include "solver/suitesparse/symbolic.hpp"

using namespace gmrf;

namespace {

/// A band matrix with −1 within `width` of a dominant diagonal.
struct Band {
  Band(Node size, Node half_width) : width(half_width) {
    pattern.rows = pattern.columns = size;
    for (Node j = 0; j < size; ++j) {
      for (Node i = std::max(0, j - width); i <= std::min(size - 1, j + width); ++i) {
        pattern.indices.push_back(i);
        values.push_back(at(i, j));
      }
      pattern.starts.push_back(std::ssize(values));
    }
  }

  [[nodiscard]] double at(Node i, Node j) const {
    if (i == j) return 2.0 * width + 1 + i;
    return std::abs(i - j) <= width ? -1 : 0;
  }

  Node width;
  Pattern pattern;
  std::vector<double> values;
};

}  // namespace

// The narrow band takes CHOLMOD's simplicial path and the wide one its supernodal path.
BOOST_AUTO_TEST_CASE(the_factor_reproduces_a_permuted_submatrix) {
  for (const Node width : {1, 70}) {
    const Band band(211, width);
    std::vector<Node> order(200);
    for (Node k = 0; k < 200; ++k) order[k] = 37 * k % 211;
    std::vector<double> product(200 * 200, 0.0);
    Node next = 0;
    const auto add = [&](Node column, std::span<const std::int64_t> rows, const double* values) {
      BOOST_REQUIRE(column == next++ && rows[0] == column && std::ranges::is_sorted(rows));
      for (std::size_t a = 0; a < rows.size(); ++a) {
        for (std::size_t b = 0; b < rows.size(); ++b) {
          product[200 * rows[a] + rows[b]] += values[a] * values[b];
        }
      }
    };
    BOOST_REQUIRE(cholmod_factorise(band.pattern, band.values.data(), order, 1, add));
    double error = 0;
    for (Node k = 0; k < 200 * 200; ++k) {
      error = std::max(error, std::abs(product[k] - band.at(order[k / 200], order[k % 200])));
    }
    BOOST_TEST(error < 1e-11);
  }
}

BOOST_AUTO_TEST_CASE(a_bad_pivot_is_refused_before_any_visit) {
  using Limits = std::numeric_limits<double>;
  std::vector<Node> order(200);
  std::iota(order.begin(), order.end(), 0);
  for (const Node width : {1, 70}) {
    for (const double pivot : {-1.0, 0.0, Limits::quiet_NaN(), Limits::infinity()}) {
      Band band(200, width);
      band.values[band.pattern.find(150, 150)] = pivot;
      int visits = 0;
      const auto count = [&](Node, std::span<const std::int64_t>, const double*) { ++visits; };
      BOOST_TEST(!cholmod_factorise(band.pattern, band.values.data(), order, 1, count));
      BOOST_TEST(visits == 0);
    }
  }
}

BOOST_AUTO_TEST_CASE(metis_leaves_the_hosts_random_numbers_alone) {
  std::srand(7);
  const int expected = std::rand();
  std::srand(7);
  BOOST_TEST(metis_order(Band(500, 3).pattern).size() == 500);
  BOOST_TEST(std::rand() == expected);
}

BOOST_AUTO_TEST_CASE(the_hosts_handler_gets_every_signal_while_metis_runs) {
  const Band band(30'000, 3);
  const Buffer<Node> expected = metis_order(band.pattern);
  static std::atomic<int> received;
  for (const int signal : {SIGTERM, SIGABRT}) {
    received = 0;
    const auto original = std::signal(signal, [](int) { ++received; });
    auto order = std::async(std::launch::async, [&] { return metis_order(band.pattern); });
    int sent = 0;
    do {
      std::raise(signal);
      ++sent;
    } while (order.wait_for(std::chrono::microseconds(200)) != std::future_status::ready);
    std::signal(signal, original);
    BOOST_TEST(received == sent);
    BOOST_TEST((order.get() == expected));
  }
}

#ifndef GMRF_SANITIZE_THREAD
BOOST_AUTO_TEST_CASE(a_child_forked_while_metis_runs_can_run_it) {
  const Band band(5000, 3);
  const Buffer<Node> expected = metis_order(band.pattern);
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) std::ignore = metis_order(band.pattern);
  });
  for (int round = 0; round < 5; ++round)
    BOOST_TEST_REQUIRE(
        testing::holds_in_child([&] { return metis_order(band.pattern) == expected; }));
}
#endif

BOOST_AUTO_TEST_CASE(a_band_in_natural_order_has_a_chain_for_its_tree) {
  const std::vector<Node> order{0, 1, 2, 3, 4};
  const ColumnTree tree = column_tree(Band(5, 2).pattern, order);
  BOOST_TEST((tree.parents == Buffer<std::int64_t>{1, 2, 3, 4, -1}));
  BOOST_TEST((tree.counts == Buffer<std::int64_t>{3, 3, 3, 2, 1}));
}
