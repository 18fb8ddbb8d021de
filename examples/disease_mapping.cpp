// Counts the cases of a rare disease in 600 districts of a made-up country, and maps its risk.
#include <gmrf/spatial.hpp>
#include <iostream>

#include "survey.hpp"

namespace {

constexpr int districts = 600;

/// For each pixel, the nearest of some random centres.
std::vector<gmrf::Index> draw_districts(std::mt19937_64& random) {
  const Eigen::MatrixXd centres = survey::scattered_points(districts, random);
  const Eigen::MatrixXd pixels = survey::pixel_points();
  std::vector<gmrf::Index> owners(pixels.rows());
  for (gmrf::Index p = 0; p < pixels.rows(); ++p) {
    (centres.rowwise() - pixels.row(p)).rowwise().squaredNorm().minCoeff(&owners[p]);
  }
  return owners;
}

gmrf::Graph shared_borders(const std::vector<gmrf::Index>& owners) {
  std::vector<std::vector<gmrf::Index>> neighbours(districts);
  const auto link = [&](gmrf::Index first, gmrf::Index second) {
    neighbours[first].push_back(second);
    neighbours[second].push_back(first);
  };
  for (std::size_t p = 0; p < owners.size(); ++p) {
    if (p % survey::pixels > 0) link(owners[p], owners[p - 1]);
    if (p >= survey::pixels) link(owners[p], owners[p - survey::pixels]);
  }
  return gmrf::Graph(neighbours);
}

}  // namespace

int main(int count, char** words) {
  if (count != 2) {
    std::cerr << "usage: disease_mapping MAP.png\n";
    return 2;
  }
  std::mt19937_64 random(1);
  const std::vector<gmrf::Index> owners = draw_districts(random);
  const gmrf::Graph graph = shared_borders(owners);

  // The true log risk is a smooth effect of sd 0.4, plus 0.15 for each unit of deprivation.
  const Eigen::VectorXd deprivation = survey::noise(districts, 1, random);
  const gmrf::Field smooth = gmrf::Field(gmrf::scaled_icar(graph)->precision({0.4})).sum_to_zero();
  const Eigen::VectorXd log_risk = smooth.sample(1, 1) + 0.15 * deprivation;
  const Eigen::VectorXd risk = log_risk.array().exp();
  const Eigen::VectorXd expected = 5 * survey::noise(districts, 0.6, random).array().exp();
  Eigen::VectorXd cases = expected.cwiseProduct(risk);
  for (double& number : cases) number = std::poisson_distribution<int>(number)(random);

  const gmrf::ArealResult result = gmrf::areal(graph,
                                               {.values = cases,
                                                .sizes = expected,
                                                .covariates = deprivation,
                                                .covariate_names = {"deprivation"}},
                                               {.family = gmrf::Family::poisson});

  for (const auto& estimates : {result.fit.coefficients(), result.parameters}) {
    for (const gmrf::Estimate& estimate : estimates) {
      std::cout << estimate.name << " = " << estimate.estimate << " ± " << estimate.sd << '\n';
    }
  }
  const Eigen::VectorXd raw = cases.cwiseQuotient(expected);
  const auto error = [&](const double* estimates) {
    return (Eigen::Map<const Eigen::VectorXd>(estimates, districts) - risk).norm() /
           std::sqrt(districts);
  };
  int covered = 0;
  for (int k = 0; k < districts; ++k)
    covered += result.lower[k] <= log_risk[k] && log_risk[k] <= result.upper[k] ? 1 : 0;
  std::cout << "the risk's RMS error is " << error(result.risk.data()) << ", against "
            << error(raw.data()) << " for cases / expected\nthe 95% intervals cover " << covered
            << " of " << districts << " districts\n";

  const auto map = [&](const double* values, double high, const std::string& caption) {
    std::vector<double> painted(owners.size());
    for (std::size_t p = 0; p < owners.size(); ++p) painted[p] = std::min(values[owners[p]], high);
    return survey::panel(painted, 0, high, caption);
  };
  survey::save({map(raw.data(), 3, ""), map(result.risk.data(), 3, ""), map(risk.data(), 3, ""),
                map(result.p_exceed.data(), 1, "")},
               4, words[1]);
  std::cout << "wrote " << words[1] << '\n';
}
