#include "sparse/algebra.hpp"

#include <bit>
#include <cmath>

namespace gmrf {
namespace {

/// Sums the columns of a product, one after another, in a hash table of their rows. Terms are added
/// in the order given, which makes AᵀA exactly symmetric.
class HashedColumn {
 public:
  /// Starts a column that has at most `rows` different rows.
  void start(Index rows) {
    const std::size_t size = std::bit_ceil(static_cast<std::size_t>(4 * rows + 2));
    if (size > slots_.size()) slots_.resize(size, -1);
    shift_ = std::countl_zero(size - 1);
  }

  void add(Node row, double term) {
    constexpr std::uint64_t golden_fraction = 0x9e3779b97f4a7c15;
    std::size_t slot = static_cast<std::uint64_t>(row) * golden_fraction >> shift_;
    while (slots_[slot] >= 0 && sums_[slots_[slot]].row != row)
      slot = slot + 1 == slots_.size() ? 0 : slot + 1;
    if (slots_[slot] < 0) {
      slots_[slot] = static_cast<Node>(sums_.size());
      sums_.push_back({row, slot, 0, 0});
    }
    Sum& sum = sums_[slots_[slot]];
    sum.value += term;
    sum.size += std::abs(term);
  }

  /// Appends the column, less the entries that cancel as multiply() describes.
  void finish(double cancellation, std::vector<Node>& rows, std::vector<double>& values) {
    keys_.clear();
    for (const Sum& sum : sums_) {
      keys_.push_back(static_cast<std::uint64_t>(sum.row) << 32 | keys_.size());
      slots_[sum.slot] = -1;
    }
    if (!std::ranges::is_sorted(keys_)) std::ranges::sort(keys_);
    for (const std::uint64_t key : keys_) {
      const Sum& sum = sums_[static_cast<std::uint32_t>(key)];
      if (cancellation != 0 && !(std::abs(sum.value) > cancellation * sum.size)) continue;
      rows.push_back(sum.row);
      values.push_back(sum.value);
    }
    sums_.clear();
  }

 private:
  struct Sum {
    Node row;
    std::size_t slot;
    double value;
    double size;  ///< The sum of the sizes of its terms.
  };

  std::vector<Node> slots_;  ///< A place in `sums_`, or −1.
  std::vector<Sum> sums_;
  std::vector<std::uint64_t> keys_;  ///< A row, and below it the place of its sum.
  int shift_ = 0;
};

bool contains(const Pattern& large, const Pattern& small, Tasks& tasks) {
  return sum_over(small.columns, tasks, [&](Index j) {
           return std::ranges::includes(large.column(j), small.column(j)) ? 0 : 1;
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
  constexpr Index lookahead = 12;  // Columns. In a random order, each is a few cache misses.
  const Pattern& from = *matrix.pattern;
  const Index count = std::ssize(columns);
  Pattern pattern{from.rows, static_cast<Node>(count), Buffer<Index>(count + 1), {}};
  Buffer<Index> sources(count);
  pattern.starts[0] = 0;
  tasks.for_ranges(count, rows_per_task, [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) {
      sources[j] = from.starts[columns[j]];
      pattern.starts[j + 1] = from.starts[columns[j] + 1] - sources[j];
    }
  });
  std::partial_sum(pattern.starts.begin(), pattern.starts.end(), pattern.starts.begin());
  pattern.indices.resize(pattern.entries());
  Buffer<double> values(pattern.entries());
  tasks.for_ranges(count, columns_per_task, [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) {
      const Index later = sources[std::min(j + lookahead, count - 1)];
      __builtin_prefetch(from.indices.data() + later);
      __builtin_prefetch(matrix.values.data() + later);
      for (Index e = pattern.starts[j], source = sources[j]; e < pattern.starts[j + 1];
           ++e, ++source) {
        pattern.indices[e] = from.indices[source];
        values[e] = matrix.values[source];
      }
    }
  });
  return {std::make_shared<const Pattern>(std::move(pattern)), std::move(values)};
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
  // A range of columns is summed once, and copied into place when all the sizes are known.
  const Node columns = right.columns();
  Pattern pattern{left.rows(), columns, Buffer<Index>(columns + 1, 0), {}};
  const Index ranges = (columns + columns_per_task - 1) / columns_per_task;
  std::vector<std::pair<std::vector<Node>, std::vector<double>>> parts(ranges);
  tasks.for_ranges(columns, columns_per_task, [&](Index begin, Index end) {
    HashedColumn sums;
    std::vector<Node> rows;
    std::vector<double> values;
    for (Index j = begin; j < end; ++j) {
      Index terms = 0;
      for (const Node k : right.pattern->column(j)) terms += std::ssize(left.pattern->column(k));
      if (terms == 0) continue;
      sums.start(std::min<Index>(terms, left.rows()));
      for_column(right, j, [&](Node k, double factor) {
        for_column(left, k, [&](Node i, double value) { sums.add(i, value * factor); });
      });
      const Index before = std::ssize(rows);
      sums.finish(cancellation, rows, values);
      pattern.starts[j + 1] = std::ssize(rows) - before;
    }
    rows.shrink_to_fit();
    values.shrink_to_fit();
    parts[begin / columns_per_task] = {std::move(rows), std::move(values)};
  });
  std::partial_sum(pattern.starts.begin(), pattern.starts.end(), pattern.starts.begin());
  pattern.indices.resize(pattern.entries());
  Buffer<double> values(pattern.entries());
  tasks.for_each(ranges, [&](Index range) {
    const auto part = std::move(parts[range]);
    const Index first = pattern.starts[range * columns_per_task];
    std::ranges::copy(part.first, pattern.indices.begin() + first);
    std::ranges::copy(part.second, values.begin() + first);
  });
  return {std::make_shared<const Pattern>(std::move(pattern)), std::move(values)};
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
