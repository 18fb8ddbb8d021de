#include "distributed/noise.hpp"

#include <cmath>

#include "support/random.hpp"

namespace gmrf::distributed {
namespace {

/// A Laplacian's rows sum to zero only to within this fraction of their size.
constexpr double row_sum_tolerance = 1e-13;

/// `weight_at(local row)` is added to the diagonal; an infinite one exempts the row.
Dominance measure_dominance(Mat matrix, FunctionRef<double(PetscInt)> weight_at) {
  double least = 1;
  double weak = INFINITY;
  for_each_row(matrix, [&](const Row& row) {
    double diagonal = weight_at(row.local);
    if (std::isinf(diagonal)) return;
    double others = 0;
    for (std::size_t e = 0; e < row.columns.size(); ++e) {
      if (row.columns[e] == row.number) {
        diagonal += row.values[e];
      } else {
        others += std::abs(row.values[e]);
      }
    }
    const double size = std::abs(diagonal) + others;
    const double margin = size > 0 ? (diagonal - others) / size : 0;
    least = std::min(least, margin);
    if (margin < -row_sum_tolerance) weak = std::min<double>(weak, row.number);
  });
  const Ranks ranks = Ranks::of(matrix);
  Dominance dominance{ranks.minimum(least), {}};
  weak = ranks.minimum(weak);
  if (std::isfinite(weak)) dominance.first_weak_row = static_cast<Index>(weak);
  return dominance;
}

/// A dominant matrix has a root with a row √|Λ_ij| (e_i ± e_j)ᵀ for each edge, and a row for what
/// that leaves of each diagonal entry. Both ends of an edge compute its normal, so the root is
/// never formed and nothing is sent.
Handle<Vec> derived_noise(const Definition& field, std::uint64_t key) {
  Handle<Vec> result = zeros(field.prior);
  const Writing noise(result);
  const Reading weights(field.weights);
  const auto normal = [key](PetscInt i, PetscInt j) {
    double value = 0;
    fill_normals(key, std::min(i, j), std::max(i, j), {&value, 1});
    return value;
  };
  for_each_row(field.prior, [&](const Row& row) {
    double left = weights[row.local];
    double sum = 0;
    for (std::size_t e = 0; e < row.columns.size(); ++e) {
      const PetscInt column = row.columns[e];
      const double value = row.values[e];
      if (column == row.number) {
        left += value;
        continue;
      }
      left -= std::abs(value);
      sum += std::copysign(std::sqrt(std::abs(value)), column < row.number ? value : 1.0) *
             normal(row.number, column);
    }
    noise[row.local] = sum + std::sqrt(std::max(left, 0.0)) * normal(row.number, row.number);
  });
  return result;
}

Handle<Vec> rooted_noise(const Definition& field, std::uint64_t key) {
  Handle<Vec> noise = normals(field.prior, key);
  const Handle<Vec> scales = copy_of(field.weights);
  check(VecSqrtAbs(scales));
  check(VecPointwiseMult(noise, noise, scales));
  check(MatMultTransposeAdd(field.root, normals(field.root, key, 1), noise, noise));
  return noise;
}

}  // namespace

Dominance dominance_of(Mat matrix) {
  return measure_dominance(matrix, [](PetscInt /*row*/) { return 0.0; });
}

Dominance dominance_of(const Definition& field) {
  const Reading weights(field.weights);
  const Reading fixes(field.fixes);
  return measure_dominance(field.prior, [&](PetscInt row) -> double {
    return std::isnan(fixes[row]) ? weights[row] : INFINITY;
  });
}

Handle<Vec> draw_noise(const Definition& field, std::uint64_t key) {
  Handle<Vec> noise = field.root != nullptr ? rooted_noise(field, key) : derived_noise(field, key);
  Index stream = 0;  // The prior's streams count up, and the designs' down.
  for (const Handle<Mat>& design : field.designs) {
    check(MatMultTransposeAdd(design, normals(design, key, --stream), noise, noise));
  }
  return noise;
}

}  // namespace gmrf::distributed
