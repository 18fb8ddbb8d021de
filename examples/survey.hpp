// What the two spatial examples share: places in a square of 100 by 100, and pictures of it.
#pragma once

#include <Eigen/Core>
#include <random>
#include <string>
#include <vector>

#include "io/pictures/png.hpp"
#include "io/plots/heat_map.hpp"

namespace survey {

constexpr double side = 100;
constexpr int pixels = 400;

inline Eigen::MatrixXd scattered_points(int count, std::mt19937_64& random) {
  std::uniform_real_distribution<double> coordinate(0, side);
  return Eigen::MatrixXd::NullaryExpr(count, 2, [&] { return coordinate(random); });
}

inline Eigen::VectorXd noise(int count, double sd, std::mt19937_64& random) {
  std::normal_distribution<double> normal(0, sd);
  return Eigen::VectorXd::NullaryExpr(count, [&] { return normal(random); });
}

/// The centres of a picture's pixels, from its top left.
inline Eigen::MatrixXd pixel_points() {
  const Eigen::VectorXd centres = Eigen::VectorXd::LinSpaced(pixels, 0, side);
  Eigen::MatrixXd points(pixels * pixels, 2);
  points << centres.replicate(pixels, 1),
      centres.reverse().transpose().replicate(pixels, 1).reshaped();
  return points;
}

inline gmrf::io::Picture panel(const std::vector<double>& values, double low, double high,
                               const std::string& caption) {
  return gmrf::io::heat_map({pixels, pixels, 1, {values.begin(), values.end()}}, low, high,
                            caption);
}

inline void save(const std::vector<gmrf::io::Picture>& panels, int columns,
                 const std::string& path) {
  gmrf::io::Outputs outputs;
  write_png(outputs.add(path), tile(panels, columns));
  outputs.commit();
}

}  // namespace survey
