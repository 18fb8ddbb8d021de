// Ceres's Covariance on the Jacobians that bench_poses saves: bench_ceres JACOBIANS.
#include <ceres/cost_function.h>
#include <ceres/covariance.h>
#include <ceres/problem.h>

#include <cmath>
#include <fstream>

#include "worker.hpp"

namespace {

/// An edge at the optimum, where only its Jacobian matters.
class Edge : public ceres::CostFunction {
 public:
  Edge(int dimension, std::istream& file) : jacobian_(2 * dimension * dimension) {
    set_num_residuals(dimension);
    *mutable_parameter_block_sizes() = {dimension, dimension};
    for (double& entry : jacobian_) file >> entry;
  }

  bool Evaluate(const double* const* /*poses*/, double* residuals,
                double** jacobians) const override {
    const int size = num_residuals();
    std::fill_n(residuals, size, 0.0);
    for (int end = 0; jacobians != nullptr && end < 2; ++end) {
      for (int row = 0; jacobians[end] != nullptr && row < size; ++row) {
        std::copy_n(&jacobian_[(2 * row + end) * size], size, jacobians[end] + row * size);
      }
    }
    return true;
  }

 private:
  std::vector<double> jacobian_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::ifstream file(argv[1]);
  int count = 0;
  int dimension = 0;
  file >> count >> dimension;
  std::vector<std::vector<double>> poses(count, std::vector<double>(dimension));
  ceres::Problem problem;
  for (int from = 0, to = 0; file >> from >> to;) {
    problem.AddResidualBlock(new Edge(dimension, file), nullptr, poses[from].data(),
                             poses[to].data());
  }
  problem.SetParameterBlockConstant(poses[0].data());
  std::vector<std::pair<const double*, const double*>> wanted;
  for (int p = 1; p < count; ++p) wanted.emplace_back(poses[p].data(), poses[p].data());

  gmrf::bench::Stopwatch stopwatch;
  ceres::Covariance::Options options;
  options.num_threads = gmrf::bench::core_count();
  ceres::Covariance covariance(options);
  if (!covariance.Compute(wanted, &problem)) return 1;
  gmrf::bench::print("covariances", stopwatch.lap());
  double sum = 0;
  std::vector<double> block(dimension * dimension);
  for (const auto& [first, second] : wanted) {
    covariance.GetCovarianceBlock(first, second, block.data());
    for (const double entry : block) sum += std::abs(entry);
  }
  gmrf::bench::print("check_sum", sum);
}
