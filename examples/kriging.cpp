// Measures a known field at 1,500 points around a lake, and maps it with no model specified.
#include <gmrf/spatial.hpp>
#include <iostream>

#include "survey.hpp"

int main(int count, char** words) {
  if (count != 2) {
    std::cerr << "usage: kriging MAP.png\n";
    return 2;
  }
  // The truth has the sd 2 and the range 25, and reaches 3 times as far along 30° as across.
  const gmrf::Grid grid = gmrf::Grid::regular({201, 201}, 0.5).extended(50);
  const gmrf::ModelPointer model = gmrf::matern(grid, gmrf::Anisotropy::elliptic);
  const Eigen::VectorXd truth = gmrf::Field(model->precision({2, 25, 3, 0.5236})).sample(1, 1);
  const auto truth_at = [&](const Eigen::MatrixXd& points) -> Eigen::VectorXd {
    return gmrf::to_eigen(grid.projection(points)) * truth;
  };

  std::mt19937_64 random(1);
  const Eigen::MatrixXd points = survey::scattered_points(1500, random);
  Eigen::VectorXd values = truth_at(points) + survey::noise(1500, 0.3, random);
  for (gmrf::Index i = 0; i < values.size(); ++i) {
    if ((points.row(i) - Eigen::RowVector2d(65, 40)).norm() < 16) values[i] = NAN;  // The lake.
  }

  const gmrf::Kriging kriging({points}, values);
  const Eigen::MatrixXd pixels = survey::pixel_points();
  const gmrf::Prediction map = kriging.predict({pixels});

  for (const gmrf::Estimate& parameter : kriging.summary().parameters) {
    std::cout << parameter.name << " = " << parameter.estimate << " ± " << parameter.sd << '\n';
  }
  const Eigen::VectorXd expected = truth_at(pixels);
  double covered = 0;
  for (gmrf::Index i = 0; i < expected.size(); ++i)
    covered += std::abs(map.mean[i] - expected[i]) <= 1.96 * map.sd[i] ? 1 : 0;
  survey::save({survey::panel(map.mean, -6, 6, "mean"), survey::panel(map.sd, 0, 2, "sd")}, 2,
               words[1]);
  std::cout << "the 95% intervals cover " << std::round(100 * covered / expected.size())
            << "% of the truth\nwrote " << words[1] << '\n';
}
