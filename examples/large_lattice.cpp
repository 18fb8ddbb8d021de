// A million nodes under an intrinsic prior, a thousand noisy measurements, and every posterior sd.
#include <chrono>
#include <cmath>
#include <gmrf/gmrf.hpp>
#include <iostream>
#include <random>
#include <vector>

namespace {

constexpr int side = 1000;
constexpr int size = side * side;

/// The lower triangle of the lattice's Laplacian. It is singular: the level is left to the data.
Eigen::SparseMatrix<double> laplacian() {
  const auto neighbours = [](int place) { return place == 0 || place == side - 1 ? 1 : 2; };
  Eigen::SparseMatrix<double> matrix(size, size);
  matrix.reserve(Eigen::VectorXi::Constant(size, 3));
  for (int node = 0; node < size; ++node) {
    matrix.insert(node, node) = neighbours(node % side) + neighbours(node / side);
    if (node % side < side - 1) matrix.insert(node + 1, node) = -1;
    if (node / side < side - 1) matrix.insert(node + side, node) = -1;
  }
  return matrix;
}

}  // namespace

int main() {
  constexpr double noise_sd = 0.1;
  std::mt19937 random(1);
  std::normal_distribution<double> noise(0, noise_sd);
  std::vector<int> nodes(1000);
  std::vector<double> data;
  for (int& node : nodes) {
    node = static_cast<int>(random() % size);
    data.push_back(5 * std::sin(node % side / 200.0) + noise(random));
  }
  const gmrf::Field prior(gmrf::lower(laplacian()));

  const auto start = std::chrono::steady_clock::now();
  const gmrf::Field posterior = prior.observe(nodes, data, gmrf::Noise::sd(noise_sd));
  const Eigen::VectorXd mean = posterior.mean();
  const Eigen::VectorXd sd = posterior.variances().cwiseSqrt();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  std::cout << size << " means and sds in " << time.count() << " s, from a factor of "
            << posterior.analysis().factor_nonzeros() << " entries\n"
            << "at a measurement of " << data[0] << ": " << mean[nodes[0]] << " ± " << sd[nodes[0]]
            << "\nin the corner: " << mean[0] << " ± " << sd[0] << '\n';
}
