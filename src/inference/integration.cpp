// The trapezoidal rule, on a lattice that grows from the mode for as long as the density matters.
// Unlike a fixed design, that follows skewed and curved posteriors.
#include "inference/integration.hpp"

#include <set>

namespace gmrf {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr Index most_dimensions = 4;
constexpr std::size_t most_points = 20000;
/// The spacing in standard deviations. On a Gaussian, the rule's error is 2 exp(−2π²/step²) ≈ 10⁻⁵.
constexpr double lattice_step = 1.25;
/// No step is longer on the scales of search, over which a flat posterior may still turn.
constexpr double longest_step = 1;
/// The lattice grows from the points whose log density is within this of the highest, plus a half
/// for each dimension. With the ring of points beyond them, that leaves out about 10⁻⁴ of the mass.
constexpr double log_density_drop = 6;
/// Weights need the log density to a few digits only.
constexpr double mode_tolerance = 1e-4;

/// The lattice's basis vectors.
MatrixXd lattice_basis(const MatrixXd& covariance) {
  const Eigen::LLT<MatrixXd> root(covariance);
  const bool is_usable = covariance.allFinite() && root.info() == Eigen::Success;
  MatrixXd basis = root.matrixL();
  if (!is_usable) {
    const auto deviation = [](double variance) {
      return variance > 0 ? std::sqrt(variance) : longest_step;
    };
    basis = covariance.diagonal().unaryExpr(deviation).asDiagonal();
  }
  for (Index j = 0; j < basis.cols(); ++j) {
    basis.col(j) *= std::min(lattice_step, longest_step / basis.col(j).lpNorm<Eigen::Infinity>());
  }
  return basis;
}

}  // namespace

Setting setting_at(Objective& objective, const VectorXd& point) {
  objective.value(point);
  Laplace& laplace = objective.laplace();
  return {1, objective.theta(point), laplace.coefficient_means(), laplace.coefficient_variances(),
          laplace.rows()};
}

void check_integrable(const std::vector<Parameter>& parameters) {
  Index count = 0;
  for (const Parameter& parameter : parameters) {
    if (parameter.fixed) continue;
    ++count;
    if (parameter.prior || std::isfinite(parameter.upper - parameter.lower)) continue;
    throw InvalidInput("to be integrated over, the parameter " + parameter.name +
                       " needs a prior or finite limits");
  }
  if (count > most_dimensions) {
    throw InvalidInput("at most four parameters can be integrated over, but " +
                       std::to_string(count) + " are free");
  }
}

std::vector<Setting> integrate(Objective& objective, const Optimum& mode,
                               const MatrixXd& covariance) {
  using Cell = std::array<int, most_dimensions>;
  const Index size = objective.size();
  const MatrixXd basis = lattice_basis(covariance);
  objective.laplace().set_mode_tolerance(mode_tolerance);
  std::vector<Setting> settings;
  std::set<Cell> seen{Cell{}};
  double highest = mode.value;
  // Depth first, so that the last mode of the fields is usually a neighbour's.
  for (std::vector<Cell> waiting{Cell{}}; !waiting.empty();) {
    const Cell cell = waiting.back();
    waiting.pop_back();
    VectorXd point = mode.point;
    for (Index k = 0; k < size; ++k) point += cell[k] * basis.col(k);
    if ((point.array() < objective.lower().array() || point.array() > objective.upper().array())
            .any())
      continue;
    const double value = objective.try_value(point);
    if (!std::isfinite(value)) continue;
    settings.push_back(setting_at(objective, point));
    settings.back().weight = value;
    if (settings.size() > most_points)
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
  for (Setting& setting : settings) total += setting.weight = std::exp(setting.weight - highest);
  for (Setting& setting : settings) setting.weight /= total;
  return settings;
}

}  // namespace gmrf
