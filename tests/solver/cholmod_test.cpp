#include <boost/test/unit_test.hpp>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <vector>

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

BOOST_AUTO_TEST_CASE(metis_leaves_the_hosts_random_numbers_and_signal_handlers_alone) {
  std::srand(7);
  const int expected = std::rand();
  std::srand(7);
  struct sigaction ours{};
  struct sigaction original{};
  ours.sa_sigaction = [](int, siginfo_t*, void*) {};
  ours.sa_flags = SA_SIGINFO;
  sigaction(SIGTERM, &ours, &original);

  BOOST_TEST(metis_order(Band(500, 3).pattern).size() == 500);

  struct sigaction after{};
  sigaction(SIGTERM, &original, &after);
  BOOST_TEST((after.sa_flags & SA_SIGINFO) != 0);
  BOOST_TEST(std::rand() == expected);
}

BOOST_AUTO_TEST_CASE(a_band_in_natural_order_has_a_chain_for_its_tree) {
  const std::vector<Node> order{0, 1, 2, 3, 4};
  const ColumnTree tree = column_tree(Band(5, 2).pattern, order);
  BOOST_TEST((tree.parents == Buffer<std::int64_t>{1, 2, 3, 4, -1}));
  BOOST_TEST((tree.counts == Buffer<std::int64_t>{3, 3, 3, 2, 1}));
}
