#include "field/oracle.hpp"

#include <Eigen/Eigenvalues>
#include <array>
#include <boost/test/unit_test.hpp>
#include <numbers>
#include <numeric>

#include "common/files.hpp"

namespace gmrf::testing {
namespace {

const double log_two_pi = std::log(2 * std::numbers::pi);

void check_covariances(const Field& field, const Oracle& oracle, Random& random, double limit) {
  const auto size = static_cast<int>(field.size());
  const Matrix& sigma = oracle.covariance;
  check_close(field.variances(), sigma.diagonal(), "variances", limit);
  check_close(field.covariance_blocks(1).transpose(), sigma.diagonal(), "blocks of one", limit);
  const Sparse selected = field.selected_inverse();
  BOOST_TEST(selected.nonZeros() == field.precision().nonZeros());
  for (int j = 0; j < size; ++j) {
    for (Sparse::InnerIterator entry(selected, j); entry; ++entry) {
      if (std::abs(entry.value() - sigma(entry.row(), j)) <= limit) continue;
      check_close(entry.value(), sigma(entry.row(), j), "selected inverse", limit);
    }
  }
  if (size == 0) return;
  check_close(field.covariance_blocks(size), sigma, "one block", limit);
  const std::vector<int> first = random_nodes(size, size, random);
  const std::vector<int> second = random_nodes(size, size, random);
  Vector expected(size);
  for (int k = 0; k < size; ++k) expected(k) = sigma(first[k], second[k]);
  check_close(field.covariances(first, second), expected, "pairs", limit);
  const Matrix rows = random_rows(2 * field.size(), size, std::min(size, 3), random);
  const Oracle combined = oracle.of(rows);
  check_close(field.variances(sparse(rows)), combined.covariance.diagonal(), "variances(A)", limit);
  check_close(field.means(sparse(rows)), combined.mean, "means(A)", limit);
}

}  // namespace

Spectrum::Spectrum(const Matrix& matrix) : inverse(Matrix::Zero(matrix.rows(), matrix.rows())) {
  if (matrix.size() == 0) return;
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(matrix);
  const Vector& values = solver.eigenvalues();
  rank = (values.array() > 1e-11 * std::max(1.0, values.maxCoeff())).count();
  log_determinant = values.tail(rank).array().log().sum();
  const Matrix range = solver.eigenvectors().rightCols(rank);
  inverse =
      Matrix(range * values.tail(rank).cwiseInverse().asDiagonal()) * Matrix(range.transpose());
  kernel = solver.eigenvectors().leftCols(matrix.rows() - rank);
}

Oracle Oracle::given(const Matrix& rows, const Matrix& data, const Matrix& noise) const {
  const Oracle seen = of(rows);
  const Matrix cross = rows * covariance;
  const Matrix gain = Matrix(cross.transpose()) * Spectrum(seen.covariance + noise).inverse;
  return {mean + Matrix(gain * Matrix(data - seen.mean)), covariance - Matrix(gain * cross)};
}

Oracle Oracle::given(const Matrix& rows, const Matrix& data) const {
  return given(rows, data, Matrix::Zero(rows.rows(), rows.rows()));
}

Oracle Oracle::of(const Matrix& rows) const {
  return {rows * mean, Matrix(rows * covariance) * Matrix(rows.transpose())};
}

double Oracle::log_density(const Matrix& point) const {
  const Spectrum spectrum(covariance);
  const Matrix residual = point - mean;
  const double energy = residual.cwiseProduct(Matrix(spectrum.inverse * residual)).sum();
  return -(mean.cols() * (spectrum.log_determinant + spectrum.rank * log_two_pi) + energy) / 2;
}

Oracle restricted(const Matrix& precision, const Matrix& linear, const Matrix& rows,
                  const Matrix& values) {
  const Matrix columns = rows.transpose();
  const Spectrum gram(columns * rows);
  const Matrix nearest = gram.inverse * Matrix(columns * values);
  const Oracle inside =
      Oracle{linear - Matrix(precision * nearest), precision}.of(gram.kernel.transpose());
  const Matrix covariance = Spectrum(inside.covariance).inverse;
  Oracle result = Oracle{covariance * inside.mean, covariance}.of(gram.kernel);
  result.mean += nearest;
  return result;
}

Matrix picks(const std::vector<int>& nodes, Index size) {
  Matrix rows = Matrix::Zero(std::ssize(nodes), size);
  for (Index k = 0; k < rows.rows(); ++k) rows(k, nodes[k]) = 1;
  return rows;
}

Matrix stacked(const Matrix& top, const Matrix& bottom) {
  Matrix both(top.rows() + bottom.rows(), top.cols());
  both.topRows(top.rows()) = top;
  both.bottomRows(bottom.rows()) = bottom;
  return both;
}

Matrix rows_of(const std::vector<std::vector<double>>& rows) {
  Matrix matrix(rows.size(), rows.front().size());
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (Index j = 0; j < matrix.cols(); ++j) matrix(i, j) = rows[i][j];
  }
  return matrix;
}

Sparse sparse(const Matrix& matrix) { return matrix.sparseView(); }

Matrix random_rows(Index rows, Index columns, int entries, Random& random) {
  std::uniform_real_distribution<double> size(0.5, 1.5);
  Matrix matrix = Matrix::Zero(rows, columns);
  for (Index i = 0; i < rows; ++i) {
    for (const int j : random_nodes(static_cast<int>(columns), entries, random)) {
      matrix(i, j) = (random() % 3 == 0 ? -1 : 1) * size(random);
    }
  }
  return matrix;
}

Matrix component_rows(const Graph& graph) {
  std::vector<int> labels(graph.nodes);
  std::iota(labels.begin(), labels.end(), 0);
  for (const auto& [i, j] : graph.edges) std::ranges::replace(labels, +labels[i], +labels[j]);
  Matrix rows(0, graph.nodes);
  for (int label = 0; label < graph.nodes; ++label) {
    Matrix row(1, graph.nodes);
    for (int i = 0; i < graph.nodes; ++i) row(0, i) = labels[i] == label ? 1 : 0;
    if (row.sum() > 0) rows = stacked(rows, row);
  }
  return rows;
}

Sparse second_order_walk(int nodes, double scale) {
  std::vector<Eigen::Triplet<double>> entries;
  const std::array weights{1, -2, 1};
  for (int k = 0; k + 2 < nodes; ++k) {
    for (int i = 0; i < 9; ++i)
      entries.emplace_back(k + i / 3, k + i % 3, weights[i / 3] * weights[i % 3]);
  }
  Sparse matrix(nodes, nodes);
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix * scale;
}

void check_field(const Field& field, const Oracle& oracle, Random& random, double limit) {
  const Index size = field.size();
  const Index channels = field.channels();
  check_close(field.means(), oracle.mean, "means", limit);
  check_covariances(field, oracle, random, limit);

  // Unit vectors as noise give the columns of a square root of Σ.
  Matrix noise = Matrix::Zero(size, size * channels);
  for (Index k = 0; k < size; ++k) noise(k, k * channels + channels - 1) = 1;
  const Matrix draws = field.sample_from(noise);
  Matrix root(size, size);
  for (Index k = 0; k < size; ++k) {
    root.col(k) = draws.col(k * channels + channels - 1) - oracle.mean.col(channels - 1);
  }
  check_close(root * Matrix(root.transpose()), oracle.covariance, "samples", limit);

  const Spectrum spectrum(oracle.covariance);
  BOOST_TEST(field.rank() == spectrum.rank);
  check_close(field.log_determinant(), -spectrum.log_determinant, "log-determinant", limit);
  const Matrix point = field.sample(1, random());
  check_close(field.log_density(point), oracle.log_density(point), "log density", limit);
  check_close(field.entropy(), channels * spectrum.rank / 2.0 - oracle.log_density(oracle.mean),
              "entropy", limit);
  if (channels > 1) return;
  const std::vector<int> nodes =
      random_nodes(static_cast<int>(size), static_cast<int>(size / 2), random);
  const DenseGaussian joint = field.joint(nodes);
  const Oracle part = oracle.of(picks(nodes, size));
  check_close(joint.mean(), part.mean, "joint mean", limit);
  check_close(joint.covariance(), part.covariance, "joint covariance", limit);
}

void check_close(const Matrix& actual, const Matrix& expected, const std::string& what,
                 double limit) {
  BOOST_TEST_INFO(what);
  BOOST_TEST(difference(actual, expected) <= limit);
}

void check_close(double actual, double expected, const std::string& what, double limit) {
  BOOST_TEST_INFO(what << ": " << actual << " for " << expected);
  BOOST_TEST(std::abs(actual - expected) <= limit * std::max(1.0, std::abs(expected)));
}

void check_invalid(const std::function<void()>& call, const std::string& words) {
  BOOST_TEST(mentions(refusal(call), words));
}

std::vector<Index> check_refused(const std::function<void()>& call,
                                 NotPositiveDefinite::Cause cause) {
  try {
    call();
  } catch (const NotPositiveDefinite& error) {
    BOOST_TEST_INFO(error.what());
    BOOST_TEST((error.cause() == cause && !error.places().empty()));
    std::vector<Index> nodes = error.places();
    std::ranges::sort(nodes);
    return nodes;
  }
  BOOST_ERROR("a matrix that is not positive definite gave numbers");
  return {};
}

Progress counting(Phase phase, int& count) {
  return [phase, &count, previous = std::optional<Phase>()](Phase current, double) mutable {
    count += current == phase && previous != phase ? 1 : 0;
    previous = current;
    return true;
  };
}

}  // namespace gmrf::testing
