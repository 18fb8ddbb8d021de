// Large requests, threads, limits, cancellation and bad input.
#include <Eigen/SparseCholesky>
#include <boost/test/unit_test.hpp>
#include <map>
#include <thread>

#include "common/small_stack.hpp"
#include "field/oracle.hpp"
#include "solver/numeric/covariance.hpp"
#include "sparse/algebra.hpp"
#include "sparse/import.hpp"
#include "support/random.hpp"

namespace gmrf::testing {
namespace {

/// A field that takes every kind of correction, and is large enough to be split among threads.
Field busy_field(int threads) {
  Random random(21);
  const Graph graph = shuffled(side_by_side(grid_graph(160, 150), grid_graph(120, 130)), random);
  return Field::canonical(laplacian(graph, 0.1), random_matrix(graph.nodes, 1, random),
                          {.threads = threads})
      .sum_to_zero()
      .condition({5, 17}, {1.0, 2.0});
}

Matrix answers(const Field& field) {
  Matrix all(field.size(), 5);
  all << field.mean(), field.variances(), field.sample(2, 7),
      field.observe({1, 2}, {1.0, 0.0}, Noise::sd(1)).variances();
  all(0, 0) += field.log_determinant();
  return all;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(use_of_fields)

BOOST_AUTO_TEST_CASE(every_route_outside_the_fill_agrees) {
  Random random(22);
  const Options options;
  Tasks tasks(options);
  for (const Graph& graph : assorted_graphs(150, random)) {
    const Sparse precision = random_precision(graph, random);
    const Matrix sigma = dense_inverse(precision);
    const SparseMatrix matrix = import_symmetric(precision, "the precision", tasks);
    Factor factor(analyse(matrix.pattern, options, tasks), options);
    BOOST_REQUIRE(factor.factorise(matrix.values, tasks));
    const auto copy = [&] { return duplicate(matrix, tasks); };
    std::vector<NodePair> pairs(400);
    Vector expected(pairs.size());
    for (Index k = 0; k < expected.size(); ++k) {
      pairs[k] = {static_cast<Node>(random() % graph.nodes),
                  static_cast<Node>(random() % (k % 2 == 0 ? 3 : graph.nodes))};
      expected(k) = sigma(pairs[k].row, pairs[k].column);
    }
    using enum Inverse::Route;
    for (const auto route : {paths, columns, augmented}) {
      const Buffer<double> values = Inverse(factor, copy, options, tasks).entries(pairs, route);
      check_close(Eigen::Map<const Vector>(values.data(), expected.size()), expected,
                  graph.name + ", route " + std::to_string(static_cast<int>(route)));
    }
  }
}

BOOST_AUTO_TEST_CASE(many_few_long_and_short_requests) {
  Random random(23);
  const Graph graph = grid_graph(20, 18);
  const Sparse precision = laplacian(graph, 0.3);
  const Matrix values = rows_of({{1}, {-1}});
  const Field field = Field(precision).sum_to_zero().condition({30, 200}, values);
  const Matrix rows = stacked(Matrix::Ones(1, 360), picks({30, 200}, 360));
  const Oracle oracle =
      restricted(precision, Matrix::Zero(360, 1), rows, stacked(Matrix::Zero(1, 1), values));

  Matrix edges = Matrix::Zero(std::ssize(graph.edges), 360);
  for (Index k = 0; const auto& [i, j] : graph.edges) edges(k, i) = 1, edges(k++, j) = -0.5;
  const Matrix mixed = stacked(random_rows(300, 360, 4, random), random_rows(60, 360, 200, random));
  for (const Matrix& request : {edges, mixed, Matrix(mixed.topRows(1)), Matrix(0, 360)}) {
    check_close(field.variances(sparse(request)), oracle.of(request).covariance.diagonal(),
                "variances(A)");
  }

  const Matrix blocks = field.covariance_blocks(3);
  for (Index k = 0; k < 360; k += 3)
    check_close(blocks.middleCols(k, 3), oracle.covariance.block(k, k, 3, 3), "block");
  std::vector<std::vector<int>> groups{{30, 200}, {}, {4, 4, 30}, random_nodes(360, 100, random)};
  for (int k = 0; k < 80; ++k) groups.push_back(random_nodes(360, 5, random));
  std::vector<std::vector<Index>> request;
  request.reserve(groups.size());
  for (const auto& group : groups) request.emplace_back(group.begin(), group.end());
  for (std::size_t k = 0; const Matrix& block : field.covariance_blocks(request)) {
    check_close(block, oracle.of(picks(groups[k++], 360)).covariance, "group");
  }
}

BOOST_AUTO_TEST_CASE(combinations_of_every_shape_get_their_variances) {
  constexpr int side = 40;
  constexpr int size = side * side;
  constexpr int count = 3000;
  Random random(25);
  const Sparse precision = random_precision(grid_graph(side, side), random);
  const Matrix sigma = Eigen::SimplicialLLT<Sparse>(precision).solve(Matrix::Identity(size, size));
  const Field field(precision);
  using Nodes = std::vector<int>;
  const auto cell = [](int corner) {
    return Nodes{corner, corner + 1, corner + side, corner + side + 1};
  };
  const std::map<std::string, std::function<Nodes(int, int)>> shapes{
      {"edges", [](int k, int node) { return k % 9 == 0 ? Nodes{} : Nodes{node, node + side}; }},
      {"cells", [&](int /*k*/, int node) { return cell(node); }},
      {"contrasts with two nodes",
       [](int k, int node) { return Nodes{node, 77 + k % 2 * 900, 77}; }},
      {"cells and a few wide rows",
       [&](int k, int node) {
         return k % 1000 == 0 ? random_nodes(size, 700, random) : cell(node);
       }},
      {"edges and some far pairs",
       [](int k, int node) { return Nodes{node, k % 30 == 0 ? size - 1 - node : node + side}; }}};
  for (const auto& [name, shape] : shapes) {
    std::vector<Eigen::Triplet<double>> entries;
    Vector expected(count);
    for (int k = 0; k < count; ++k) {
      const Nodes nodes = shape(k, static_cast<int>(random() % (size - side - 1)));
      const Vector weights = random_matrix(std::ssize(nodes), 1, random);
      for (Index j = 0; j < weights.size(); ++j) entries.emplace_back(k, nodes[j], weights[j]);
      expected[k] = weights.dot(Matrix(sigma(nodes, nodes)) * weights);
    }
    Sparse rows(count, size);
    rows.setFromTriplets(entries.begin(), entries.end());
    check_close(field.variances(rows), expected, name);
  }
}

// With a shift of 0 the prior is singular, and only the observations hold its level.
BOOST_AUTO_TEST_CASE(wide_observations_match_the_dense_posterior) {
  Random random(26);
  const Matrix rows = random_matrix(3, 324, random);
  const Matrix data = random_matrix(3, 1, random);
  for (const double shift : {0.3, 0.0}) {
    const Sparse precision =
        laplacian(grid_graph(18, 18)) + sparse(shift * Matrix::Identity(324, 324));
    const Field field = Field(precision)
                            .observe(sparse(rows.topRows(2)), data.topRows(2), Noise::sd(1))
                            .observe(sparse(rows.bottomRows(1)), data.bottomRows(1), Noise::sd(1));
    const Matrix sigma = dense_inverse(precision + sparse(rows.transpose() * rows));
    check_close(field.mean(), sigma * (rows.transpose() * data), "mean");
    check_close(field.variances(), sigma.diagonal(), "variances");
  }
}

BOOST_AUTO_TEST_CASE(seeded_samples_have_the_right_moments) {
  Random random(24);
  const Sparse precision = random_precision(cycle_graph(5), random);
  const Matrix draws = Field(precision).sample(200'000, 1);
  BOOST_TEST(draws.rowwise().mean().cwiseAbs().maxCoeff() < 0.015);
  check_close(draws * Matrix(draws.transpose()) / draws.cols(), dense_inverse(precision),
              "covariance", 0.015);
}

BOOST_AUTO_TEST_CASE(each_sample_takes_one_whole_stream_of_noise) {
  constexpr int size = 40'000;  // Several tasks' worth.
  const Field field(laplacian(path_graph(size), 1, 1));
  Matrix noise(size, 2);
  for (Index k = 0; k < noise.cols(); ++k) fill_normals(7, k, 0, {noise.col(k).data(), size});
  BOOST_TEST((field.sample(2, 7) == field.sample_from(noise)));
}

BOOST_AUTO_TEST_CASE(a_deep_tree_on_a_small_stack) {
  constexpr int size = 1'000'000;
  Sparse precision = laplacian(path_graph(size));
  precision.coeffRef(0, 0) += 1;
  Vector variances;
  on_small_stack([&] { variances = Field(precision).variances(); });
  check_close(variances.cwiseQuotient(Vector::LinSpaced(size, 1, size)), Vector::Ones(size),
              "variances", 1e-5);
}

BOOST_AUTO_TEST_CASE(threads_share_a_field_and_agree_to_the_bit) {
  const Matrix expected = answers(busy_field(1));
  const Field shared = busy_field(0);
  std::vector<Matrix> results(8);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (Matrix& result : results) threads.emplace_back([&] { result = answers(shared); });
  for (std::thread& thread : threads) thread.join();
  for (const Matrix& result : results) BOOST_TEST((result == expected));
}

BOOST_AUTO_TEST_CASE(one_thread_means_one) {
  const auto seconds = [](clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
  };
  const auto elsewhere = [&] {
    return seconds(CLOCK_PROCESS_CPUTIME_ID) - seconds(CLOCK_THREAD_CPUTIME_ID);
  };
  std::this_thread::sleep_for(
      std::chrono::milliseconds(100));  // Earlier tests' workers go to sleep.
  const double others_before = elsewhere();
  const double own_before = seconds(CLOCK_THREAD_CPUTIME_ID);
  BOOST_TEST(answers(busy_field(1)).allFinite());
  BOOST_TEST(elsewhere() - others_before < 0.05 * (seconds(CLOCK_THREAD_CPUTIME_ID) - own_before));
}

BOOST_AUTO_TEST_CASE(a_cancelled_field_can_be_asked_again) {
  const Sparse precision = laplacian(grid_graph(30, 30), 0.1);
  const Vector expected = Field(precision).sum_to_zero().variances();
  for (const Phase last : {Phase::analyse, Phase::factor, Phase::solve, Phase::variances}) {
    const Field field = Field(precision).sum_to_zero();
    const Progress until = [&](Phase phase, double /*fraction*/) { return phase != last; };
    BOOST_CHECK_THROW((void)field.variances(until), Cancelled);
    BOOST_TEST((field.variances() == expected));
  }
}

BOOST_AUTO_TEST_CASE(jobs_over_the_memory_limit_are_refused) {
  const Sparse lattice = laplacian(grid_graph(100, 100), 1, 0.1);
  BOOST_CHECK_THROW((void)Field(lattice, {.memory_limit = 100'000}).mean(), MemoryLimitExceeded);
  const Options options{.memory_limit = 50'000'000};
  const Field field(lattice, options);
  BOOST_TEST(field.mean().isZero());
  Random random(25);
  const std::vector<int> half = random_nodes(10'000, 5000, random);
  BOOST_CHECK_THROW((void)field.joint(half), MemoryLimitExceeded);
  BOOST_CHECK_THROW((void)field.sample(1000, 0), MemoryLimitExceeded);
  BOOST_CHECK_THROW((void)field.covariance_blocks(5000), MemoryLimitExceeded);
  BOOST_CHECK_THROW(
      (void)field.observe(sparse(Matrix::Ones(1, 10'000)), {0.0}, Noise::sd(1)).precision(),
      MemoryLimitExceeded);
  BOOST_CHECK_THROW((void)field.constrain(Sparse(lattice.topRows(2000)), Vector::Zero(2000)).mean(),
                    MemoryLimitExceeded);
  std::vector<int> spokes(9999);
  std::iota(spokes.begin(), spokes.end(), 1);
  BOOST_CHECK_THROW((void)Field(laplacian(star_graph(10'000), 1, 1), options).marginal(spokes),
                    MemoryLimitExceeded);
}

BOOST_AUTO_TEST_CASE(bad_input_is_named) {
  const Sparse precision = laplacian(path_graph(3), 1, 1);
  const Field field(precision);
  const Field colour(precision, Matrix::Zero(3, 3));
  const Sparse wide(1, 4);
  const double nan = std::nan("");
  check_invalid([&] { (void)Field(wide); }, "not square");
  check_invalid([&] { (void)Field(precision, Vector::Zero(2)); }, "the mean has 2 values");
  check_invalid([&] { (void)Field::canonical(precision, {0.0, nan, 0.0}); }, "NaN at position 1");
  check_invalid([&] { (void)field.condition({3}, {0.0}); },
                "node 3 in the nodes to fix is out of range");
  check_invalid([&] { (void)field.condition({0, 1}, {0.0}); }, "has 1 values, but 2");
  check_invalid([&] { (void)colour.condition({0}, Matrix::Zero(1, 2)); },
                "the field has 3 channels");
  check_invalid([&] { (void)colour.mean(); }, "ask for means()");
  check_invalid([&] { (void)colour.joint({0}); }, "one channel");
  check_invalid([&] { (void)colour.sample_from(Matrix::Zero(3, 2)); }, "each of 3 channels");
  check_invalid([&] { (void)field.observe({-1}, {0.0}, Noise::sd(1)); }, "node -1");
  check_invalid([&] { (void)field.observe({0}, {0.0}, Noise::sd(0)); }, "must be positive");
  check_invalid([&] { (void)field.observe({0, 1}, {0.0, 0.0}, Noise::sd({1.0, -1.0})); },
                "observation 1 is -1");
  check_invalid([&] { (void)field.observe({0}, {0.0}, Noise::precision(precision)); },
                "there are 1 observations");
  check_invalid(
      [&] { (void)field.observe({0, 1}, {0.0, 0.0}, Noise::precision(laplacian(path_graph(2)))); },
      "not positive definite, at observations");
  check_invalid([&] { (void)field.observe(wide, {0.0}, Noise::sd(1)); },
                "has 4 columns, but there are 3 nodes");
  check_invalid([&] { (void)field.constrain(Sparse(1, 3), {1.0}); }, "constraint 0");
  check_invalid([&] { (void)field.marginal({1, 1}); }, "node 1 is in the nodes to keep twice");
  check_invalid([&] { (void)field.product(field, {0, 1}); }, "2 are listed");
  check_invalid([&] { (void)field.covariances({0}, {0, 1}); }, "1 first nodes and 2 second");
  check_invalid([&] { (void)field.covariance_blocks(2); }, "do not divide 3");
  check_invalid([&] { (void)field.sample(-1, 0); }, "number of samples");
  check_invalid([&] { (void)field.log_density({0.0}); }, "the point has 1 values");
  check_invalid([&] { (void)field.kl_divergence(colour); }, "same nodes and channels");
  check_invalid([&] { field.variances_into(Vector(2)); }, "the storage for it is 2 by 1");
}

BOOST_AUTO_TEST_CASE(answers_that_overflow_are_refused) {
  const Field field = Field::canonical(sparse(rows_of({{1, 0}, {0, 1e-200}})), {0.0, 1e200});
  const Sparse row = sparse(rows_of({{0, 1e100}}));
  check_invalid([&] { (void)field.mean(); }, "the mean of node 1 overflows");
  check_invalid([&] { (void)field.means(row); }, "the mean of combination 0 overflows");
  check_invalid([&] { (void)field.sample(1, 0); }, "a sample of node 1 overflows");
  check_invalid([&] { (void)field.joint({1}); }, "overflows");
  check_invalid([&] { (void)field.variances(row); }, "the variance of combination 0 overflows");
  // Both pivots are in range, but the first variance is 10³⁰⁹.
  const Sparse precision = sparse(rows_of({{1e-306, 0.9995e-153}, {0.9995e-153, 1}}));
  const Field loose(Analysis(precision, std::vector{0, 1}), precision);
  check_invalid([&] { (void)loose.variances(); }, "the variance of node 0 overflows");
  check_invalid([&] { (void)loose.covariances({0}, {0}); }, "pair 0 overflows");
  check_invalid([&] { (void)loose.covariance_blocks(1); }, "a covariance of node 0 overflows");
  check_invalid([&] { (void)loose.covariance_blocks({{1}, {1, 0}}); }, "of node 0 overflows");
  check_invalid([&] { (void)loose.joint({1, 0}); }, "a covariance of node 0 overflows");
  check_invalid([&] { (void)loose.selected_inverse(); }, "a covariance of node 0 overflows");

  const Field stiff(sparse(rows_of({{1, 0}, {0, 1.5e308}})));
  check_invalid([&] { (void)stiff.product(stiff, {0, 1}); }, "the precision of node 1 overflows");
  check_invalid(
      [&] {
        (void)stiff.condition({0}, {0.0})
            .observe(sparse(rows_of({{0, 1e154}})), {0.0}, Noise::sd(1));
      },
      "the precision of node 1 overflows");

  const DenseGaussian pair(Vector::Zero(2), rows_of({{1e-310, 0.5e-5}, {0.5e-5, 1e300}}));
  check_invalid([&] { (void)pair.precision(); }, "the precision of node 0 overflows");
  check_invalid([&] { (void)pair.condition({0}, {1e10}); }, "the mean of node 1 overflows");
}

BOOST_AUTO_TEST_CASE(a_point_too_far_for_double_precision_has_no_density) {
  const Field field(sparse(rows_of({{2, -1, 0}, {-1, 2, 0}, {0, 0, 1}})));
  BOOST_TEST(field.log_density({1e200, 3e200, 0.0}) == -INFINITY);
  const DenseGaussian narrow(Vector::Zero(2), 1e-300 * Matrix::Identity(2, 2));
  BOOST_TEST(narrow.log_density({1e200, 0.0}) == -INFINITY);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace gmrf::testing
