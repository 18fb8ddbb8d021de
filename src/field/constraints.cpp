#include "field/constraints.hpp"

#include <cmath>

#include "sparse/algebra.hpp"
#include "sparse/echelon.hpp"
#include "support/messages.hpp"

namespace gmrf {
namespace {

[[noreturn]] void throw_contradiction(const Echelon& echelon, Index dependent, Node row,
                                      double gap) {
  const SparseMatrix combinations = dependencies(echelon);
  std::vector<Index> others;
  for_column(combinations, dependent, [&](Node other, double weight) {
    if (other != row && std::abs(weight) > dependence_tolerance) others.push_back(other);
  });
  const std::string by = " by " + number_text(std::abs(gap));
  if (others.empty()) {
    throw InvalidInput("constraint {} has no free node, and its fixed ones miss it" + by, {row});
  }
  const std::string named = list_of_places("constraint", others.size());
  others.insert(others.begin(), row);
  throw InvalidInput("constraint {} contradicts " + named + by, std::move(others));
}

Columns stack(const Columns& top, const Columns& bottom) {
  Columns both(top.rows + bottom.rows, std::max(top.columns, bottom.columns));
  for (Index c = 0; c < both.columns; ++c) {
    for (Index i = 0; i < top.rows; ++i) both(i, c) = top.at(i, c);
    for (Index i = 0; i < bottom.rows; ++i) both(top.rows + i, c) = bottom.at(i, c);
  }
  return both;
}

/// Makes a unit row of each one that determines its pivot, given the later ones, and takes those
/// nodes out of the other rows. Their answers can then be set, instead of being left to cancel.
void isolate_determined(Constraints& constraints) {
  const SparseMatrix& basis = constraints.basis;
  const auto is_unit = [&](Node row) { return basis.pattern->column(row).size() == 1; };
  if (std::ranges::none_of(first_nodes(basis.columns()), is_unit)) return;
  Buffer<Node> determined_by(basis.rows(), -1);
  Buffer<Triplet> entries;
  for (Node row = basis.columns() - 1; row >= 0; --row) {
    const std::size_t before = entries.size();
    for_column(basis, row, [&](Node i, double weight) {
      const Node later = determined_by[i];
      if (later < 0) return entries.push_back({i, row, weight});
      for (Index c = 0; c < constraints.basis_values.columns; ++c) {
        constraints.basis_values(row, c) -= weight * constraints.basis_values(later, c);
        constraints.basis_magnitudes(row, c) +=
            std::abs(weight) * constraints.basis_magnitudes(later, c);
      }
    });
    if (entries.size() == before + 1) determined_by[constraints.pivots[row]] = row;
  }
  if (entries.size() < basis.values.size())
    constraints.basis = from_triplets(basis.rows(), basis.columns(), entries);
}

}  // namespace

Equations Equations::substituted(const Columns& values, std::span<const Node> positions, Node count,
                                 Index channels, Tasks& tasks) const {
  Equations result{move_rows(rows, positions, count, tasks),
                   {targets, rows.columns(), channels, tasks},
                   {magnitudes, rows.columns(), channels, tasks}};
  for (Index c = 0; c < channels; ++c) {
    for_each_entry(rows, [&](Node i, Node j, double weight) {
      const double term = positions[i] < 0 ? weight * values.at(i, c) : 0;
      result.targets(j, c) -= term;
      result.magnitudes(j, c) += std::abs(term);
    });
  }
  return result;
}

Equations concatenate(const Equations& first, const Equations& second, Tasks& tasks) {
  return {side_by_side(first.rows, second.rows, tasks), stack(first.targets, second.targets),
          stack(first.magnitudes, second.magnitudes)};
}

Constraints reduce_equations(Equations equations) {
  Echelon echelon = echelon_form(equations.rows, dependence_tolerance);
  const Node rank = echelon.rank();
  const Buffer<Node> dependent = left_out(positions_in(echelon.sources, equations.rows.columns()));
  const Columns targets = reduced_sides(echelon, equations.targets);
  const Columns magnitudes(rank, targets.columns);
  for (Index c = 0; c < targets.columns; ++c) {
    // The magnitude of a row's target, once the steps before `end` are taken from it.
    const auto magnitude = [&](Node row, Node end) {
      double sum = equations.magnitudes(row, c);
      for_column(echelon.multipliers, row, [&](Node step, double multiplier) {
        if (step < end) sum += std::abs(multiplier) * magnitudes(step, c);
      });
      return sum;
    };
    for (Node step = 0; step < rank; ++step) {
      const Node row = echelon.sources[step];
      magnitudes(step, c) = magnitude(row, step) / std::abs(echelon.multipliers.at(step, row));
    }
    for (Index k = 0; k < std::ssize(dependent); ++k) {
      const Node row = dependent[k];
      const double gap =
          equations.targets(row, c) - dot(echelon.multipliers, row, targets.column(c));
      if (std::abs(gap) > agreement_tolerance * magnitude(row, rank))
        throw_contradiction(echelon, k, row, gap);
    }
  }
  Constraints constraints{std::move(equations),
                          std::move(echelon.reduced),
                          std::move(echelon.pivots),
                          targets,
                          magnitudes,
                          {}};
  isolate_determined(constraints);
  return constraints;
}

}  // namespace gmrf
