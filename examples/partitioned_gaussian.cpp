// The conditional and the marginal of a partitioned Gaussian, from its precision Λ and from its
// covariance Σ = Λ⁻¹. The two forms agree, but only the first stays sparse.
#include <gmrf/gmrf.hpp>
#include <iomanip>
#include <iostream>
#include <vector>

namespace {

/// Prints two matrices side by side, and returns their largest difference.
double compare(const char* title, const Eigen::MatrixXd& left, const Eigen::MatrixXd& right) {
  for (Eigen::Index i = 0; i < left.rows(); ++i) {
    std::cout << std::left << std::setw(26) << (i == 0 ? title : "") << std::right;
    for (const double value : left.row(i)) std::cout << std::setw(9) << value;
    std::cout << "      ";
    for (const double value : right.row(i)) std::cout << std::setw(9) << value;
    std::cout << '\n';
  }
  return (left - right).cwiseAbs().maxCoeff();
}

}  // namespace

int main() {
  // Four nodes on a ring, split into a = {0, 1} and b = {2, 3}.
  const Eigen::MatrixXd precision{{3, -1, 0, -1}, {-1, 3, -1, 0}, {0, -1, 3, -1}, {-1, 0, -1, 3}};
  const gmrf::Field field(precision.sparseView(), {1.0, 2.0, 3.0, 4.0});
  const gmrf::DenseGaussian dense = field.joint({0, 1, 2, 3});
  const std::vector<int> a{0, 1};
  const std::vector<int> b{2, 3};
  const std::vector<double> values{5, 0};

  std::cout << std::fixed << std::setprecision(4) << std::setw(44) << "precision form"
            << std::setw(24) << "covariance form" << '\n';
  double difference = 0;

  // Precision Λ_aa and mean μ_a − Λ_aa⁻¹ Λ_ab (x_b − μ_b), against
  // covariance Σ_aa − Σ_ab Σ_bb⁻¹ Σ_ba and mean μ_a + Σ_ab Σ_bb⁻¹ (x_b − μ_b).
  const gmrf::Field given = field.condition(b, values);
  const gmrf::DenseGaussian dense_given = dense.condition(b, values).marginal(a);
  difference +=
      compare("a given b: mean", given.mean().head(2).transpose(), dense_given.mean().transpose());
  difference +=
      compare("a given b: precision", given.precision().toDense(), dense_given.precision());

  // Precision Λ_aa − Λ_ab Λ_bb⁻¹ Λ_ba, against covariance Σ_aa. So Λ_aa is not Σ_aa⁻¹.
  const gmrf::Field alone = field.marginal(a);
  const gmrf::DenseGaussian dense_alone = dense.marginal(a);
  difference += compare("a alone: mean", alone.mean().transpose(), dense_alone.mean().transpose());
  difference += compare("a alone: precision", alone.precision().toDense(), dense_alone.precision());
  return difference < 1e-12 ? 0 : 1;
}
