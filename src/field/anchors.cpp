#include "field/anchors.hpp"

#include <cmath>

#include "sparse/algebra.hpp"
#include "sparse/echelon.hpp"
#include "support/constants.hpp"

namespace gmrf {
namespace {

/// A node is pinned if the constraints leave it less than its own variance by this factor.
constexpr double dominant_factor = 1e3;

/// Whether some constraint has a flat node, or terms whose variances differ by that factor.
bool has_uneven_row(const SparseMatrix& rows, const SparseMatrix& precision) {
  for (Node row = 0; row < rows.columns(); ++row) {
    double least = infinity;
    double most = 0;
    for_column(rows, row, [&](Node i, double value) {
      const double share = value * value / std::abs(diagonal_entry(precision, i));
      least = std::min(least, share);
      most = std::max(most, share);
    });
    if (!(most < dominant_factor * least)) return true;
  }
  return false;
}

/// The variance of a row's terms other than `node`'s, were they independent. Flat ones are ignored.
double variance_beside(Node node, const SparseMatrix& rows, Node row,
                       std::span<const double> deviations) {
  double variance = 0;
  for_column(rows, row, [&](Node i, double value) {
    if (i != node && deviations[i] < infinity) variance += std::pow(value * deviations[i], 2);
  });
  return variance;
}

/// Moves a row's pivot to where the row holds it, if the nodes that are not moved stay at the
/// centre.
void move_pivot(const Echelon& echelon, const Columns& targets, Node row, Columns& offset,
                Tasks& tasks) {
  for (Index c = 0; c < targets.columns; ++c) {
    const double step =
        targets(row, c) - (offset.is_zero() ? 0 : dot(echelon.reduced, row, offset.column(c)));
    if (step == 0) continue;
    if (offset.is_zero()) offset = Columns({}, echelon.reduced.rows(), targets.columns, tasks);
    offset(echelon.pivots[row], c) = step;
  }
}

}  // namespace

// With the loosest nodes as pivots, each row gives its pivot in terms of nodes that are free or are
// the pivots of later rows. So variances and offsets follow by back substitution.
Anchors find_anchors(const Definition& definition, Tasks& tasks) {
  if (definition.independent_constraints() == 0) return {};
  const SparseMatrix& basis = definition.constraints->basis;
  const SparseMatrix& precision = *definition.precision;
  if (!has_uneven_row(basis, precision)) return {};
  Buffer<double> deviations(definition.free_size());
  for (Node i = 0; i < definition.free_size(); ++i) {
    deviations[i] = 1 / std::sqrt(std::abs(diagonal_entry(precision, i)));
  }
  const Echelon echelon = echelon_faint_last(basis, dependence_tolerance, deviations);
  const Columns targets(reduced_sides(echelon, definition.constraints->basis_targets),
                        echelon.rank(), definition.channels, tasks);

  Anchors anchors;
  const auto pin_if_loose = [&](Node node, double variance) {
    const bool is_loose =
        std::isnormal(variance) && dominant_factor * variance * diagonal_entry(precision, node) < 1;
    if (is_loose) anchors.pins.push_back({node, 1 / variance});
    return is_loose;
  };
  for (Node row = echelon.rank() - 1; row >= 0; --row) {
    const Node pivot = echelon.pivots[row];
    const double variance = variance_beside(pivot, echelon.reduced, row, deviations);
    deviations[pivot] = std::min(deviations[pivot], std::sqrt(variance));
    if (pin_if_loose(pivot, variance) || variance == 0)
      move_pivot(echelon, targets, row, anchors.offset, tasks);
  }
  // A node without variance is pinned as tightly as the others in its rows of the basis.
  for (Node row = 0; row < basis.columns(); ++row) {
    const double variance = variance_beside(-1, basis, row, deviations);
    for_column(basis, row, [&](Node i, double value) {
      if (deviations[i] == 0) pin_if_loose(i, variance / value / value);
    });
  }
  std::ranges::stable_sort(anchors.pins, std::greater(), &Pin::weight);
  return anchors;
}

}  // namespace gmrf
