// BᵀΛ⁻¹B for a sparse B. The nonzero rows of W = L⁻¹PB lie on the paths from B's rows to the root,
// and so do those of L⁻ᵀW that Bᵀ reads. A few columns give WᵀW; more are solved for in batches.
#include <algorithm>
#include <array>

#include "solver/dense/products.hpp"
#include "solver/numeric/placed_forms.hpp"
#include "solver/numeric/sweep.hpp"
#include "sparse/algebra.hpp"

namespace gmrf {
namespace {

/// A batch of right-hand sides, with only the rows that lie on the paths of some columns of B.
class PathRows {
 public:
  PathRows(const Factor& factor, const SparseMatrix& columns, Tasks& tasks)
      : factor_(factor),
        structure_(*factor.structure()),
        columns_(columns),
        tasks_(tasks),
        first_rows_(structure_.supernodes.size()) {}

  /// Starts again with W for the columns `batch`, on `reach`, which must contain their paths.
  void solve_forward(std::span<const Node> batch, const Paths& reach) {
    count_ = std::ssize(batch);
    rows_ = 0;
    for (Index s = 0; s < std::ssize(first_rows_); ++s) {
      if (reach.has_supernode(s))
        first_rows_[s] = std::exchange(rows_, rows_ + structure_.supernodes[s].pivots);
    }
    storage_.assign(dense::rectangle_size(count_, rows_), 0.0);
    for (Index k = 0; k < count_; ++k) {
      for_column(columns_, batch[k],
                 [&](Node i, double value) { *panels().at(k, row_of(i)) = value; });
    }
    const Paths own = paths_of(batch);
    Sweep(factor_, Sweep::Kind::solve, tasks_, dense::padded(count_), &own)
        .up([&](const Visit& visit) {
          dense::solve_forward(visit.front, sides_of(visit), visit.children, visit.team);
        });
  }

  void solve_backward(const Paths& reach) {
    Sweep(factor_, Sweep::Kind::solve, tasks_, dense::padded(count_), &reach)
        .down([&](const Visit& visit) {
          dense::solve_backward(visit.front, sides_of(visit), visit.children, visit.team);
        });
  }

  [[nodiscard]] Paths paths_of(std::span<const Node> which) const {
    Paths paths(structure_);
    for (const Node j : which) {
      for (const Node i : columns_.pattern->column(j))
        paths.add(structure_.supernode_at[structure_.position[i]]);
    }
    return paths;
  }

  /// The product of column j of B with each right-hand side.
  void products(Node j, std::span<double> result) {
    std::ranges::fill(result, 0.0);
    for_column(columns_, j, [&](Node i, double value) {
      const Index row = row_of(i);
      for (Index k = 0; k < count_; ++k) result[k] += value * *panels().at(k, row);
    });
  }

  /// The products of the right-hand sides with one another, column-major.
  void gram(std::span<double> result) {
    Buffer<double> storage(dense::Front::update_size(count_), 0.0);
    const dense::Panels negated = dense::Panels::triangle(storage.data());
    dense::negative_gram(negated, panels(), count_, rows_, &tasks_);
    for (Index j = 0; j < count_; ++j) {
      for (Index i = j; i < count_; ++i)
        result[i + count_ * j] = result[j + count_ * i] = 0 - *negated.at(i, j);
    }
  }

 private:
  /// Transposed, as the kernels take them.
  [[nodiscard]] dense::Panels panels() { return dense::Panels::rectangle(storage_.data(), rows_); }

  [[nodiscard]] Index row_of(Node node) const {
    const Node at = structure_.position[node];
    const Node s = structure_.supernode_at[at];
    return first_rows_[s] + at - structure_.supernodes[s].first;
  }

  [[nodiscard]] dense::Sides sides_of(const Visit& visit) {
    return {dense::padded(count_), panels().from(0, first_rows_[visit.index]),
            visit.front.update.data};
  }

  const Factor& factor_;
  const Structure& structure_;
  const SparseMatrix& columns_;
  Tasks& tasks_;
  Buffer<Node> first_rows_;  ///< Of each supernode on the paths.
  Buffer<double> storage_;
  Index count_ = 0;
  Node rows_ = 0;
};

}  // namespace

Buffer<double> Factor::inverse_form(const SparseMatrix& columns, Tasks& tasks) const {
  const Index count = columns.columns();
  Buffer<double> result(count * count);
  PathRows rows(*this, columns, tasks);
  tasks.begin(Phase::variances, 0);
  if (count <= sides_per_sweep) {
    const Buffer<Node> all = first_nodes(count);
    rows.solve_forward(all, rows.paths_of(all));
    rows.gram(result);
    return result;
  }
  // By symmetry, a batch need reach only its own columns and the later ones.
  const Buffer<Node> order = in_order_of_fronts(*structure_, *columns.pattern, tasks);
  std::array<double, sides_per_sweep> products{};
  for (std::span<const Node> left = order; !left.empty();) {
    const std::span<const Node> batch = left.first(std::min(std::ssize(left), sides_per_sweep));
    const Paths reach = rows.paths_of(left);
    rows.solve_forward(batch, reach);
    rows.solve_backward(reach);
    for (const Index j : left) {
      rows.products(static_cast<Node>(j), products);
      for (std::size_t k = 0; k < batch.size(); ++k)
        result[batch[k] + count * j] = result[j + count * batch[k]] = products[k];
    }
    left = left.subspan(batch.size());
  }
  return result;
}

}  // namespace gmrf
