// A request as Eigen and gmrf take it, without a copy.
#pragma once

#include <Eigen/SparseCore>

#include "gmrf/support/options.hpp"
#include "worker.hpp"

namespace gmrf::bench {

inline Eigen::Map<const Eigen::SparseMatrix<double>> as_eigen(const Columns& matrix) {
  return {matrix.size(),        matrix.size(),      matrix.starts.back(),
          matrix.starts.data(), matrix.rows.data(), matrix.values.data()};
}

inline Eigen::Map<const Eigen::VectorXd> as_eigen(const std::vector<double>& vector) {
  return {vector.data(), std::ssize(vector)};
}

inline Options options_of(const Request& request) {
  const std::map<std::string, Ordering> orderings{{"", Ordering::automatic},
                                                  {"dissection", Ordering::dissection},
                                                  {"amd", Ordering::amd},
                                                  {"metis", Ordering::metis}};
  return {.threads = request.threads, .ordering = orderings.at(request.ordering)};
}

inline void check_variances(const Eigen::VectorXd& variances) {
  print("check_variance", variances[variances.size() / 2]);
  print("check_trace", variances.sum());
}

}  // namespace gmrf::bench
