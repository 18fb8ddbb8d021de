#include "gmrf/geometry/graph.hpp"

#include "sparse/algebra.hpp"
#include "sparse/components.hpp"
#include "sparse/import.hpp"

namespace gmrf {
namespace {

void check_size(Index size) {
  if (size < 1 || size > std::numeric_limits<Node>::max()) {
    throw InvalidInput("a graph needs from 1 to 2147483647 regions, not " + std::to_string(size));
  }
}

/// The matrix with zeros on its diagonal, and with none stored elsewhere.
std::shared_ptr<const SparseMatrix> off_diagonal(const SparseMatrix& matrix, Tasks& tasks) {
  return std::make_shared<const SparseMatrix>(
      build_columns(matrix.rows(), matrix.columns(), tasks, [&](Node j, const auto& emit) {
        for_column(matrix, j, [&](Node i, double weight) {
          if (i == j || weight != 0) emit(i, i == j ? 0 : weight);
        });
      }));
}

}  // namespace

Graph::Graph(const std::vector<std::vector<Index>>& neighbours) {
  check_size(std::ssize(neighbours));
  const auto size = static_cast<Node>(neighbours.size());
  Buffer<Triplet> entries;
  for (Node j = 0; j < size; ++j) {
    entries.push_back({j, j, 1});
    for (const Index i : neighbours[j]) {
      if (i < 0 || i >= size)
        throw InvalidInput("region {} lists region {}, which does not exist", {j, i});
      entries.push_back({static_cast<Node>(i), j, 1});
    }
  }
  SparseMatrix matrix = from_triplets(size, size, entries);
  std::ranges::fill(matrix.values, 1.0);
  for_each_entry(matrix, [&](Node i, Node j, double /*weight*/) {
    if (matrix.pattern->find(j, i) < 0) {
      throw InvalidInput("region {} lists region {} as a neighbour, but is not listed by it",
                         {j, i});
    }
  });
  Tasks tasks({.threads = 1});
  weights_ = off_diagonal(matrix, tasks);
}

Graph::Graph(const SymmetricView& weights) {
  check_size(weights.matrix.rows);
  Tasks tasks({.threads = 1});
  weights_ = off_diagonal(import_symmetric(weights, "the weight matrix", tasks), tasks);
  for_each_entry(*weights_, [](Node i, Node j, double weight) {
    if (weight < 0) throw InvalidInput("the weight between regions {} and {} is negative", {j, i});
  });
}

Index Graph::size() const { return weights_->rows(); }

Index Graph::edges() const { return (weights_->pattern->entries() - size()) / 2; }

Index Graph::components() const {
  Tasks tasks({.threads = 1});
  return connected_components(*weights_, tasks).parts();
}

SparseView Graph::weights_view() const { return view_of(weights_); }

}  // namespace gmrf
