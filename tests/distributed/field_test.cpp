// Means, samples and refusals. The exact path, which shares no arithmetic with these, is the
// oracle.
#include <unsupported/Eigen/KroneckerProduct>

#include "common/files.hpp"
#include "fields.hpp"

namespace gmrf::testing {
namespace {

/// The default tolerance bounds an estimate of the error, which is good to within this factor.
constexpr double close = 100 * SolverSettings().tolerance;

/// Rows that each see the sum of two nodes far apart.
Matrix pair_sums(int rows, int size) {
  Matrix design(rows, size);
  for (int k = 0; k < rows; ++k) {
    design.insert(k, 3 * k % size) = 1;
    design.insert(k, size - 1 - k) = 0.5;
  }
  return design;
}

void check_singular(const DistributedField& field) {
  BOOST_CHECK_EXCEPTION(static_cast<void>(field.mean()), NotPositiveDefinite,
                        [](const NotPositiveDefinite& error) {
                          return error.cause() == NotPositiveDefinite::Cause::singular;
                        });
}

}  // namespace

BOOST_AUTO_TEST_CASE(means_of_any_scale_are_right) {
  const Matrix precision = lattice(6, 2, 0.5);
  const Vector linear = random_normals(precision.rows(), 1);
  const Vector exact = Field::canonical(precision, linear).mean();
  const auto mean = [&](double stiffness, double force) {
    return gathered(DistributedField::canonical(spread(Matrix(stiffness * precision)),
                                                spread(Vector(force * linear)))
                        .mean());
  };
  for (const double scale : {1e-200, 1e200}) {
    BOOST_TEST(relative_difference(mean(1, scale) / scale, exact) < close);
    BOOST_TEST(relative_difference(mean(scale, 1) * scale, exact) < close);
  }
  BOOST_CHECK_THROW(mean(1e-200, 1e200), InvalidInput);
}

BOOST_AUTO_TEST_CASE(fixes_and_observations_mean_what_they_do_in_a_field) {
  const Matrix precision = 0.1 * lattice(12, 3, 0.01);
  const Index size = precision.rows();
  const Vector vector = random_normals(size, 1);
  const std::vector<Index> fixed = every(37, size);
  std::vector<Index> seen = every(11, size);
  seen.push_back(22);
  const Vector values = random_normals(std::ssize(fixed), 2);
  const Vector data = random_normals(std::ssize(seen), 3);
  const Vector deviations = random_normals(std::ssize(seen), 4).array().exp();
  const Matrix design = pair_sums(40, static_cast<int>(size));
  const Vector sums = random_normals(40, 5);

  const auto compare = [&](const DistributedField& field, const Field& exact) {
    BOOST_TEST(relative_difference(gathered(field.mean()), exact.mean()) < close);
    const Vector mean =
        gathered(field.observe(dealt(seen), dealt(data), dealt(deviations))
                     .condition(dealt(fixed), dealt(values))
                     .observe(spread(design), spread(sums), spread(Vector::Constant(40, 0.3)))
                     .mean());
    const Field posterior = exact.condition(fixed, values)
                                .observe(seen, data, Noise::sd(deviations))
                                .observe(design, sums, Noise::sd(0.3));
    BOOST_TEST(relative_difference(mean, posterior.mean()) < close);
    BOOST_TEST(mean[37] == values[1]);
  };
  compare(DistributedField(spread(precision), spread(vector)), Field(precision, vector));
  compare(DistributedField::canonical(spread(precision), spread(vector)),
          Field::canonical(precision, vector));
}

BOOST_AUTO_TEST_CASE(very_precise_data_do_not_end_the_iteration_early) {
  const Matrix precision = lattice(40, 2, 0);
  const std::vector<Index> seen = every(301, precision.rows());
  const Vector data = random_normals(std::ssize(seen), 1);
  const Vector mean = gathered(
      DistributedField(spread(precision)).observe(dealt(seen), dealt(data), {1e-6}).mean());
  const Vector exact = Field(precision).observe(seen, data, Noise::sd(1e-6)).mean();
  BOOST_TEST(relative_difference(mean, exact) < close);
}

BOOST_AUTO_TEST_CASE(a_root_keeps_the_iterations_of_a_long_range_field_few) {
  const Matrix factor = lattice(96, 2, 1e-3);
  const Index size = factor.rows();
  const Vector linear = random_normals(size, 1);
  const Vector row_scales = (0.2 * random_normals(size, 2)).array().exp();
  for (const Matrix& root : {factor, Matrix(row_scales.asDiagonal() * factor)}) {
    const Matrix precision = gram(root);
    const DistributedField plain = DistributedField::canonical(spread(precision), spread(linear));
    const DistributedField rooted = plain.with_root(spread(root));
    const Vector exact = Field::canonical(precision, linear).mean();
    BOOST_TEST(relative_difference(gathered(plain.mean()), exact) < 10 * close);
    BOOST_TEST(relative_difference(gathered(rooted.mean()), exact) < 10 * close);
    BOOST_TEST(rooted.solver_report().preconditioner == "root");
    BOOST_TEST(2 * rooted.solver_report().iterations < plain.solver_report().iterations);
  }
}

BOOST_AUTO_TEST_CASE(multigrid_and_the_root_together_serve_a_field_with_data_at_one_end) {
  const Matrix root = lattice(128, 2, 1e-4);
  const Matrix precision = gram(root);
  const std::vector<Index> seen = every(23, precision.rows() / 8);
  const Vector data = random_normals(std::ssize(seen), 1);
  const DistributedField field = DistributedField(spread(precision))
                                     .with_root(spread(root))
                                     .observe(dealt(seen), dealt(data), {0.5});
  const Vector exact = Field(precision).observe(seen, data, Noise::sd(0.5)).mean();
  BOOST_TEST(relative_difference(gathered(field.mean()), exact) < 100 * close);
  BOOST_TEST(field.solver_report().preconditioner == "multigrid+root");
  BOOST_TEST(field.solver_report().iterations < 40);
}

BOOST_AUTO_TEST_CASE(a_root_that_is_triangular_in_time_serves_a_space_time_field) {
  Matrix steps = lattice(12, 1, 0).triangularView<Eigen::Lower>();
  steps.diagonal().setConstant(1.2);
  const Matrix root = Eigen::kroneckerProduct(steps, lattice(14, 2, 0.1));
  const Matrix precision = gram(root);
  const Vector linear = random_normals(root.rows(), 1);
  const DistributedField field =
      DistributedField::canonical(spread(precision), spread(linear)).with_root(spread(root));
  const Vector exact = Field::canonical(precision, linear).mean();
  BOOST_TEST(relative_difference(gathered(field.mean()), exact) < close);
  BOOST_TEST(field.solver_report().preconditioner == "incomplete root");
}

BOOST_AUTO_TEST_CASE(seeded_samples_are_those_of_one_rank_alone) {
  const Matrix root = lattice(24, 2, 0.1);
  const Matrix design = pair_sums(30, 576);
  const Vector ones = Vector::Ones(30);
  for (const bool has_root : {false, true}) {
    const auto sample = [&](MPI_Comm ranks, std::uint64_t seed, Index index) {
      DistributedField field(spread(has_root ? gram(root) : root, ranks));
      if (has_root) field = field.with_root(spread(root, ranks));
      field = field.condition({5}, {2.0});
      field = field.observe(spread(design, ranks), spread(ones, ranks), spread(ones, ranks));
      return gathered(field.sample(seed, index));
    };
    const Vector together = sample(PETSC_COMM_WORLD, 7, 3);
    BOOST_TEST(relative_difference(together, sample(PETSC_COMM_SELF, 7, 3)) < close);
    BOOST_TEST(relative_difference(together, sample(PETSC_COMM_SELF, 7, 4)) > 0.1);
    BOOST_TEST(relative_difference(together, sample(PETSC_COMM_SELF, 8, 3)) > 0.1);
    BOOST_TEST(together[5] == 2.0);
  }
}

BOOST_AUTO_TEST_CASE(samples_have_the_whole_covariance) {
  constexpr int draws = 400;
  Matrix signed_edges = lattice(3, 2, 0.3);
  signed_edges.coeffRef(0, 1) = signed_edges.coeffRef(1, 0) = 1;
  const Matrix root = lattice(3, 2, 0.5) + pair_sums(9, 9) * 0.25;
  const Matrix design = pair_sums(2, 9);
  const Vector ones = Vector::Ones(2);
  const std::vector<Index> seen{2, 7};
  for (const bool has_root : {false, true}) {
    const Matrix precision = has_root ? gram(root) : signed_edges;
    DistributedField field(spread(precision));
    if (has_root) field = field.with_root(spread(root));
    field = field.observe(dealt(seen), dealt(ones), {0.3})
                .observe(spread(design), spread(ones), spread(Vector(0.4 * ones)));
    const Field exact =
        Field(precision).observe(seen, ones, Noise::sd(0.3)).observe(design, ones, Noise::sd(0.4));
    Eigen::MatrixXd errors(9, draws);
    for (int s = 0; s < draws; ++s) errors.col(s) = gathered(field.sample(0, s)) - exact.mean();
    // ΛΣ̂ − I has a squared Frobenius norm, tr((ΛΣ̂ − I)²), of n(n + 1)/N on average.
    const Eigen::MatrixXd excess =
        exact.precision() * (errors * errors.transpose() / draws) - Eigen::MatrixXd::Identity(9, 9);
    BOOST_TEST((excess * excess).trace() < 2 * 90.0 / draws);
  }
}

BOOST_AUTO_TEST_CASE(ranks_may_have_no_nodes_or_no_free_ones) {
  const Matrix single = lattice(1, 1, 4);
  const DistributedField field =
      DistributedField::canonical(spread(single), spread(Vector::Ones(1)));
  BOOST_TEST(gathered(field.mean())[0] == 0.25, boost::test_tools::tolerance(close));
  BOOST_TEST(gathered(field.variances().values)[0] == 0.25, boost::test_tools::tolerance(close));
  const DistributedField fixed = field.condition({0}, {3.0});
  BOOST_TEST(gathered(fixed.sample(1))[0] == 3);
  BOOST_TEST(gathered(fixed.variances().values)[0] == 0);
}

BOOST_AUTO_TEST_CASE(singular_and_indefinite_fields_are_refused) {
  const Matrix intrinsic = 0.1 * lattice(20, 2, 0);
  check_singular(DistributedField(spread(intrinsic)));
  // A fix pins the constant, but the odd nodes of two interleaved chains stay free.
  Matrix chains(400, 400);
  for (int i = 2; i < 400; ++i) {
    chains.insert(i, i) = 0.3;
    chains.insert(i, i - 2) = -0.3;
  }
  check_singular(DistributedField(spread(gram(chains))).condition({0}, {1.0}));
  // Second differences leave a slope free.
  Matrix bends(58, 60);
  for (int i = 0; i < 58; ++i) {
    for (const int k : {0, 1, 2}) bends.insert(i, i + k) = k == 1 ? -0.2 : 0.1;
  }
  check_singular(
      DistributedField(spread(gram(bends))).with_root(spread(bends)).condition({0}, {1.0}));
  check_singular(DistributedField(spread(Matrix(3, 3))));
  BOOST_CHECK_THROW(static_cast<void>(DistributedField(spread(lattice(20, 2, -0.05))).mean()),
                    NotPositiveDefinite);
}

BOOST_AUTO_TEST_CASE(petsc_options_tune_the_solver_and_no_convergence_is_an_error) {
  const Matrix precision = lattice(20, 2, 0.01);
  const Vector linear = random_normals(400, 1);
  const PetscOption type("-gmrf_pc_type", "jacobi");
  const DistributedField field = DistributedField::canonical(spread(precision), spread(linear));
  const Vector exact = Field::canonical(precision, linear).mean();
  BOOST_TEST(relative_difference(gathered(field.mean()), exact) < close);
  BOOST_TEST(field.solver_report().iterations > 50);
  const PetscOption limit("-gmrf_ksp_max_it", "5");
  BOOST_CHECK_THROW(static_cast<void>(field.condition({0}, {1.0}).mean()), SolverNotConverged);
}

BOOST_AUTO_TEST_CASE(a_fault_on_one_rank_is_thrown_on_all) {
  const Matrix root = lattice(6, 2, 0.1);
  const Matrix precision = gram(root);
  const DistributedField field(spread(precision));
  const bool is_last = world().rank() == world().count() - 1;
  const auto check = [](const auto& action, const std::string& message) {
    BOOST_TEST(mentions(refusal([&] { static_cast<void>(action()); }), message));
  };
  const auto changed = [&](int row, int column, double value) {
    Matrix matrix = precision;
    matrix.coeffRef(row, column) = value;
    return DistributedField(spread(matrix));
  };
  check([&] { return changed(35, 34, NAN); }, "NaN at (35, 34)");
  check([&] { return changed(35, 34, 1); }, "not symmetric: row 34");
  check([&] { return DistributedField(spread(pair_sums(4, 36))); }, "36 columns");
  check([&] { return DistributedField(spread(precision), spread(Vector::Ones(35))); }, "36 values");
  check([&] { return field.condition({is_last ? 36 : 0}, {1.0}); }, "node 36 is out of range");
  check([&] { return field.condition({3, 3}, {1.0, is_last ? 2.0 : 1.0}); }, "node 3 is fixed at");
  check([&] { return field.condition({3}, {1.0}).condition({3}, {2.0}); }, "node 3 is fixed at");
  check([&] { return field.observe({4}, {1.0}, {is_last ? 0.0 : 1.0}); }, "sd of node 4 is 0");
  check([&] { return field.with_root(spread(lattice(6, 2, 0.1001))); }, "must equal the precision");
  check([&] { return field.sample(1); }, "not diagonally dominant");
  check([&] { return field.variances(); }, "not diagonally dominant");
  check([&] { return field.variances({.relative_error = 0}); }, "between 0 and 1");
}

}  // namespace gmrf::testing
