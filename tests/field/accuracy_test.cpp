// Right to four digits and to a thousandth of a standard deviation, or refused: random fields with
// extreme offsets and noise, against a dense solver in 100 digits.
#include <boost/multiprecision/cpp_bin_float.hpp>
#include <boost/test/unit_test.hpp>
#include <format>

#include "field/oracle.hpp"
#include "support/constants.hpp"

namespace gmrf::testing {
namespace {

using Wide = boost::multiprecision::cpp_bin_float_100;
using WideRows = std::vector<std::vector<Wide>>;

/// Gauss–Jordan elimination with row exchanges, which leaves the solutions in the columns beyond
/// the square. @return log |det|, or nothing if the square is singular.
std::optional<double> eliminate(WideRows& rows) {
  double log_determinant = 0;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    std::swap(rows[k], *std::ranges::max_element(rows.begin() + k, rows.end(), {},
                                                 [&](auto& row) { return Wide(abs(row[k])); }));
    const Wide pivot = rows[k][k];
    if (abs(pivot) < 1e-60) return {};
    log_determinant += std::log(std::abs(static_cast<double>(pivot)));
    for (Wide& entry : rows[k]) entry /= pivot;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Wide multiple = rows[i][k];
      if (i == k || multiple == 0) continue;
      for (std::size_t j = k; j < rows[i].size(); ++j) rows[i][j] -= multiple * rows[k][j];
    }
  }
  return log_determinant;
}

enum class PriorKind { proper, membrane, walk, rounded_membrane };

/// A prior, observations y = Ax + ε, and exact statements Cx = e, of which the first may be a fix.
struct Problem {
  PriorKind kind;
  double offset;
  Matrix precision;
  Vector prior_mean;
  Matrix design;
  Vector data;
  Vector deviations;
  Matrix exact_rows;
  Vector exact_values;
  int fixed_node = -1;
};

Problem random_problem(Random& random) {
  const auto below = [&](int count) { return static_cast<int>(random() % count); };
  const int size = 4 + 2 * below(3);
  const Graph graph = below(2) == 0 ? path_graph(size) : grid_graph(2, size / 2);
  Problem problem{};
  problem.kind = static_cast<PriorKind>(below(4));
  problem.precision =
      std::array{random_precision(graph, random), laplacian(graph, 3), second_order_walk(size, 5),
                 laplacian(graph, 0.1)}[static_cast<int>(problem.kind)];
  problem.offset = std::pow(1000, below(4));
  const Vector truth = random_matrix(size, 1, random).array() + problem.offset;
  problem.prior_mean = below(2) * (truth + random_matrix(size, 1, random));

  const int count = 1 + below(4);
  problem.design = Matrix::Zero(count, size);
  problem.deviations.resize(count);
  for (int k = 0; k < count; ++k) {
    const std::vector<int> nodes = random_nodes(size, 3, random);
    const Vector weights = std::array{Vector{{1, 0, 0}}, Vector{{1, 0, 0}}, Vector{{1, -1, 0}},
                                      Vector(random_matrix(3, 1, random))}[below(4)];
    problem.design(k, nodes) = weights.transpose();
    problem.deviations(k) = std::pow(10, std::uniform_real_distribution(-12.0, 12.0)(random));
  }
  problem.data = problem.design * truth +
                 problem.deviations.cwiseMin(1).cwiseProduct(random_matrix(count, 1, random));

  problem.exact_rows = Matrix(0, size);
  if (below(3) == 0) problem.exact_rows = picks({problem.fixed_node = below(size)}, size);
  if (below(3) == 0) {
    const Matrix row = below(2) == 0 ? Matrix::Ones(1, size) : random_rows(1, size, 3, random);
    problem.exact_rows = stacked(problem.exact_rows, row);
  }
  problem.exact_values = problem.exact_rows * truth;
  return problem;
}

/// The operations in one of several orders, which may update a field that has been factored.
Field field_of(const Problem& problem, Random& random) {
  Field field(sparse(problem.precision), problem.prior_mean);
  const auto state_exactly = [&] {
    const Index fixes = problem.fixed_node >= 0 ? 1 : 0;
    if (fixes > 0) field = field.condition({problem.fixed_node}, {problem.exact_values(0)});
    if (problem.exact_rows.rows() == fixes) return;
    field = field.constrain(sparse(problem.exact_rows.bottomRows(1)), problem.exact_values.tail(1));
  };
  const bool is_exact_first = random() % 2 == 0;
  const bool is_factored_on_the_way = random() % 2 == 0;
  if (is_exact_first) state_exactly();
  for (Index k = 0; k < problem.design.rows(); ++k) {
    try {
      if (is_factored_on_the_way) (void)field.rank();
    } catch (const NotPositiveDefinite&) {
      BOOST_TEST_PASSPOINT();  // The later observations may still make it answerable.
    }
    field = field.observe(sparse(problem.design.row(k)), {problem.data(k)},
                          Noise::sd(problem.deviations(k)));
  }
  if (!is_exact_first) state_exactly();
  return random() % 4 == 0 ? Field::from_bytes(field.to_bytes()) : field;
}

/// The means and variances of some combinations of nodes.
struct Moments {
  Vector means;
  Vector variances;
  double log_determinant;
};

/// Solves [Λ + AᵀRA, Cᵀ; C, 0] for the mean and for each of `combinations`.
std::optional<Moments> exact_moments(const Problem& problem, const Matrix& combinations) {
  const Index size = problem.precision.rows();
  const Index exact = problem.exact_rows.rows();
  const Index side = size + exact;
  WideRows rows(side, std::vector<Wide>(side + 1 + combinations.rows()));
  WideRows gram(exact, std::vector<Wide>(exact));
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j < size; ++j) {
      rows[i][j] = problem.precision(i, j);
      rows[i][side] += rows[i][j] * problem.prior_mean(j);
    }
    for (Index k = 0; k < problem.design.rows(); ++k) {
      const Wide weight =
          problem.design(k, i) / Wide(problem.deviations(k)) / problem.deviations(k);
      for (Index j = 0; j < size; ++j) rows[i][j] += weight * problem.design(k, j);
      rows[i][side] += weight * problem.data(k);
    }
    for (Index k = 0; k < exact; ++k) {
      rows[i][size + k] = rows[size + k][i] = problem.exact_rows(k, i);
      rows[size + k][side] = problem.exact_values(k);
      for (Index l = 0; l < exact; ++l) gram[k][l] += rows[i][size + k] * problem.exact_rows(l, i);
    }
    for (Index k = 0; k < combinations.rows(); ++k) rows[i][side + 1 + k] = combinations(k, i);
  }
  const std::optional<double> log_determinant = eliminate(rows);
  if (!log_determinant) return {};
  Moments moments{Vector(combinations.rows()), Vector(combinations.rows()),
                  *log_determinant - eliminate(gram).value_or(0)};
  for (Index k = 0; k < combinations.rows(); ++k) {
    Wide mean;
    Wide variance;
    for (Index i = 0; i < size; ++i) {
      mean += combinations(k, i) * rows[i][side];
      variance += combinations(k, i) * rows[i][side + 1 + k];
    }
    moments.means(k) = static_cast<double>(mean);
    moments.variances(k) = variance < 1e-60 ? 0 : static_cast<double>(variance);
  }
  return moments;
}

/// @throws NotPositiveDefinite
Moments moments_of(const Field& field, const Matrix& design) {
  return {stacked(field.mean(), field.means(sparse(design))),
          stacked(field.variances(), field.variances(sparse(design))), field.log_determinant()};
}

void check_moments(const Moments& actual, const Moments& exact, const Problem& problem) {
  // A constraint's row is scaled once, which moves the last digits of the values that it relates.
  const bool is_constrained = problem.exact_rows.rows() > (problem.fixed_node >= 0 ? 1 : 0);
  const double largest = is_constrained ? exact.means.cwiseAbs().maxCoeff() : 0;
  for (Index k = 0; k < exact.means.size(); ++k) {
    BOOST_TEST_INFO_SCOPE("combination " << k << " with variance " << exact.variances(k));
    const double last_digits = epsilon * (2 * std::abs(exact.means(k)) + 100 * largest);
    BOOST_TEST(std::abs(actual.means(k) - exact.means(k)) <=
               1e-3 * std::sqrt(exact.variances(k)) + last_digits);
    BOOST_TEST(std::abs(actual.variances(k) - exact.variances(k)) <=
               (exact.variances(k) > 0 ? 1e-4 * exact.variances(k) : 1e-14));
  }
  BOOST_TEST(std::abs(actual.log_determinant - exact.log_determinant) <= 1e-3);
}

}  // namespace

BOOST_AUTO_TEST_CASE(fields_are_right_or_refused) {
  struct Tally {
    int asked = 0;
    int refused = 0;
  };
  Tally benign;
  Tally all;
  for (int trial = 0; trial < 1000; ++trial) {
    Random random(trial);
    const Problem problem = random_problem(random);
    const Index size = problem.precision.rows();
    const std::string about = std::format("trial {}, prior {}, offset {}", trial,
                                          static_cast<int>(problem.kind), problem.offset);
    BOOST_TEST_INFO_SCOPE(about);
    const std::optional<Moments> exact =
        exact_moments(problem, stacked(Matrix::Identity(size, size), problem.design));
    const Field field = field_of(problem, random);
    if (!exact) {
      BOOST_CHECK_THROW((void)field.mean(), NotPositiveDefinite);
      continue;
    }
    // Every node is held by something that is not far looser than the prior.
    const bool is_benign = exact->variances.head(size).maxCoeff() < 1e4;
    all.asked += 1;
    benign.asked += is_benign ? 1 : 0;
    try {
      if (trial % 2 == 1) (void)field.moments();  // Its own checks then decide.
      check_moments(moments_of(field, problem.design), *exact, problem);
    } catch (const NotPositiveDefinite&) {
      all.refused += 1;
      benign.refused += is_benign ? 1 : 0;
    }
  }
  BOOST_TEST_MESSAGE(std::format("refused {} of {}, and {} of the {} benign ones", all.refused,
                                 all.asked, benign.refused, benign.asked));
  BOOST_TEST(benign.asked > all.asked / 2);
  BOOST_TEST(benign.refused <= benign.asked / 100);
  BOOST_TEST(all.refused <= all.asked / 8);
}

// The level's variance is 10¹⁰, and that of a step of the walk is 1 whatever the level is.
BOOST_AUTO_TEST_CASE(a_contrast_keeps_its_digits_beside_a_vague_level) {
  constexpr int size = 6;
  const Field field =
      Field(sparse(laplacian(path_graph(size), 1))).observe({0}, {0.0}, Noise::sd(1e5 + 0.3));
  const Matrix steps = Matrix::Identity(size, size).bottomRows(size - 1) -
                       Matrix::Identity(size, size).topRows(size - 1);
  BOOST_TEST((field.variances(sparse(0.7 * steps)).array() - 0.49).abs().maxCoeff() < 1e-10);
}

}  // namespace gmrf::testing
