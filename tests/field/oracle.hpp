// Dense Gaussians by Eigen's dense solvers, against which fields are checked.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/random_fields.hpp"
#include "gmrf/field/field.hpp"

namespace gmrf::testing {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

constexpr double tolerance = 1e-10;

/// A Gaussian in covariance form, with a column of means for each channel.
struct Oracle {
  Matrix mean;
  Matrix covariance;

  /// Given data = rows · x + noise, for noise of this covariance, which may be zero.
  [[nodiscard]] Oracle given(const Matrix& rows, const Matrix& data, const Matrix& noise) const;
  [[nodiscard]] Oracle given(const Matrix& rows, const Matrix& data) const;
  /// Of rows · x.
  [[nodiscard]] Oracle of(const Matrix& rows) const;

  /// On the subspace where it has variance, summed over the channels.
  [[nodiscard]] double log_density(const Matrix& point) const;
};

/// The density ∝ exp(−½ xᵀΛx + hᵀx) on rows · x = values, without any directions that it leaves
/// free.
[[nodiscard]] Oracle restricted(const Matrix& precision, const Matrix& linear, const Matrix& rows,
                                const Matrix& values);

/// The rank of a symmetric matrix, the log of the product of its nonzero eigenvalues, and the
/// pseudo-inverse.
struct Spectrum {
  explicit Spectrum(const Matrix& matrix);

  Index rank = 0;
  double log_determinant = 0;
  Matrix inverse;
  Matrix kernel;
};

/// Row k picks nodes[k].
[[nodiscard]] Matrix picks(const std::vector<int>& nodes, Index size);
[[nodiscard]] Matrix stacked(const Matrix& top, const Matrix& bottom);
[[nodiscard]] Matrix rows_of(const std::vector<std::vector<double>>& rows);
[[nodiscard]] Sparse sparse(const Matrix& matrix);
/// With `entries` random entries in each row.
[[nodiscard]] Matrix random_rows(Index rows, Index columns, int entries, Random& random);
/// A row of ones for each connected component.
[[nodiscard]] Matrix component_rows(const Graph& graph);
/// `scale` times the precision whose second differences are standard normal.
[[nodiscard]] Sparse second_order_walk(int nodes, double scale);
[[nodiscard]] inline Matrix zeros(Index rows) { return Matrix::Zero(rows, 1); }

/// Puts every question to a proper field.
void check_field(const Field& field, const Oracle& oracle, Random& random,
                 double limit = tolerance);

void check_close(const Matrix& actual, const Matrix& expected, const std::string& what,
                 double limit = tolerance);
void check_close(double actual, double expected, const std::string& what, double limit = tolerance);

/// Checks that `call` throws InvalidInput with `words` in its message.
void check_invalid(const std::function<void()>& call, const std::string& words);

/// Checks that `call` throws NotPositiveDefinite for this cause. @return its nodes, ascending.
std::vector<Index> check_refused(
    const std::function<void()>& call,
    NotPositiveDefinite::Cause cause = NotPositiveDefinite::Cause::singular);

/// A progress callback that counts how often `phase` begins.
[[nodiscard]] Progress counting(Phase phase, int& count);

}  // namespace gmrf::testing
