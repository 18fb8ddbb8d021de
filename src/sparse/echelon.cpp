#include "sparse/echelon.hpp"

#include <cmath>
#include <queue>

#include "sparse/algebra.hpp"
#include "support/constants.hpp"

namespace gmrf {
namespace {

/// What is left of terms that should have cancelled, relative to their size: in a product, and in
/// an elimination, whose terms carry the rounding of earlier steps. Entries are never judged by
/// those of other rows, which may have other units.
constexpr double rounding = 4 * epsilon;
constexpr double cancellation = 256 * epsilon;

/// Rows of smaller entries are judged by their own size, down to this fraction of the others.
/// Further down, they could not be told from rounding.
constexpr double smallest_row_size = 1e-4;

/// Cancelling an entry of 1 with a smaller pivot than this costs too many digits.
constexpr double faint_pivot = 1e-4;

/// How good a pivot an entry is: its preferred size, and then its plain one.
using Merit = std::pair<double, double>;

Merit merit_of(Node row, double value, std::span<const double> preference) {
  return {preference.empty() ? 0 : std::abs(value) * preference[row], std::abs(value)};
}

/// Each row's largest entry, once every column's largest is 1.
Buffer<double> row_sizes(SparseMatrix matrix) {
  normalise_columns(matrix);
  Buffer<double> sizes(matrix.rows(), 0.0);
  for_each_entry(matrix, [&](Node i, Node /*j*/, double value) {
    sizes[i] = std::max(sizes[i], std::abs(value));
  });
  return sizes;
}

/// A sparse vector to add to, held densely.
class ScatteredColumn {
 public:
  explicit ScatteredColumn(Index size) : values_(size), sizes_(size), is_listed_(size, false) {}

  /// @return whether `row` is new.
  bool add(Node row, double value) {
    const bool is_new = !is_listed_[row];
    if (is_new) rows_.push_back(row);
    values_[row] = is_new ? value : values_[row] + value;
    sizes_[row] = std::max(is_new ? 0 : sizes_[row], std::abs(value));
    is_listed_[row] = true;
    return is_new;
  }

  /// The entry, or zero if its terms have cancelled. It leaves zero behind.
  double take(Node row) {
    const double value = std::exchange(values_[row], 0);
    return std::abs(value) > cancellation * sizes_[row] ? value : 0;
  }

  /// Passes visit(row, value) the entries in order, and forgets them.
  template <class Visit>
  void drain(const Visit& visit) {
    std::ranges::sort(rows_);
    for (const Node row : rows_) {
      visit(row, take(row));
      is_listed_[row] = false;
    }
    rows_.clear();
  }

 private:
  Buffer<double> values_;
  Buffer<double> sizes_;  ///< Of each entry's largest term.
  std::vector<bool> is_listed_;
  Buffer<Node> rows_;
};

/// Left-looking elimination. A new column waits at the end of the reduced ones until it is judged.
class Eliminator {
 public:
  Eliminator(const SparseMatrix& matrix, double tolerance)
      : matrix_(matrix), tolerance_(tolerance), step_of_(matrix.rows(), -1), work_(matrix.rows()) {
    pattern_.rows = matrix.rows();
    pattern_.indices.reserve(matrix.values.size());
    values_.reserve(matrix.values.size());
  }

  /// Subtracts reduced columns from column j, telling record(step, multiplier) of each.
  /// @return whether anything is left; if so, accept() may follow.
  template <class Record>
  bool reduce(const SparseMatrix& matrix, Node j, const Record& record) {
    pattern_.indices.resize(pattern_.entries());
    values_.resize(pattern_.entries());
    double scale = 0;
    bool meets_pivot = false;
    for_column(matrix, j, [&](Node i, double value) {
      scale = std::max(scale, std::abs(value));
      meets_pivot |= step_of_[i] >= 0;
    });
    if (!meets_pivot) {
      for_column(matrix, j, [&](Node i, double value) { append(i, value); });
      return scale > 0;
    }
    if (row_sizes_.empty()) row_sizes_ = row_sizes(matrix_);
    for_column(matrix, j, [&](Node i, double value) { accumulate(i, value); });
    for (; !waiting_.empty(); waiting_.pop()) {
      const Node step = waiting_.top();
      const double multiplier = work_.take(pivots_[step]);
      if (multiplier == 0) continue;
      record(step, multiplier);
      scale = std::max(scale, std::abs(multiplier));
      for (Index e = pattern_.starts[step]; e < pattern_.starts[step + 1]; ++e) {
        const Node i = pattern_.indices[e];
        if (i != pivots_[step]) accumulate(i, -multiplier * values_[e]);
      }
    }
    bool is_independent = false;
    work_.drain([&](Node i, double value) {
      append(i, value);
      is_independent |=
          std::abs(value) > tolerance_ * scale * std::max(row_sizes_[i], smallest_row_size);
    });
    return is_independent;
  }

  /// Makes the column just reduced the next step. @return its pivot's value.
  double accept(std::span<const double> preference) {
    Index best = pattern_.entries();
    Merit best_merit{0, 0};
    for (Index e = best; e < std::ssize(values_); ++e) {
      const Merit merit = merit_of(pattern_.indices[e], values_[e], preference);
      if (merit > best_merit) std::tie(best, best_merit) = std::pair{e, merit};
    }
    const double pivot = values_[best];
    for (Index e = pattern_.entries(); pivot != 1 && e < std::ssize(values_); ++e)
      values_[e] /= pivot;
    step_of_[pattern_.indices[best]] = pattern_.columns++;
    pivots_.push_back(pattern_.indices[best]);
    pattern_.starts.push_back(std::ssize(values_));
    return pivot;
  }

  [[nodiscard]] const Buffer<Node>& pivots() const { return pivots_; }

  SparseMatrix reduced() && {
    pattern_.indices.resize(pattern_.entries());
    values_.resize(pattern_.entries());
    return {std::make_shared<const Pattern>(std::move(pattern_)), std::move(values_)};
  }

 private:
  void append(Node i, double value) {
    if (value == 0) return;
    pattern_.indices.push_back(i);
    values_.push_back(value);
  }

  void accumulate(Node i, double value) {
    if (work_.add(i, value) && step_of_[i] >= 0) waiting_.push(step_of_[i]);
  }

  const SparseMatrix& matrix_;
  double tolerance_;
  Buffer<double> row_sizes_;  ///< Empty until a column needs reducing.
  Pattern pattern_;
  Buffer<double> values_;
  Buffer<Node> pivots_;
  Buffer<Node> step_of_;
  ScatteredColumn work_;
  std::priority_queue<Node, std::vector<Node>, std::greater<>> waiting_;
};

Buffer<Node> shortest_first(const Pattern& pattern) {
  Buffer<Node> order = first_nodes(pattern.columns);
  std::ranges::stable_sort(order, {}, [&](Node j) { return pattern.column(j).size(); });
  return order;
}

Echelon echelon_in_order(const SparseMatrix& matrix, std::span<const Node> order, double tolerance,
                         std::span<const double> preference) {
  Eliminator eliminator(matrix, tolerance);
  Echelon echelon;
  Buffer<Triplet> multipliers;
  for (const Node j : order) {
    const auto record = [&](Node step, double value) { multipliers.push_back({step, j, value}); };
    if (!eliminator.reduce(matrix, j, record)) continue;
    record(static_cast<Node>(echelon.sources.size()), eliminator.accept(preference));
    echelon.sources.push_back(j);
  }
  echelon.pivots = eliminator.pivots();
  echelon.reduced = std::move(eliminator).reduced();
  echelon.multipliers = from_triplets(echelon.rank(), matrix.columns(), multipliers);
  return echelon;
}

}  // namespace

Echelon echelon_form(const SparseMatrix& matrix, double tolerance,
                     std::span<const double> preference) {
  return echelon_in_order(matrix, shortest_first(*matrix.pattern), tolerance, preference);
}

Echelon echelon_faint_last(const SparseMatrix& matrix, double tolerance,
                           std::span<const double> preference) {
  Buffer<Node> order = shortest_first(*matrix.pattern);
  std::stable_partition(order.begin(), order.end(), [&](Node j) {
    Merit best{0, 0};
    for_column(matrix, j, [&](Node i, double value) {
      best = std::max(best, merit_of(i, value, preference));
    });
    return best.second > faint_pivot;
  });
  return echelon_in_order(matrix, order, tolerance, preference);
}

Columns reduced_sides(const Echelon& echelon, const Columns& sides) {
  Columns result(echelon.rank(), sides.columns);
  for (Index c = 0; c < sides.columns; ++c) {
    for (Node step = 0; step < echelon.rank(); ++step) {
      const Node source = echelon.sources[step];
      result(step, c) = 0;
      result(step, c) = (sides(source, c) - dot(echelon.multipliers, source, result.column(c))) /
                        echelon.multipliers.at(step, source);
    }
  }
  return result;
}

SparseMatrix dependencies(const Echelon& echelon) {
  const SparseMatrix& multipliers = echelon.multipliers;
  ScatteredColumn work(echelon.rank());
  std::priority_queue<Node> waiting;
  Buffer<Triplet> entries;
  Node count = 0;
  // Back substitution: cancel the last step that remains with the column that made it.
  const auto include = [&](Node j, double weight, Node below) {
    entries.push_back({j, count, weight});
    for_column(multipliers, j, [&](Node step, double value) {
      if (step < below && work.add(step, weight * value)) waiting.push(step);
    });
  };
  for (const Node j : left_out(positions_in(echelon.sources, multipliers.columns()))) {
    include(j, 1, echelon.rank());
    while (!waiting.empty()) {
      const Node step = waiting.top();
      waiting.pop();
      const Node source = echelon.sources[step];
      const double weight = -work.take(step) / multipliers.at(step, source);
      if (weight != 0) include(source, weight, step);
    }
    work.drain([](Node /*step*/, double /*value*/) {});
    ++count;
  }
  return from_triplets(multipliers.columns(), count, entries);
}

// The pivots' rows are a unit triangle I + N. Multiplying by I − N leaves I − N², and N is
// nilpotent.
SparseMatrix unit_at_pivots(const Echelon& echelon, Tasks& tasks) {
  const Node rank = echelon.rank();
  SparseMatrix basis = echelon.reduced;
  SparseMatrix triangle = move_rows(basis, positions_in(echelon.pivots, basis.rows()), rank, tasks);
  for (Index power = 1; power < rank && triangle.pattern->entries() > rank; power *= 2) {
    SparseMatrix step = triangle;
    for (double& value : step.values) value = -value;
    for (Node t = 0; t < rank; ++t) step.values[step.pattern->find(t, t)] = 1;
    basis = multiply(basis, step, tasks, rounding);
    triangle = multiply(triangle, step, tasks, rounding);
  }
  return basis;
}

Buffer<Node> spanned_rows(const SparseMatrix& matrix, double tolerance) {
  const auto ignore = [](Node /*step*/, double /*multiplier*/) {};
  Eliminator eliminator(matrix, tolerance);
  for (const Node j : shortest_first(*matrix.pattern)) {
    if (eliminator.reduce(matrix, j, ignore)) eliminator.accept({});
  }
  const SparseMatrix candidates = unit_columns(matrix.rows(), eliminator.pivots());
  Buffer<Node> rows;
  for (Node k = 0; k < candidates.columns(); ++k) {
    if (!eliminator.reduce(candidates, k, ignore)) rows.push_back(eliminator.pivots()[k]);
  }
  return rows;
}

SparseMatrix orthogonal_part(const SparseMatrix& basis, SparseMatrix normals, double tolerance,
                             Tasks& tasks) {
  normalise_columns(normals);
  const SparseMatrix seen = multiply(transpose(normals), basis, tasks, tolerance);
  SparseMatrix part =
      multiply(basis, dependencies(echelon_form(seen, tolerance)), tasks, tolerance);
  normalise_columns(part);
  return part;
}

}  // namespace gmrf
