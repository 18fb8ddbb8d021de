#include "solver/numeric/error_estimate.hpp"

#include <cmath>

#include "sparse/algebra.hpp"
#include "support/constants.hpp"
#include "support/random.hpp"

namespace gmrf {
namespace {

constexpr std::uint64_t probe_seed = 0x70726f6265;
constexpr Index measured_nodes = 4;

double scaled_norm(std::span<const double> scales, const double* vector, Tasks& tasks) {
  return std::sqrt(sum_over(std::ssize(scales), tasks, [&](Index i) {
    const double scaled = scales[i] * vector[i];
    return scaled * scaled;
  }));
}

/// Unit vectors for the nodes that move most along `direction`.
Columns worst_nodes(std::span<const double> scales, std::span<const double> direction,
                    Tasks& tasks) {
  const Index size = std::ssize(scales);
  Buffer<Node> nodes = first_nodes(size);
  Columns units({}, size, std::min(measured_nodes, size), tasks);
  std::ranges::partial_sort(nodes, nodes.begin() + units.columns, std::greater(),
                            [&](Node i) { return std::abs(scales[i] * direction[i]); });
  for (Index j = 0; j < units.columns; ++j) units(nodes[j], j) = 1;
  return units;
}

}  // namespace

double dominance_bound(const SparseMatrix& matrix, Tasks& tasks) {
  std::vector<double> worst(matrix.columns() / rows_per_task + 1, 0.0);
  tasks.for_ranges(matrix.columns(), rows_per_task, [&](Index begin, Index end) {
    double ratio = 0;
    for (Index j = begin; j < end && ratio < infinity; ++j) {
      double diagonal = 0;
      double total = 0;
      for_column(matrix, j, [&](Node i, double value) {
        total += std::abs(value);
        diagonal = i == j ? value : diagonal;
      });
      const double margin = diagonal - (total - diagonal);
      ratio = margin > 0 ? std::max(ratio, diagonal / margin * matrix.pattern->column(j).size())
                         : infinity;
    }
    worst[begin / rows_per_task] = ratio;
  });
  return epsilon * std::ranges::max(worst);
}

double trace_bound(std::span<const double> scales, FunctionRef<double(Node)> variance,
                   Tasks& tasks) {
  return epsilon * sum_over(std::ssize(scales), tasks, [&](Index i) {
           return scales[i] * scales[i] * std::abs(variance(static_cast<Node>(i)));
         });
}

Buffer<double> rounding_scales(const SparseMatrix& matrix, Tasks& tasks) {
  Buffer<double> scales(matrix.columns());
  tasks.for_ranges(matrix.columns(), rows_per_task, [&](Index begin, Index end) {
    for (auto j = static_cast<Node>(begin); j < end; ++j) {
      scales[j] = std::sqrt(std::abs(diagonal_entry(matrix, j)) * matrix.pattern->column(j).size());
    }
  });
  return scales;
}

double scaled_size(const SparseMatrix& precision, const Columns& values, Tasks& tasks) {
  if (values.is_zero()) return 0;
  return std::sqrt(sum_over(precision.rows(), tasks, [&](Index i) {
    double squares = 0;
    for (Index c = 0; c < values.columns; ++c) squares += values(i, c) * values(i, c);
    return squares == 0 ? 0
                        : squares * std::abs(diagonal_entry(precision, i)) *
                              precision.pattern->column(i).size();
  }));
}

// A solve leaves a residual r with ‖D^-½ r‖ ≤ ε‖D^½ δ‖. It moves any combination of nodes by at
// most √(rᵀΣr) of its standard deviation, and rᵀΣr ≤ ‖D^-½ r‖² η/ε.
bool is_mean_trusted(double error, double size) {
  return std::sqrt(epsilon * std::max(error, epsilon)) * size <= trusted_mean_error;
}

void write_probe(std::span<const double> scales, double* probe, Tasks& tasks) {
  tasks.for_ranges(std::ssize(scales), rows_per_task, [&](Index begin, Index end) {
    fill_normals(probe_seed, 0, begin, {probe + begin, probe + end});
    for (Index i = begin; i < end; ++i) probe[i] *= scales[i];
  });
}

double screen(std::span<const double> scales, const double* solved_probe, Tasks& tasks) {
  return epsilon * scaled_norm(scales, solved_probe, tasks);
}

ErrorEstimate estimate_error(std::span<const double> scales, ApplyCovariance apply,
                             const double* solved_probe, Tasks& tasks) {
  const Index size = std::ssize(scales);
  Buffer<double> iterate(size);
  if (solved_probe == nullptr) {
    write_probe(scales, iterate.data(), tasks);
    apply(iterate);
    solved_probe = iterate.data();
  }
  const double length = scaled_norm(scales, solved_probe, tasks);
  if (length == 0 || !std::isfinite(length)) {
    return {length, Buffer<double>(solved_probe, solved_probe + size)};
  }
  tasks.for_ranges(size, rows_per_task, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i)
      iterate[i] = scales[i] * (scales[i] * solved_probe[i] / length);
  });
  apply(iterate);
  return {screen(scales, iterate.data(), tasks), std::move(iterate)};
}

// For x = Σe_j and an accurate b = Λx, exact solves give bᵀΣb = bᵀx. The relative gap between the
// two is, to first order, the error in Σ_jj. That holds under constraints and gauges too.
bool is_accurate(const ErrorEstimate& estimate, FunctionRef<void(const MatrixSpan&)> multiply,
                 std::span<const double> scales, ApplyCovariance apply, Tasks& tasks) {
  if (estimate.value <= trusted_error) return true;
  if (!(estimate.value <= 1)) return false;
  const Columns solved = worst_nodes(scales, estimate.direction, tasks);
  apply(solved);
  const Columns forces(solved, solved.rows, solved.columns, tasks);
  multiply(forces);
  const Columns again(forces, forces.rows, forces.columns, tasks);
  apply(again);
  for (Index c = 0; c < solved.columns; ++c) {
    const auto energy = [&](const Columns& of) {
      return sum_over(of.rows, tasks,
                      [&](Index i) { return static_cast<long double>(forces(i, c)) * of(i, c); });
    };
    const long double exact = energy(solved);
    if (!(std::abs(energy(again) - exact) <= four_digits * exact)) return false;
  }
  return true;
}

bool is_accurate(const ErrorEstimate& estimate, const SparseMatrix& matrix,
                 std::span<const double> scales, ApplyCovariance apply, Tasks& tasks) {
  const auto multiply = [&](const MatrixSpan& columns) {
    const Columns factors(columns, columns.rows, columns.columns, tasks);
    for_each_stretch(columns.rows, columns.columns, tasks, [&](Index c, Index begin, Index end) {
      for (Index j = begin; j < end; ++j) {
        long double sum = 0;
        for_column(matrix, j, [&](Node i, long double value) { sum += value * factors(i, c); });
        columns(j, c) = static_cast<double>(sum);
      }
    });
  };
  return is_accurate(estimate, multiply, scales, apply, tasks);
}

}  // namespace gmrf
