#pragma once

#include <Eigen/Core>
#include <vector>

namespace gmrf::testing {

[[nodiscard]] inline Eigen::Map<const Eigen::VectorXd> as_vector(
    const std::vector<double>& values) {
  return {values.data(), std::ssize(values)};
}

[[nodiscard]] inline double root_mean_square(const Eigen::VectorXd& errors) {
  return errors.norm() / std::sqrt(errors.size());
}

/// The share of the errors that lie within their 95% intervals.
[[nodiscard]] inline double coverage(const Eigen::VectorXd& errors, const Eigen::VectorXd& sds) {
  return (errors.array().abs() <= 1.959964 * sds.array()).cast<double>().mean();
}

}  // namespace gmrf::testing
