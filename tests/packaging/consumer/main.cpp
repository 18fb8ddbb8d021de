// The main job, as a user's program: a random walk with both ends fixed is a Brownian bridge.
#include <gmrf/gmrf.hpp>
#include <iostream>

int main() {
  constexpr int steps = 1000;
  Eigen::SparseMatrix<double> precision(steps + 1, steps + 1);
  for (int i = 0; i <= steps; ++i) {
    precision.insert(i, i) = i == 0 || i == steps ? 1 : 2;
    if (i < steps) precision.insert(i + 1, i) = -1;
  }
  const gmrf::Field walk(gmrf::lower(precision));
  const gmrf::Field bridge = walk.condition({0, steps}, {0.0, 1.0});
  const Eigen::ArrayXd time = Eigen::ArrayXd::LinSpaced(steps + 1, 0, 1);
  const bool is_right = bridge.mean().array().isApprox(time, 1e-9) &&
                        bridge.variances().array().isApprox(steps * time * (1 - time), 1e-9) &&
                        bridge.joint({1, 2}).precision().allFinite();
  // The library's exceptions must be caught by type on this side of its boundary.
  try {
    std::cout << walk.variances()[0] << '\n';
  } catch (const gmrf::NotPositiveDefinite&) {
    return is_right ? 0 : 1;
  }
  return 2;
}
