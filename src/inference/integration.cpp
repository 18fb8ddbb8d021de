// The trapezoidal rule, on a lattice that grows from the mode for as long as the density matters.
// Unlike a fixed set of points, that follows skewed and curved posteriors.
#include "inference/integration.hpp"

#include <set>

#include "gmrf/inference/fit.hpp"
#include "sparse/dense_algebra.hpp"

namespace gmrf {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr std::size_t most_points = 20000;
/// The spacing in standard deviations. On a Gaussian, the rule's error is 2 exp(−2π²/step²) ≈ 10⁻⁵.
constexpr double lattice_step = 1.25;
/// No coordinate steps further, since a density that is flat at its mode may still bend within
/// this.
constexpr double longest_lattice_step = 1;
/// The lattice grows from the points whose log density is within this of the highest, plus a half
/// for each dimension. With the ring of points beyond them, that leaves out about 10⁻⁴ of the mass.
constexpr double log_density_drop = 6;

/// The columns of the covariance's Cholesky factor or, if it has none, the axes.
MatrixXd lattice_basis(const MatrixXd& covariance) {
  MatrixXd basis = covariance;
  const bool has_root = covariance.allFinite() && dense_cholesky(basis) == basis.cols();
  for (Index j = 0; j < basis.cols(); ++j) {
    basis.col(j).head(has_root ? j : basis.rows()).setZero();
    if (!has_root)
      basis(j, j) = covariance(j, j) > 0 ? std::sqrt(covariance(j, j)) : longest_lattice_step;
    basis.col(j) *=
        std::min(lattice_step, longest_lattice_step / basis.col(j).lpNorm<Eigen::Infinity>());
  }
  return basis;
}

}  // namespace

std::vector<double> integrate(Objective& objective, const Optimum& mode, const MatrixXd& covariance,
                              FunctionRef<void(const VectorXd&)> visit) {
  using Cell = std::array<int, most_integrated_dimensions>;
  const Index size = objective.size();
  const SearchBox& box = objective.box();
  const MatrixXd basis = lattice_basis(covariance);
  std::vector<double> weights;
  std::set<Cell> seen{Cell{}};
  double highest = mode.value;
  // Depth first, so that each evaluation usually starts from a neighbour's result.
  for (std::vector<Cell> waiting{Cell{}}; !waiting.empty();) {
    const Cell cell = waiting.back();
    waiting.pop_back();
    VectorXd point = mode.point;
    for (Index k = 0; k < size; ++k) point += cell[k] * basis.col(k);
    if ((point.array() < box.lower.array() || point.array() > box.upper.array()).any()) continue;
    const double value = objective.try_value(point);
    if (!std::isfinite(value)) continue;
    visit(point);
    weights.push_back(value);
    if (weights.size() > most_points)
      throw NotConverged("the posterior of the parameters is too wide to integrate over");
    highest = std::max(highest, value);
    if (value < highest - log_density_drop - size / 2.0) continue;
    for (Index move = 0; move < 2 * size; ++move) {
      Cell next = cell;
      next[move / 2] += move % 2 == 0 ? 1 : -1;
      if (seen.insert(next).second) waiting.push_back(next);
    }
  }
  double total = 0;
  for (double& weight : weights) total += weight = std::exp(weight - highest);
  for (double& weight : weights) weight /= total;
  return weights;
}

}  // namespace gmrf
