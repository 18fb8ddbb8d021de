// Fields with free directions: what they answer, and what they refuse.
#include <boost/test/unit_test.hpp>
#include <numbers>

#include "field/oracle.hpp"

namespace gmrf::testing {
namespace {

using Cause = NotPositiveDefinite::Cause;

/// Every question whose answer depends on the gauge is refused.
void check_no_numbers(const Field& field) {
  const Vector point = Vector::Zero(field.size());
  check_refused([&] { (void)field.mean(); });
  check_refused([&] { (void)field.variances(); });
  check_refused([&] { (void)field.sample(1, 0); });
  check_refused([&] { (void)field.log_determinant(); });
  check_refused([&] { (void)field.log_density(point); });
  check_refused([&] { (void)field.entropy(); });
  check_refused([&] { (void)field.selected_inverse(); });
  check_refused([&] { (void)field.covariance_blocks(1); });
  check_refused([&] { (void)field.joint({0}); });
  check_refused([&] { (void)field.covariances({0}, {0}); });
  // The last two have left an engine behind, which must refuse as well.
  check_refused([&] { (void)field.mean(); });
  check_refused([&] { (void)field.log_determinant(); });
}

}  // namespace

BOOST_AUTO_TEST_SUITE(singular_fields)

BOOST_AUTO_TEST_CASE(gauge_free_questions_need_no_gauge) {
  Random random(17);
  for (const Graph& graph : assorted_graphs(30, random)) {
    BOOST_TEST_INFO_SCOPE(graph.name);
    const Sparse precision = laplacian(graph, 0.1);
    const Spectrum spectrum(precision);
    const Matrix contrasts = random_rows(7, graph.nodes, 2, random) * Matrix(precision);
    const Matrix mean = random_matrix(graph.nodes, 1, random);
    const Oracle oracle{mean, spectrum.inverse};
    const Field bare = Field::canonical(precision, Matrix(Matrix(precision) * mean));
    const Field declared = bare.with_null_space(sparse(component_rows(graph).transpose()));
    check_no_numbers(bare);
    for (const Field& field : {bare, declared, bare.with_null_space(bare.null_space())}) {
      BOOST_TEST(field.rank() == spectrum.rank);
      check_close(field.variances(sparse(contrasts)), oracle.of(contrasts).covariance.diagonal(),
                  "variances");
      check_close(field.means(sparse(contrasts)), oracle.of(contrasts).mean, "means");
      check_refused([&] { (void)field.variances(sparse(picks({1}, graph.nodes))); });
      check_refused([&] { (void)field.variances(); });
    }
    const Matrix point = random_matrix(graph.nodes, 1, random);
    check_close(declared.log_determinant(), spectrum.log_determinant, "log-determinant");
    check_close(declared.log_density(point), oracle.log_density(point), "log density");
    // A linear term that pushes along a free direction leaves no mean at all.
    check_refused([&] { (void)Field::canonical(precision, point).means(sparse(contrasts)); });
  }
}

BOOST_AUTO_TEST_CASE(null_spaces_of_any_shape_and_scale_are_found) {
  Random random(20);
  for (int trial = 0; trial < 200; ++trial) {
    BOOST_TEST_INFO_SCOPE(trial);
    const int size = 6 + trial % 30;
    const Matrix root = random_rows(size - 1 - trial % 5, size, 2 + trial % 3, random);
    const Matrix precision = Matrix(root.transpose()) * root;
    const Spectrum spectrum(precision);
    if (spectrum.inverse.norm() > 1e4) continue;  // The oracle would lose too many digits.
    // The field's nodes are the oracle's in other units.
    const Matrix units =
        Vector((trial % 4 * 2 * random_matrix(size, 1, random)).array().exp()).asDiagonal();
    const Field field(sparse(Oracle{zeros(size), precision}.of(units).covariance));
    check_refused([&] { (void)field.mean(); });
    BOOST_TEST(field.rank() == spectrum.rank);
    check_close(field.variances(sparse(root * units)),
                Oracle{zeros(size), spectrum.inverse}.of(root).covariance.diagonal(), "gauge-free",
                1e-8);
    const Matrix rows = random_matrix(size - spectrum.rank + trial % 2, size, random);
    const Vector variances = field.constrain(sparse(rows * units), zeros(rows.rows())).variances();
    check_close(units * Matrix(units * variances),
                restricted(precision, zeros(size), rows, zeros(rows.rows())).covariance.diagonal(),
                "constrained", 1e-7);
  }
}

BOOST_AUTO_TEST_CASE(null_spaces_are_carried_along) {
  Random random(18);
  const Graph graph = side_by_side(side_by_side(grid_graph(3, 3), cycle_graph(5)),
                                   side_by_side(path_graph(4), cycle_graph(3)));
  const Matrix precision = laplacian(graph, 0.1);
  const Field prior =
      Field(sparse(precision)).with_null_space(sparse(component_rows(graph).transpose()));
  const Matrix design = picks({10, 11}, 21) - picks({15, 12}, 21);
  const Field posterior =
      prior.observe(sparse(design), {1.0, 2.0}, Noise::sd(1)).condition({19}, {3.0});
  const Matrix free_precision = posterior.precision();
  BOOST_TEST(posterior.null_space().cols() == 2);
  check_close(posterior.log_determinant(), Spectrum(free_precision).log_determinant,
              "log-determinant");

  const std::vector<int> keep{4, 16, 20, 9, 19, 13};
  const Field marginal = posterior.marginal(keep);
  BOOST_TEST(marginal.rank() == 3);
  check_close(marginal.log_determinant(), Spectrum(marginal.precision()).log_determinant,
              "marginal log-determinant");
  const Field anchored = posterior.condition({4, 9}, {0.5, -1.0});
  const Oracle oracle = Oracle{anchored.mean(), anchored.covariance_blocks(21)}.of(picks(keep, 21));
  check_field(marginal.condition({0, 3}, {0.5, -1.0}), oracle, random);
  BOOST_TEST(check_refused([&] { (void)posterior.marginal({4, 20}); }).front() == 9);

  const Field tied = prior.product(Field(laplacian(path_graph(3))), {0, 9, 21});
  check_close(tied.log_determinant(), Spectrum(tied.precision()).log_determinant,
              "product's log-determinant");
  const Field doubled = marginal.product(marginal, {0, 1, 2, 3, 4, 5});
  check_close(doubled.log_determinant(), marginal.log_determinant() + 3 * std::numbers::ln2,
              "doubled");
  check_invalid([&] { (void)prior.with_null_space(sparse(picks({3}, 21).transpose())); },
                "column 0 of the null space");
  check_refused([&] {
    (void)Field(sparse(precision)).with_null_space(sparse(Matrix::Ones(21, 1))).log_determinant();
  });
}

BOOST_AUTO_TEST_CASE(evidence_under_an_intrinsic_prior) {
  // Two nodes a unit edge apart, both observed: only the difference of the data matters.
  const Field prior = Field(laplacian(path_graph(2))).with_null_space(sparse(Matrix::Ones(2, 1)));
  const Oracle difference{zeros(1), rows_of({{3}})};
  check_close(prior.log_evidence(sparse(Matrix::Identity(2, 2)), {1.0, 4.0}, Noise::sd(1)),
              difference.log_density(rows_of({{3}})) + std::numbers::ln2 / 2, "evidence");
}

BOOST_AUTO_TEST_CASE(marginals_of_singular_fields_stay_singular) {
  const Field lattice(laplacian(grid_graph(120, 120), 0.1));
  check_no_numbers(lattice.marginal({0, 7000, 14399}));
  check_no_numbers(lattice.marginal({5}));
  const Field walk(second_order_walk(50, 0.1));
  BOOST_TEST(walk.marginal({3, 40}).rank() == 0);
  check_refused([&] { (void)walk.marginal({3}); });
}

BOOST_AUTO_TEST_CASE(the_precision_of_a_singular_marginal_is_singular_by_itself) {
  for (const double scale : {0.1, 0.3, 0.7, 1.1, 3e8}) {
    BOOST_TEST_INFO_SCOPE(scale);
    const Sparse ends = Field(laplacian(path_graph(1000), scale)).marginal({0, 999}).precision();
    check_close(Matrix(ends) * 999 / scale, rows_of({{1, -1}, {-1, 1}}), "edge", 1e-9);
    check_no_numbers(Field(ends));
    const Field lattice(laplacian(grid_graph(30, 30), scale));
    check_no_numbers(Field(lattice.marginal({0, 4, 450, 899}).precision()));

    // The second difference over steps of 30 has variance 30 (2 · 30² + 1) / 3.
    const Sparse bend = Field(second_order_walk(61, scale)).marginal({0, 30, 60}).precision();
    check_close(Matrix(bend) * 18010 / scale, Matrix(second_order_walk(3, 1)), "bend", 1e-8);
    BOOST_TEST(Field(bend).rank() == 1);
    check_refused([&] { (void)Field(bend).condition({1}, {0.0}).variances(); });
  }
}

BOOST_AUTO_TEST_CASE(a_linear_term_of_pure_rounding_is_no_slope) {
  const Sparse path = laplacian(path_graph(6), 0.1);
  const Sparse contrast = sparse(rows_of({{1, -1}}));
  // These forces move node 2 alone, so they cancel at the ends.
  const Field bump = Field::canonical(path, {0.0, 0.1, -0.2, 0.1, 0.0, 0.0});
  BOOST_TEST(std::abs(bump.marginal({0, 5}).means(contrast)(0)) < tolerance);
  const Field declared = bump.with_null_space(sparse(Matrix::Ones(6, 1)));
  BOOST_TEST(std::abs(declared.marginal({5}).log_density({0.0})) < tolerance);
  const Field pushed = Field::canonical(path, {0.0, 0.1, 0.0, 0.0, 0.0, 0.0});
  check_refused([&] { (void)pushed.marginal({0, 5}).means(contrast); });

  const Field levels =
      Field(path, Vector::Constant(6, 0.3))
          .product(Field(second_order_walk(6, 0.1), Vector::Constant(6, 1.7)), {0, 1, 2, 3, 4, 5});
  BOOST_TEST(std::abs(levels.means(sparse(picks({0}, 6) - picks({5}, 6)))(0)) < tolerance);
}

BOOST_AUTO_TEST_CASE(singular_matrices_never_give_numbers) {
  Random random(19);
  for (const Backend backend : {Backend::native, Backend::cholmod}) {
    for (const int size : {5, 30, 400}) {
      for (const Graph& graph : assorted_graphs(size, random)) {
        for (const double scale : {1e-8, 0.1, 0.7, 1.0, 3e8}) {
          BOOST_TEST_INFO_SCOPE(graph.name << " " << size << " " << scale);
          const Field field(laplacian(graph, scale), {.backend = backend});
          check_refused([&] { (void)field.variances(); });
          BOOST_TEST(field.rank() == graph.nodes - component_rows(graph).rows());
        }
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(ill_conditioned_fields_are_measured_then_refused) {
  for (const int size : {1000, 2000, 3000, 4000, 6000, 10'000, 100'000}) {
    BOOST_TEST_INFO_SCOPE(size);
    const Field walk = Field(second_order_walk(size, 7)).condition({0, 1}, {0.0, 0.0});
    const double steps = size - 2;
    try {
      const double last = walk.variances()(size - 1);
      check_close(last / (steps * (steps + 1) * (2 * steps + 1) / 42), 1, "variance", 2e-4);
      BOOST_TEST(walk.error_estimate() <= 1);
    } catch (const NotPositiveDefinite&) {
      BOOST_TEST(size > 1000);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_large_estimate_is_checked_by_measurement) {
  // A path held only by a tiny weight at its end, so η is a few hundredths. Eliminating the middle
  // first is exact if the edges weigh 2 and 2; with other weights it loses all but two digits.
  const auto held_path = [](double weight) {
    const Sparse precision =
        sparse(rows_of({{2, -2, 0}, {-2, 2 + weight, -weight}, {0, -weight, weight + 0x1p-42}}));
    return Field(Analysis(precision, std::vector{1, 0, 2}), precision);
  };
  BOOST_TEST(held_path(2).error_estimate() > 1e-3);
  check_close(held_path(2).variances()(2), 0x1p42, "variance");
  int refusals = 0;
  for (const double weight : {1.0, 3.0, 4.0, 5.0, 7.0, 9.0, 11.0}) {
    try {
      check_close(held_path(weight).variances()(2), 0x1p42, "variance", 1e-4);
    } catch (const NotPositiveDefinite& error) {
      BOOST_TEST(std::string(error.what()).find("four digits") != std::string::npos);
      ++refusals;
    }
  }
  BOOST_TEST(refusals > 0);
}

BOOST_AUTO_TEST_CASE(constraints_do_not_hide_an_indefinite_matrix) {
  for (const double shift : {-0.5, -1e-3, -1e-4}) {
    check_refused([&] { (void)Field(laplacian(grid_graph(5, 5), 1, shift)).sum_to_zero().mean(); },
                  Cause::indefinite);
    check_refused([&] { (void)Field(laplacian(grid_graph(5, 5), 1, shift)).marginal({0, 1}); },
                  Cause::indefinite);
  }
}

BOOST_AUTO_TEST_CASE(laplacians_with_short_entries_can_sum_to_zero) {
  Random random(21);
  for (const Graph& graph : assorted_graphs(30, random)) {
    for (const double scale : {1.0 / 3, 2.0 / 3, 1.0 / 7, 5.0 / 7}) {
      BOOST_TEST_INFO_SCOPE(graph.name << " " << scale);
      const Matrix rounded = (Matrix(laplacian(graph, scale)) * 1e6).array().round() / 1e6;
      const Matrix sums = component_rows(graph);
      const Oracle oracle = restricted(rounded, zeros(graph.nodes), sums, zeros(sums.rows()));
      check_close(Field(sparse(rounded)).sum_to_zero().variances(), oracle.covariance.diagonal(),
                  "variances");
    }
  }
  // Without the constraint, the same rounding is negative curvature.
  const Field field(laplacian(grid_graph(5, 5), 1, -1e-6));
  check_refused([&] { (void)field.mean(); }, Cause::indefinite);
  check_refused([&] { (void)field.rank(); }, Cause::indefinite);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace gmrf::testing
