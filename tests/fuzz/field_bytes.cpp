#include <array>
#include <cstring>

#include "gmrf/field/field.hpp"
#include "harness.hpp"

namespace gmrf::fuzz {
namespace {

/// Where a stored field has its thread count and memory limit, which must stay the harness's own.
constexpr std::size_t options_offset = 16;

/// Fields with more values than this are loaded but not used.
constexpr Index most_values = 1000;

}  // namespace

std::vector<std::string> seeds() {
  const Eigen::Matrix3d dense{{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}};
  const Eigen::SparseMatrix<double> path = dense.sparseView();
  const Eigen::SparseMatrix<double> level = Eigen::Vector3d::Ones().sparseView();
  const Eigen::MatrixXd means{{1, 2}, {3, 4}, {5, 6}};
  const std::vector<Index> node{1};
  const std::vector<double> value{2};
  const Field prior(path, options);
  return {prior.condition(node, value).to_bytes(),
          prior.observe(node, value, Noise::sd(0.5)).to_bytes(),
          prior.with_null_space(level).sum_to_zero().to_bytes(),
          prior.sum_to_zero().condition(node, value).to_bytes(),
          Field(path, means, options).sum_to_zero().to_bytes()};
}

void read(std::string_view bytes) {
  static_cast<void>(Field::from_bytes(bytes));
  std::string limited(bytes);
  const std::array<std::int64_t, 2> limits{options.threads, options.memory_limit};
  std::memcpy(&limited[options_offset], limits.data(), sizeof limits);
  const Field field = Field::from_bytes(limited);
  expect(Field::from_bytes(field.to_bytes()).size() == field.size());
  if ((field.size() + 1) * field.channels() > most_values) return;
  std::vector<double> values(field.size() * field.channels());
  field.means_into({values.data(), field.size(), field.channels(), field.size()});
  field.sample_into(1, {values.data(), field.size(), field.channels(), field.size()});
  field.variances_into({values.data(), field.size(), 1, field.size()});
  static_cast<void>(field.log_determinant());
}

}  // namespace gmrf::fuzz
