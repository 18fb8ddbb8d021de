#include "field/group_products.hpp"

#include <array>
#include <numeric>

namespace gmrf {
namespace {

/// The rows that are gathered at once: with a few columns, they stay in the first-level cache.
constexpr Index piece_rows = 256;

/// sums ← piece · weights, four columns at a time so that each sum is stored less often.
void combine(const MatrixSpan& piece, const double* weights, double* __restrict sums) {
  std::fill_n(sums, piece.rows, 0.0);
  Index t = 0;
  for (; t + 4 <= piece.columns; t += 4) {
    const double* first = piece.column(t);
    const double* weight = weights + t;
    const Index step = piece.stride;
    if (weight[0] == 0 && weight[1] == 0 && weight[2] == 0 && weight[3] == 0) continue;
    for (Index k = 0; k < piece.rows; ++k) {
      sums[k] += weight[0] * first[k] + weight[1] * first[k + step] +
                 weight[2] * first[k + 2 * step] + weight[3] * first[k + 3 * step];
    }
  }
  for (; t < piece.columns; ++t) {
    for (Index k = 0; k < piece.rows; ++k) sums[k] += weights[t] * piece(k, t);
  }
}

/// With separate sums, which the compiler can keep in vectors.
double inner_product(const double* left, const double* right, Index count) {
  constexpr Index lanes = 8;
  std::array<double, lanes> sums{};
  Index k = 0;
  for (; k + lanes <= count; k += lanes) {
    for (Index lane = 0; lane < lanes; ++lane) sums[lane] += left[k + lane] * right[k + lane];
  }
  return std::inner_product(left + k, left + count, right + k,
                            std::reduce(sums.begin(), sums.end()));
}

/// One piece of multiply_by_group(), whose k-th row is row node(k) of the columns.
template <class NodeAt>
void multiply_piece(const MatrixSpan& source, const MatrixSpan& weights, const MatrixSpan& target,
                    Store store, const MatrixSpan& piece, const NodeAt& node) {
  for (Index t = 0; t < piece.columns; ++t) {
    for (Index k = 0; k < piece.rows; ++k) piece(k, t) = source(node(k), t);
  }
  std::array<double, piece_rows> sums;
  for (Index c = 0; c < weights.columns; ++c) {
    combine(piece, weights.column(c), sums.data());
    double* column = target.column(c);
    for (Index k = 0; k < piece.rows; ++k) {
      column[node(k)] = store == Store::add ? column[node(k)] + sums[k] : sums[k];
    }
  }
}

}  // namespace

void multiply_by_group(const Partition& groups, const MatrixSpan& source,
                       FunctionRef<MatrixSpan(Index)> weights, const MatrixSpan& target,
                       Store store, Tasks& tasks) {
  const Index grain = std::max(piece_rows, rows_per_task / std::max<Index>(source.columns, 1));
  tasks.for_ranges(source.rows, grain, [&](Index begin, Index end) {
    Buffer<double> scratch(std::min(piece_rows, source.rows) * source.columns);
    for (Index first = begin, rows = 0; first < end; first += rows) {
      const Node node = groups.item(first);
      const Node group = groups.part_of(node);
      rows = std::min({piece_rows, end - first, groups.start(group + 1) - first});
      const MatrixSpan small = weights(group);
      if (small.rows == 0) continue;
      const MatrixSpan piece(scratch.data(), rows, small.rows, rows);
      if (groups.item(first + rows - 1) == node + rows - 1) {
        multiply_piece(source, small, target, store, piece, [&](Index k) { return node + k; });
      } else {
        multiply_piece(source, small, target, store, piece,
                       [&](Index k) { return groups.item(first + k); });
      }
    }
  });
}

void group_gram(const Partition& groups, Index group, const MatrixSpan& columns,
                std::span<const double> scales, const MatrixSpan& result, Tasks& tasks) {
  constexpr Index dense_columns_per_task = 48;
  const Index last = groups.start(group + 1);
  tasks.for_ranges(result.columns, dense_columns_per_task, [&](Index begin, Index end) {
    Buffer<double> scratch(std::min(piece_rows, groups.size(group)) * end);
    for (Index first = groups.start(group); first < last; first += piece_rows) {
      const Index rows = std::min(piece_rows, last - first);
      const MatrixSpan piece(scratch.data(), rows, end, rows);
      for (Index t = 0; t < end; ++t) {
        for (Index k = 0; k < rows; ++k) {
          const Node i = groups.item(first + k);
          piece(k, t) = scales[i] * columns(i, t);
        }
      }
      for (Index s = 0; s < end; ++s) {
        for (Index t = std::max(s, begin); t < end; ++t) {
          result(t, s) = result(s, t) += inner_product(piece.column(s), piece.column(t), rows);
        }
      }
    }
  });
}

}  // namespace gmrf
