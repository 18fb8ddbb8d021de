#include "sparse/algebra.hpp"

#include <array>
#include <cmath>

namespace gmrf {
namespace {

/// A column of a product with at most this many terms is merged on the stack, by insertion.
constexpr Index few_terms = 128;
/// One with a term for every this many rows is summed in a dense vector; the rest are sorted.
constexpr Index rows_per_term_for_dense = 32;

/// An entry of a product, and the sum of the sizes of its terms.
struct Sum {
  Node row;
  double value;
  double size;

  void add(double term) {
    value += term;
    size += std::abs(term);
  }
};

// Three ways to pass emit() the sums, by row, of what list(take) passes to take(row, term). All add
// in the order listed, which makes AᵀA exactly symmetric.

template <class List, class Emit>
void merge_by_insertion(const List& list, const Emit& emit) {
  std::array<Sum, few_terms> sums;
  Sum* last = sums.data();
  list([&](Node row, double term) {
    Sum* place = last;
    while (place != sums.data() && (place - 1)->row >= row) --place;
    if (place == last || place->row != row) {
      for (Sum* moved = last++; moved != place; --moved) *moved = *(moved - 1);
      *place = {row, 0, 0};
    }
    place->add(term);
  });
  std::for_each(sums.data(), last, emit);
}

template <class List, class Emit>
void merge_by_sorting(const List& list, const Emit& emit) {
  std::vector<std::pair<Node, double>> terms;
  list([&](Node row, double term) { terms.emplace_back(row, term); });
  std::ranges::stable_sort(terms, {}, &std::pair<Node, double>::first);
  for (auto term = terms.begin(); term != terms.end();) {
    Sum sum{term->first, 0, 0};
    for (; term != terms.end() && term->first == sum.row; ++term) sum.add(term->second);
    emit(sum);
  }
}

template <class List, class Emit>
void merge_densely(Node rows, const List& list, const Emit& emit) {
  Buffer<Sum> sums(rows, Sum{-1, 0, 0});
  list([&](Node row, double term) {
    sums[row].row = row;
    sums[row].add(term);
  });
  for (const Sum& sum : sums) {
    if (sum.row >= 0) emit(sum);
  }
}

bool contains(const Pattern& large, const Pattern& small, Tasks& tasks) {
  return sum_over(small.columns, tasks, [&](Index j) {
           return std::ranges::count_if(small.column(j),
                                        [&](Node i) { return large.find(i, j) < 0; });
         }) == 0;
}

/// Entries of `matrix` in the listed columns, in their rows' new positions and their old order.
template <class ColumnAt>
SparseMatrix extract(const SparseMatrix& matrix, std::span<const Node> positions, Index rows,
                     Index columns, const ColumnAt& column_at, Tasks& tasks) {
  return build_columns(rows, columns, tasks, [&](Node j, const auto& emit) {
    for_column(matrix, column_at(j), [&](Node i, double value) {
      if (positions[i] >= 0) emit(positions[i], value);
    });
  });
}

}  // namespace

SparseMatrix no_columns(Index rows) { return unit_columns(rows, {}); }

SparseMatrix unit_columns(Index rows, std::span<const Node> nodes) {
  Pattern pattern{static_cast<Node>(rows), static_cast<Node>(nodes.size()),
                  Buffer<Index>(nodes.size() + 1), Buffer<Node>(nodes.begin(), nodes.end())};
  std::iota(pattern.starts.begin(), pattern.starts.end(), 0);
  return {std::make_shared<const Pattern>(std::move(pattern)), Buffer<double>(nodes.size(), 1.0)};
}

SparseMatrix duplicate(const SparseMatrix& matrix, Tasks& tasks) {
  SparseMatrix copy{matrix.pattern, Buffer<double>(matrix.values.size())};
  copy_columns(matrix.values, copy.values, tasks);
  return copy;
}

Buffer<Node> first_nodes(Index count) {
  Buffer<Node> nodes(count);
  std::iota(nodes.begin(), nodes.end(), 0);
  return nodes;
}

Buffer<Node> positions_in(std::span<const Node> nodes, Index size) {
  Buffer<Node> positions(size, -1);
  for (std::size_t k = 0; k < nodes.size(); ++k) positions[nodes[k]] = static_cast<Node>(k);
  return positions;
}

Buffer<Node> left_out(std::span<const Node> positions) {
  Buffer<Node> nodes(positions.size());
  std::size_t count = 0;
  for (std::size_t i = 0; i < positions.size(); ++i) {
    nodes[count] = static_cast<Node>(i);
    count += positions[i] < 0 ? 1 : 0;
  }
  nodes.resize(count);
  return nodes;
}

SparseMatrix select_columns(const SparseMatrix& matrix, std::span<const Node> columns,
                            Tasks& tasks) {
  return build_columns(matrix.rows(), std::ssize(columns), tasks,
                       [&](Node j, const auto& emit) { for_column(matrix, columns[j], emit); });
}

SparseMatrix move_rows(const SparseMatrix& matrix, std::span<const Node> positions, Index rows,
                       Tasks& tasks) {
  SparseMatrix moved = extract(matrix, positions, rows, matrix.columns(), std::identity{}, tasks);
  const Index unsorted = sum_over(moved.columns(), tasks, [&](Index j) {
    return std::ranges::is_sorted(moved.pattern->column(j)) ? 0 : 1;
  });
  if (unsorted == 0) return moved;
  return transpose(transpose(moved));
}

SparseMatrix principal_submatrix(const SparseMatrix& matrix, std::span<const Node> nodes,
                                 std::span<const Node> positions, Tasks& tasks) {
  const auto node_at = [&](Node j) { return nodes[j]; };
  return extract(matrix, positions, std::ssize(nodes), std::ssize(nodes), node_at, tasks);
}

SparseMatrix side_by_side(const SparseMatrix& left, const SparseMatrix& right, Tasks& tasks) {
  const Node split = left.columns();
  return build_columns(left.rows(), split + right.columns(), tasks, [&](Node j, const auto& emit) {
    for_column(j < split ? left : right, j < split ? j : j - split, emit);
  });
}

SparseMatrix add(const SparseMatrix& first, const SparseMatrix& second, Tasks& tasks) {
  const Pattern& pattern = *first.pattern;
  if (contains(pattern, *second.pattern, tasks)) {
    SparseMatrix sum = duplicate(first, tasks);
    tasks.for_ranges(sum.columns(), rows_per_task, [&](Index begin, Index end) {
      for (Index j = begin; j < end; ++j) {
        for_column(second, j,
                   [&](Node i, double value) { sum.values[pattern.find(i, j)] += value; });
      }
    });
    return sum;
  }
  return build_columns(first.rows(), first.columns(), tasks, [&](Node j, const auto& emit) {
    Index e = pattern.starts[j];
    const Index end = pattern.starts[j + 1];
    for_column(second, j, [&](Node i, double value) {
      for (; e < end && pattern.indices[e] < i; ++e) emit(pattern.indices[e], first.values[e]);
      emit(i, e < end && pattern.indices[e] == i ? first.values[e++] + value : value);
    });
    for (; e < end; ++e) emit(pattern.indices[e], first.values[e]);
  });
}

SparseMatrix multiply(const SparseMatrix& left, const SparseMatrix& right, Tasks& tasks,
                      double cancellation) {
  return build_columns(left.rows(), right.columns(), tasks, [&](Node j, const auto& emit) {
    Index terms = 0;
    for (const Node k : right.pattern->column(j)) terms += std::ssize(left.pattern->column(k));
    const auto list = [&](const auto& take) {
      for_column(right, j, [&](Node k, double factor) {
        for_column(left, k, [&](Node i, double value) { take(i, value * factor); });
      });
    };
    const auto keep = [&](const Sum& sum) {
      if (cancellation == 0 || std::abs(sum.value) > cancellation * sum.size) {
        emit(sum.row, sum.value);
      }
    };
    if (terms <= few_terms) {
      merge_by_insertion(list, keep);
    } else if (terms * rows_per_term_for_dense < left.rows()) {
      merge_by_sorting(list, keep);
    } else {
      merge_densely(left.rows(), list, keep);
    }
  });
}

double least_outer_product_entries(const SparseMatrix& matrix) {
  Buffer<Node> longest(matrix.rows(), 0);
  for (Node j = 0; j < matrix.columns(); ++j) {
    const std::span<const Node> rows = matrix.pattern->column(j);
    for (const Node i : rows) longest[i] = std::max(longest[i], static_cast<Node>(rows.size()));
  }
  return std::accumulate(longest.begin(), longest.end(), 0.0);
}

void add_transposed_product(const SparseMatrix& matrix, const Columns& factors, double scale,
                            const MatrixSpan& result, Tasks& tasks) {
  if (factors.is_zero()) return;
  for_each_stretch(result.rows, result.columns, tasks, [&](Index c, Index begin, Index end) {
    const double* factor = factors.column(factors.columns == 1 ? 0 : c);
    for (Index j = begin; j < end; ++j) result(j, c) += scale * dot(matrix, j, factor);
  });
}

void normalise_columns(SparseMatrix& matrix) {
  const Buffer<Index>& starts = matrix.pattern->starts;
  for (Node j = 0; j < matrix.columns(); ++j) {
    double largest = 0;
    for_column(matrix, j,
               [&](Node /*i*/, double value) { largest = std::max(largest, std::abs(value)); });
    for (Index e = starts[j]; largest > 0 && e < starts[j + 1]; ++e) matrix.values[e] /= largest;
  }
}

}  // namespace gmrf
