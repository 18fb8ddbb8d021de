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
  const Columns targets(rank, equations.targets.columns);
  const Columns magnitudes(rank, targets.columns);
  for (Index c = 0; c < targets.columns; ++c) {
    // What the steps before `end` leave of a row's target, and its magnitude.
    const auto remainder = [&](Node row, Node end) {
      std::pair rest{equations.targets(row, c), equations.magnitudes(row, c)};
      for_column(echelon.multipliers, row, [&](Node step, double multiplier) {
        if (step >= end) return;
        rest.first -= multiplier * targets(step, c);
        rest.second += std::abs(multiplier) * magnitudes(step, c);
      });
      return rest;
    };
    for (Node step = 0; step < rank; ++step) {
      const auto [target, magnitude] = remainder(echelon.sources[step], step);
      const double pivot = echelon.multipliers.at(step, echelon.sources[step]);
      targets(step, c) = target / pivot;
      magnitudes(step, c) = magnitude / std::abs(pivot);
    }
    for (Index k = 0; k < std::ssize(dependent); ++k) {
      const auto [gap, magnitude] = remainder(dependent[k], rank);
      if (std::abs(gap) > agreement_tolerance * magnitude) {
        throw_contradiction(echelon, k, dependent[k], gap);
      }
    }
  }
  return {std::move(equations), std::move(echelon.reduced), targets, magnitudes, {}};
}

}  // namespace gmrf
