// Estimated variances and their stated errors, against selected inversion of the whole field.
#include <algorithm>
#include <random>

#include "fields.hpp"

namespace gmrf::testing {
namespace {

struct Accuracy {
  double actual;   ///< The root mean square of the relative errors.
  double stated;   ///< That of the standard errors.
  double bias;     ///< The mean relative error.
  double covered;  ///< The share of nodes within two standard errors.
};

Accuracy accuracy_of(const EstimatedVariances& estimate, const Vector& exact) {
  constexpr double rounding = 1e-6;
  const Vector values = gathered(estimate.values);
  const Vector errors = gathered(estimate.errors);
  Accuracy sums{};
  double free = 0;
  for (Index i = 0; i < exact.size(); ++i) {
    if (exact[i] == 0) {
      BOOST_TEST((values[i] == 0 && errors[i] == 0));
      continue;
    }
    const double error = values[i] / exact[i] - 1;
    sums.actual += error * error;
    sums.stated += std::pow(errors[i] / exact[i], 2);
    sums.bias += error;
    sums.covered += std::abs(error) <= 2 * errors[i] / exact[i] + rounding ? 1 : 0;
    ++free;
  }
  const Accuracy accuracy{std::sqrt(sums.actual / free), std::sqrt(sums.stated / free),
                          sums.bias / free, sums.covered / free};
  if (world().rank() == 0) {
    BOOST_TEST_MESSAGE("error " << accuracy.actual << ", stated " << accuracy.stated << ", bias "
                                << accuracy.bias << ", covered " << accuracy.covered << "; "
                                << estimate.samples << " samples, cores of " << estimate.core_nodes
                                << ", halo " << estimate.halo);
  }
  return accuracy;
}

void check_honest(const Accuracy& accuracy) {
  BOOST_TEST(accuracy.actual > 0.7 * accuracy.stated);
  BOOST_TEST(accuracy.actual < 1.4 * accuracy.stated);
  BOOST_TEST(accuracy.covered > 0.85);
  BOOST_TEST(std::abs(accuracy.bias) < 0.5 * accuracy.stated);
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_cube_with_data_is_within_one_percent_by_default) {
  const Matrix precision = lattice(24, 3, 0.01);
  const std::vector<Index> seen = every(97, precision.rows());
  const std::vector<Index> fixed = every(501, precision.rows(), 3);
  const Vector data = random_normals(std::ssize(seen), 1);
  const Vector values = random_normals(std::ssize(fixed), 2);
  const EstimatedVariances estimate = DistributedField(spread(precision))
                                          .observe(dealt(seen), dealt(data), {0.5})
                                          .condition(dealt(fixed), dealt(values))
                                          .variances();
  const Field exact = Field(precision).observe(seen, data, Noise::sd(0.5)).condition(fixed, values);
  const Accuracy accuracy = accuracy_of(estimate, exact.variances());
  BOOST_TEST(accuracy.actual < 0.01);
  BOOST_TEST(estimate.relative_error == accuracy.stated, boost::test_tools::tolerance(0.05));
  check_honest(accuracy);
}

BOOST_AUTO_TEST_CASE(a_matern_field_is_within_one_percent_by_default) {
  const Matrix root = lattice(96, 2, 0.05);
  const Matrix precision = gram(root);
  const EstimatedVariances estimate =
      DistributedField(spread(precision)).with_root(spread(root)).variances();
  BOOST_TEST(accuracy_of(estimate, Field(precision).variances()).actual < 0.01);
}

BOOST_AUTO_TEST_CASE(small_tiles_take_more_samples_in_several_batches) {
  const Matrix root = lattice(48, 2, 0.3);
  const Matrix precision = 1e-100 * gram(root);  // Its samples would overflow a float.
  const DistributedField field =
      DistributedField(spread(precision)).with_root(spread(Matrix(1e-50 * root)));
  const Vector exact = Field(precision).variances();
  const EstimatedVariances estimate = field.variances({.relative_error = 0.03, .core_nodes = 8});
  BOOST_TEST(estimate.samples > 96);
  const Accuracy accuracy = accuracy_of(estimate, exact);
  BOOST_TEST(accuracy.actual < 0.03);
  check_honest(accuracy);

  const EstimatedVariances cut_short = field.variances({.most_samples = 30, .core_nodes = 8});
  BOOST_TEST(cut_short.samples == 30);
  BOOST_TEST(cut_short.relative_error > 0.03);
  check_honest(accuracy_of(cut_short, exact));
}

BOOST_AUTO_TEST_CASE(a_weak_preconditioner_does_not_bias_the_variances) {
  const Matrix root = lattice(20, 2, 0.003);
  const auto variances = [&] {
    const DistributedField field = DistributedField(spread(gram(root))).with_root(spread(root));
    return gathered(field.variances({.most_samples = 8, .core_nodes = 16}).values);
  };
  const Vector with_multigrid = variances();
  const PetscOption type("-gmrf_pc_type", "jacobi");
  BOOST_TEST(relative_difference(variances(), with_multigrid) < 0.003);
}

BOOST_AUTO_TEST_CASE(shuffled_nodes_are_brought_together) {
  const Matrix ordered = lattice(100, 2, 0.05);
  Eigen::PermutationMatrix<Eigen::Dynamic> shuffle(ordered.rows());
  shuffle.setIdentity();
  std::shuffle(shuffle.indices().begin(), shuffle.indices().end(), std::mt19937(1));
  const Matrix precision = shuffle * ordered * shuffle.transpose();
  const Vector linear = random_normals(precision.rows(), 1);
  const DistributedField field = DistributedField::canonical(spread(precision), spread(linear));
  const Field exact = Field::canonical(precision, linear);
  BOOST_TEST(relative_difference(gathered(field.mean()), exact.mean()) < 1e-8);
  const EstimatedVariances estimate = field.variances({.core_nodes = 512});
  BOOST_TEST(accuracy_of(estimate, exact.variances()).actual < 0.01);
  BOOST_TEST(estimate.halo > 3);  // Scattered cores would fill their tiles in one step.
}

BOOST_AUTO_TEST_CASE(a_hub_joins_no_tile_and_is_sampled) {
  const int hub = 1599;
  Matrix star(hub, hub + 1);
  star.reserve(Eigen::VectorXi::Constant(hub + 1, 1));
  for (int i = 0; i < hub; ++i) star.insert(i, i) = 0.3;
  for (int i = 0; i < hub; ++i) star.insert(i, hub) = -0.3;
  const Matrix precision = lattice(40, 2, 0.05) + gram(star);
  const EstimatedVariances estimate = DistributedField(spread(precision)).variances();
  const Vector exact = Field(precision).variances();
  BOOST_TEST(accuracy_of(estimate, exact).actual < 0.01);
  const double error = gathered(estimate.errors)[hub];
  BOOST_TEST(error > 0.05 * exact[hub]);
  BOOST_TEST(std::abs(gathered(estimate.values)[hub] - exact[hub]) < 4 * error);
}

BOOST_AUTO_TEST_CASE(tiles_that_hold_whole_islands_are_exact) {
  Matrix precision = lattice(900, 1, 0.01);
  precision.prune([](Index i, Index j, double /*value*/) { return i / 3 == j / 3; });
  const EstimatedVariances estimate = DistributedField(spread(precision)).variances();
  BOOST_TEST(relative_difference(gathered(estimate.values), Field(precision).variances()) < 1e-12);
  BOOST_TEST(estimate.relative_error == 0);
}

}  // namespace gmrf::testing
