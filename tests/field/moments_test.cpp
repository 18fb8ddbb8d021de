// The mean and all variances in one job, and fields whose whole factor does not fit.
#include <boost/test/unit_test.hpp>
#include <numbers>

#include "field/oracle.hpp"
#include "gmrf/solver/cholesky.hpp"

namespace gmrf::testing {
namespace {

/// The variance of a corner of a square lattice with the precision G + shift · I, from G's
/// eigenvectors, which are cosines. Without a shift, the lattice sums to zero.
double corner_variance(int side, double shift) {
  const Eigen::ArrayXd angles =
      Eigen::ArrayXd::LinSpaced(side, 0, side - 1) * std::numbers::pi / side;
  const Eigen::ArrayXd eigenvalues = 2 - 2 * angles.cos();
  Eigen::ArrayXd squares = (angles / 2).cos().square() * 2 / side;
  squares[0] /= 2;
  double sum = 0;
  for (int i = 0; i < side; ++i) {
    for (int j = i == 0 && shift == 0 ? 1 : 0; j < side; ++j)
      sum += squares[i] * squares[j] / (eigenvalues[i] + eigenvalues[j] + shift);
  }
  return sum;
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_field_whose_whole_factor_does_not_fit_is_answered) {
  constexpr int side = 300;
  Random random(41);
  const Vector mean = random_matrix(Index{side} * side, 1, random);
  for (const double shift : {0.01, 0.0}) {
    const Sparse precision = laplacian(grid_graph(side, side), 1, shift);
    const Options options{.threads = 2};
    const Options tight{
        .threads = 2,
        .memory_limit = static_cast<std::size_t>(0.9 * Analysis(precision, options).peak_memory())};
    BOOST_CHECK_THROW((void)Cholesky(precision, tight), MemoryLimitExceeded);
    const auto make = [&](const Options& chosen) {
      const Field field = Field::canonical(precision, Vector(precision * mean), chosen);
      return shift > 0 ? field : field.sum_to_zero();
    };
    const Field whole = make(options);
    const Field top = make(tight);
    const auto [means, variances] = top.moments();
    BOOST_TEST(difference(means, mean.array() - (shift > 0 ? 0 : mean.mean())) < 1e-8);
    BOOST_TEST(std::abs(variances[0] - corner_variance(side, shift)) < 1e-9);
    BOOST_TEST((variances == whole.variances()));
    BOOST_TEST(top.log_determinant() == whole.log_determinant());
    BOOST_TEST((make(tight).sample(1, 5) == whole.sample(1, 5)));
  }
}

BOOST_AUTO_TEST_CASE(a_higher_memory_limit_never_brings_a_refusal) {
  const Sparse precision = laplacian(grid_graph(130, 130));
  const double peak = Analysis(precision, {.threads = 2}).peak_memory();
  for (int tenths = 9; tenths < 22; ++tenths) {
    const Options options{.threads = 2,
                          .memory_limit = static_cast<std::size_t>(tenths * peak / 10)};
    const Vector variances = Field(precision, options).sum_to_zero().variances();
    BOOST_TEST(std::abs(variances[0] - corner_variance(130, 0)) < 1e-9);
  }
}

BOOST_AUTO_TEST_CASE(moments_refuse_a_singular_field_whose_pivots_are_positive) {
  for (int size = 3; size < 40; ++size) {
    const Field field(laplacian(cycle_graph(size), 0.1));
    BOOST_CHECK_THROW((void)field.moments(), NotPositiveDefinite);
  }
}

}  // namespace gmrf::testing
