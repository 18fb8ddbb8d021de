#include "field/group_products.hpp"

#include "solver/dense/blocks.hpp"
#include "solver/dense/products.hpp"

namespace gmrf {
namespace {

using dense::Panels;

/// A task has at least this many rows, to pay for rearranging the weights.
constexpr Index least_task_rows = 8 * dense::block_rows;
/// The rows that one Gram product sums over.
constexpr Index gram_rows = 4 * dense::most_block_depth;

/// The products of one task, a piece of a group at a time.
class PieceProducts {
 public:
  /// Stores the weights W as −Wᵀ, the form that the dense kernels multiply by.
  void set_weights(const MatrixSpan& weights) {
    depth_ = weights.rows;
    columns_ = weights.columns;
    weights_.assign(dense::rectangle_size(columns_, depth_), 0.0);
    const Panels negated = Panels::rectangle(weights_.data(), depth_);
    for (Index c = 0; c < columns_; ++c) {
      for (Index t = 0; t < depth_; ++t) *negated.at(c, t) = -weights(t, c);
    }
  }

  /// For at most block_rows rows, the k-th of which is row node(k) of the columns.
  template <class NodeAt>
  void multiply(const MatrixSpan& contribution, const MatrixSpan& target, Store store, Index rows,
                const NodeAt& node) {
    if (depth_ == 0) return;
    storage_.resize(dense::rectangle_size(rows, depth_ + columns_));
    const Panels piece = Panels::rectangle(storage_.data(), depth_);
    const Panels sums = Panels::rectangle(piece.at(dense::padded(rows), 0), columns_);
    std::fill(piece.at((rows - 1) & -dense::tile, 0), sums.data, 0.0);
    for_each_cell(piece, rows, depth_,
                  [&](double& cell, Index k, Index t) { cell = contribution(node(k), t); });
    dense::negative_product(sums, piece, Panels::rectangle(weights_.data(), depth_), rows, columns_,
                            depth_);
    for_each_cell(sums, rows, columns_, [&](double sum, Index k, Index c) {
      target(node(k), c) = store == Store::add ? target(node(k), c) + sum : sum;
    });
  }

 private:
  /// Whole panels have a fixed length, so that consecutive rows are moved as vectors.
  template <class Visit>
  static void for_each_cell(const Panels& panels, Index rows, Index columns, const Visit& visit) {
    const Index whole = rows & -dense::tile;
    for (Index j = 0; j < columns; ++j) {
      double* cells = panels.at(0, j);
      for (Index first = 0; first < whole; first += dense::tile, cells += panels.stride) {
        for (Index k = 0; k < dense::tile; ++k) visit(cells[k], first + k, j);
      }
      for (Index k = whole; k < rows; ++k) visit(cells[k - whole], k, j);
    }
  }

  Buffer<double> weights_;
  Buffer<double> storage_;
  Index depth_ = 0;
  Index columns_ = 0;
};

}  // namespace

void multiply_by_group(const Partition& groups, const MatrixSpan& contribution,
                       FunctionRef<MatrixSpan(Index)> weights, const MatrixSpan& target,
                       Store store, Tasks& tasks) {
  const Index grain =
      std::max(least_task_rows, rows_per_task / std::max<Index>(contribution.columns, 1));
  tasks.for_ranges(contribution.rows, grain, [&](Index begin, Index end) {
    PieceProducts products;
    for (Index first = begin, rows = 0; first < end; first += rows) {
      const Node node = groups.item(first);
      const Node group = groups.part_of(node);
      if (first == begin || first == groups.start(group)) products.set_weights(weights(group));
      rows = std::min({dense::block_rows, end - first, groups.start(group + 1) - first});
      if (groups.item(first + rows - 1) == node + rows - 1) {
        products.multiply(contribution, target, store, rows, [&](Index k) { return node + k; });
      } else {
        products.multiply(contribution, target, store, rows,
                          [&](Index k) { return groups.item(first + k); });
      }
    }
  });
}

void group_gram(const Partition& groups, Index group, const MatrixSpan& columns,
                std::span<const double> scales, const MatrixSpan& result, Tasks& tasks) {
  const Index width = result.columns;
  const Index depth = std::min(gram_rows, groups.size(group));
  const Index piece_size = dense::rectangle_size(width, depth);
  Buffer<double> storage(piece_size + dense::Front::update_size(width), 0.0);
  const Panels transposed = Panels::rectangle(storage.data(), depth);
  const Panels negated = Panels::triangle(storage.data() + piece_size);
  const Index last = groups.start(group + 1);
  for (Index first = groups.start(group); first < last; first += depth) {
    const Index rows = std::min(depth, last - first);
    for (Index t = 0; t < width; ++t) {
      double* cells = transposed.at(t, 0);
      for (Index k = 0; k < rows; ++k) {
        const Node i = groups.item(first + k);
        cells[dense::tile * k] = scales[i] * columns(i, t);
      }
    }
    dense::negative_gram(negated, transposed, width, rows,
                         width > dense::kernel_rows ? &tasks : nullptr);
    for (Index s = 0; s < width; ++s) {
      for (Index t = s; t < width; ++t) result(t, s) = result(s, t) -= *negated.at(t, s);
    }
  }
}

}  // namespace gmrf
