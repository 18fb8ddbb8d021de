// Builds a space-time model from its parts, fits eight surveys, and forecasts the next two.
#include <gmrf/spatial.hpp>
#include <iostream>

#include "survey.hpp"

int main(int count, char** words) {
  if (count != 2) {
    std::cerr << "usage: space_time MAP.png\n";
    return 2;
  }
  constexpr int measurements = 1600;
  std::mt19937_64 random(1);
  const Eigen::MatrixXd points = survey::scattered_points(measurements, random);
  const Eigen::VectorXd years = Eigen::VectorXd::LinSpaced(8, 0, 7).replicate(measurements / 8, 1);

  // A first-order autoregression over ten years, times a Matérn field on a mesh.
  const gmrf::Grid time = gmrf::Grid::regular({10});
  const gmrf::Mesh mesh = gmrf::Mesh::around(gmrf::Domain::plane, points, {.nodes = 1200});
  const gmrf::ModelPointer model =
      gmrf::kronecker(gmrf::autoregressive(time.size()), gmrf::matern(mesh));
  const auto projection = [&](const Eigen::MatrixXd& where, const Eigen::VectorXd& when) {
    return gmrf::space_time_projection(time.projection(when), mesh.projection(where));
  };

  // The truth has the correlation 0.8 from year to year, the sd 1 and the range 40.
  const Eigen::VectorXd truth = gmrf::Field(model->precision({0.8, 1, 40})).sample(1, 1);
  const Eigen::VectorXd values =
      gmrf::to_eigen(projection(points, years)) * truth + survey::noise(measurements, 0.3, random);

  gmrf::Regression regression = gmrf::Regression::gaussian(values);
  regression.add("field", model, projection(points, years));
  const gmrf::Fit fit(regression);
  for (const gmrf::Estimate& parameter : fit.parameters()) {
    std::cout << parameter.name << " = " << parameter.estimate << " ± " << parameter.sd << '\n';
  }

  const Eigen::MatrixXd pixels = survey::pixel_points();
  std::vector<gmrf::io::Picture> panels(6);
  for (int k = 0; k < 3; ++k) {
    const int year = 5 + 2 * k;
    const gmrf::Marginals map =
        fit.predict({projection(pixels, Eigen::VectorXd::Constant(pixels.rows(), year))});
    std::vector<double> sds = map.variances();
    for (double& sd : sds) sd = std::sqrt(sd);
    panels[k] = survey::panel(map.means(), -3, 3, "mean at time " + std::to_string(year));
    panels[3 + k] = survey::panel(sds, 0, 1, "sd at time " + std::to_string(year));
  }
  survey::save(panels, 3, words[1]);
  std::cout << "wrote " << words[1] << '\n';
}
