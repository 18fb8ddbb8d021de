#include "solver/numeric/placed_forms.hpp"

#include <optional>

#include "solver/numeric/sweep.hpp"
#include "sparse/algebra.hpp"
#include "sparse/components.hpp"

namespace gmrf {
namespace {

/// For each column, the first front that has one of its nodes as a pivot; the last if it is empty.
Buffer<Node> first_fronts(const Structure& structure, const Pattern& columns, Tasks& tasks) {
  Buffer<Node> fronts(columns.columns);
  tasks.for_ranges(columns.columns, columns_per_task, [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      Node first = structure.size() - 1;
      for (const Node i : columns.column(k)) first = std::min(first, structure.position[i]);
      fronts[k] = structure.supernode_at[first];
    }
  });
  return fronts;
}

/// Entry (row, column) of a front, for row ≥ column.
double entry_of(const dense::Front& front, Index row, Index column) {
  if (row < front.pivots) return *front.diagonal.at(row, column);
  return column < front.pivots ? *front.below.at(row - front.pivots, column)
                               : *front.update.at(row - front.pivots, column - front.pivots);
}

/// Nothing if the terms cancel so far that their rounding could show.
std::optional<double> form_in(const dense::Front& sigma, const Node* rows, const double* values,
                              Index count) {
  constexpr double least_share = 1e-8;
  double squares = 0;
  double products = 0;
  for (Index j = 0; j < count; ++j) {
    double earlier = 0;
    for (Index i = 0; i < j; ++i) {
      earlier +=
          values[i] * entry_of(sigma, std::max(rows[i], rows[j]), std::min(rows[i], rows[j]));
    }
    products += values[j] * earlier;
    squares += values[j] * values[j] * entry_of(sigma, rows[j], rows[j]);
  }
  const double sum = squares + 2 * products;
  return sum < least_share * squares ? std::nullopt : std::optional(sum);
}

}  // namespace

Buffer<Node> in_order_of_fronts(const Structure& structure, const Pattern& columns, Tasks& tasks) {
  const Partition by_front(first_fronts(structure, columns, tasks),
                           static_cast<Node>(structure.supernodes.size()));
  Buffer<Node> order(columns.columns);
  for (Index k = 0; k < columns.columns; ++k) order[k] = by_front.item(k);
  return order;
}

PlacedForms::PlacedForms(const Factor& factor, const SparseMatrix& columns, Tasks& tasks)
    : factor_(factor), rows_(columns.pattern->entries()), is_inside_(columns.columns()) {
  const Structure& structure = *factor.structure();
  order_ = in_order_of_fronts(structure, *columns.pattern, tasks);
  sorted_ = select_columns(columns, order_, tasks);
  const Pattern& sets = *sorted_.pattern;
  fronts_ = first_fronts(structure, sets, tasks);
  tasks.for_ranges(sets.columns, columns_per_task, [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      const Supernode& front = structure.supernodes[fronts_[k]];
      bool is_inside = true;
      for (Index e = sets.starts[k]; is_inside && e < sets.starts[k + 1]; ++e) {
        rows_[e] =
            static_cast<Node>(structure.front_row(front, structure.position[sets.indices[e]]));
        is_inside = rows_[e] >= 0;
      }
      is_inside_[k] = static_cast<char>(is_inside);
    }
  });
  outside_ = left_by(is_inside_);
}

Buffer<Node> PlacedForms::evaluate(std::span<double> result, Tasks& tasks) const {
  if (outside_.size() == order_.size()) return outside_;
  const Structure& structure = *factor_.structure();
  Paths paths(structure);
  Buffer<Node> firsts(structure.supernodes.size() + 1, 0);
  for (std::size_t k = 0; k < fronts_.size(); ++k) {
    ++firsts[fronts_[k] + 1];
    if (is_inside_[k] != 0) paths.add(fronts_[k]);
  }
  std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
  const Buffer<Index>& starts = sorted_.pattern->starts;
  Buffer<char> is_done = is_inside_;
  const auto read = [&](Node s, const dense::Front& sigma) {
    for (Index k = firsts[s]; k < firsts[s + 1]; ++k) {
      if (is_inside_[k] == 0) continue;
      const std::optional<double> form =
          form_in(sigma, rows_.data() + starts[k], sorted_.values.data() + starts[k],
                  starts[k + 1] - starts[k]);
      is_done[k] = static_cast<char>(form.has_value());
      result[order_[k]] = form.value_or(0);
    }
  };
  factor_.inverse_fronts(paths, read, tasks);
  return left_by(is_done);
}

Buffer<Node> PlacedForms::left_by(const Buffer<char>& is_taken) const {
  Buffer<Node> left;
  for (std::size_t k = 0; k < order_.size(); ++k) {
    if (is_taken[k] == 0) left.push_back(order_[k]);
  }
  return left;
}

}  // namespace gmrf
