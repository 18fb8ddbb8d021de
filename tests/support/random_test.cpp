#include "support/random.hpp"

#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

namespace gmrf {
namespace {

std::vector<double> normals(std::uint64_t seed, Index stream, Index first, Index count) {
  std::vector<double> values(count);
  fill_normals(seed, stream, first, values);
  return values;
}

}  // namespace

BOOST_AUTO_TEST_CASE(normals_follow_the_normal_distribution_into_its_tails) {
  const std::vector<double> values = normals(1, 0, 0, 4'000'000);
  for (int step = -18; step <= 18; ++step) {
    const double edge = step / 4.0;
    const double share = std::erfc(-edge / std::sqrt(2.0)) / 2;
    const double below = std::ranges::count_if(values, [&](double x) { return x < edge; });
    BOOST_TEST(std::abs(below - share * values.size()) <
               4 * std::sqrt(share * (1 - share) * values.size()));
  }
}

BOOST_AUTO_TEST_CASE(the_far_tail_has_the_normal_mean) {
  // Beyond a, the mean is m = φ(a)/Φ(−a) and the variance is 1 + am − m².
  constexpr double edge = 3.66;
  const double mean = std::exp(-edge * edge / 2) * std::sqrt(2 / std::numbers::pi) /
                      std::erfc(edge / std::sqrt(2.0));
  double sum = 0;
  double count = 0;
  for (Index stream = 0; stream < 200; ++stream) {
    for (const double normal : normals(2, stream, 0, 100'000)) {
      if (std::abs(normal) > edge) sum += std::abs(normal), ++count;
    }
  }
  BOOST_TEST(std::abs(sum / count - mean) < 4 * std::sqrt((1 + edge * mean - mean * mean) / count));
}

BOOST_AUTO_TEST_CASE(no_two_seeds_or_streams_share_a_normal) {
  std::vector<double> all;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    for (Index stream = 0; stream < 20; ++stream) {
      std::ranges::copy(normals(seed, stream, 0, 100), std::back_inserter(all));
    }
  }
  std::ranges::sort(all);
  BOOST_TEST((std::ranges::adjacent_find(all) == all.end()));
}

BOOST_AUTO_TEST_CASE(normals_depend_on_seed_stream_and_position_alone) {
  const std::vector<double> values = normals(0, 0, 0, 100'000);
  BOOST_TEST(normals(0, 0, 700, 300) == std::vector(values.begin() + 700, values.begin() + 1000));
  for (const auto& other :
       {normals(1, 0, 0, 100'000), normals(0, 1, 0, 100'000), normals(0, 0, 1, 100'000)}) {
    BOOST_TEST(std::abs(std::inner_product(values.begin(), values.end(), other.begin(), 0.0)) <
               4 * std::sqrt(100'000));
  }
}

}  // namespace gmrf
