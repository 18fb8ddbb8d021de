// Errors for matrices that are not positive definite. Which pivot fails depends on the ordering, so
// they name the nodes of a direction without curvature instead.
#include <algorithm>
#include <cmath>

#include "solver/numeric/factor.hpp"
#include "sparse/algebra.hpp"
#include "sparse/digits.hpp"
#include "support/messages.hpp"

namespace gmrf {
namespace {

/// Nodes that move at least this fraction as far as the one that moves most are named.
constexpr double named_share = 0.1;
/// A sum below this fraction of its terms' sizes is taken to be rounding. Short entries allow more.
constexpr double least_rounding = 1e-12;

/// Whether vᵀΛv < 0, or Λv ≠ 0 although vᵀΛv = 0: neither happens if Λ is only singular.
bool shows_indefinite(const SparseMatrix& matrix, const Buffer<double>& direction,
                      const Buffer<double>& pivots) {
  const double rounding = std::max(least_rounding, StoredDigits(matrix).relative_error());
  double curvature = 0;
  double size = 0;
  Buffer<double> gradient(direction.size(), 0.0);
  for_each_entry(matrix, [&](Node i, Node j, double value) {
    const double term = direction[i] * value * direction[j];
    curvature += term;
    size += std::abs(term);
    gradient[j] += value * direction[i];
  });
  if (!(curvature >= -rounding * size)) return true;
  for (Node j = 0; j < matrix.columns(); ++j) {
    // Cauchy–Schwarz: (e_jᵀΛv)² ≤ Λ_jj · vᵀΛv.
    if (pivots[j] == 0 &&
        std::abs(gradient[j]) > std::sqrt(matrix.at(j, j)) * std::sqrt(rounding * size)) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::vector<Index> moving_nodes(const Buffer<double>& direction) {
  double farthest = 0;
  for (const double step : direction) farthest = std::max(farthest, std::abs(step));
  // Rounded, so that nodes that move alike stay in their own order.
  const auto share = [&](Index node) {
    return std::round(1000 * std::abs(direction[node]) / farthest);
  };
  std::vector<Index> nodes;
  for (Index node = 0; node < std::ssize(direction); ++node) {
    if (share(node) >= 1000 * named_share) nodes.push_back(node);
  }
  std::ranges::stable_sort(nodes, std::greater(), share);
  return nodes;
}

NotPositiveDefinite error_along(NotPositiveDefinite::Cause cause, const Buffer<double>& direction) {
  std::vector<Index> nodes = moving_nodes(direction);
  const std::string named = list_of_places("node", nodes.size());
  if (cause == NotPositiveDefinite::Cause::indefinite) {
    return NotPositiveDefinite(cause,
                               "the precision is not positive definite: it has negative curvature "
                               "along " +
                                   named + ", whose entries off the diagonal are too large",
                               std::move(nodes));
  }
  const std::string freedom = nodes.size() == 1 ? " can move freely" : " can move together freely";
  return NotPositiveDefinite(
      cause,
      "the precision is singular, or too ill-conditioned for double precision: " + named + freedom,
      std::move(nodes));
}

NotPositiveDefinite explain_failure(const Factor& factor, const SparseMatrix& matrix,
                                    Tasks& tasks) {
  using Cause = NotPositiveDefinite::Cause;
  const Node size = matrix.rows();
  for (Node j = 0; j < size; ++j) {
    if (matrix.at(j, j) >= 0) continue;
    return NotPositiveDefinite(Cause::indefinite,
                               "the precision is not positive definite: node {} has a negative "
                               "diagonal entry, " +
                                   number_text(matrix.at(j, j)),
                               {j});
  }
  // Move a dropped node by 1, and let those that were not dropped follow: v_a = −Λ_aa⁻¹Λ_aj.
  const Buffer<double> pivots = factor.pivots(tasks);
  const auto dropped = static_cast<Node>(std::ranges::find(pivots, 0.0) - pivots.begin());
  Buffer<double> direction(size, 0.0);
  for_column(matrix, dropped, [&](Node i, double value) { direction[i] = -value; });
  factor.solve(direction, tasks);
  std::ranges::replace_if(direction, [](double step) { return !std::isfinite(step); }, 0.0);
  direction[dropped] = 1;

  return error_along(
      shows_indefinite(matrix, direction, pivots) ? Cause::indefinite : Cause::singular, direction);
}

}  // namespace gmrf
