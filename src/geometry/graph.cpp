// In a matrix of `links`, column j holds the weights that region j gives: it is Wᵀ, without zeros.
#include "gmrf/geometry/graph.hpp"

#include <cmath>

#include "sparse/algebra.hpp"
#include "sparse/components.hpp"
#include "sparse/import.hpp"
#include "support/format.hpp"

namespace gmrf {
namespace {

/// Two weights of one link may differ by this fraction, for the rounding in a file.
constexpr double weight_tolerance = 1e-3;
/// Standardised weights sum to 1 within this, even if they are printed to two digits.
constexpr double row_sum_tolerance = 0.05;

void check_region_count(Index size) {
  if (size < 1 || size > std::numeric_limits<Node>::max())
    throw InvalidInput(formatted("a graph needs from 1 to 2147483647 regions, not {}", size));
}

bool weights_agree(double first, double second) {
  return std::abs(first - second) <= weight_tolerance * std::max(first, second);
}

bool is_row_standardised(const SparseMatrix& links) {
  std::vector<double> sums(links.columns());
  bool is_symmetric = true;
  bool is_binary = true;
  for_each_entry(links, [&](Node i, Node j, double weight) {
    sums[j] += weight;
    is_symmetric = is_symmetric && (i == j || weights_agree(weight, links.at(j, i)));
    is_binary = is_binary && weight == 1;
  });
  return !is_symmetric && !is_binary && std::ranges::all_of(sums, [](double sum) {
    return sum == 0 || std::abs(sum - 1) < row_sum_tolerance;
  });
}

/// Walks along the links that go both ways, and scales the weights of each region that it reaches
/// so that the link it came by has one weight. That leaves one scale for each walk, which is
/// chosen to make its largest weight 1.
void undo_standardising(SparseMatrix& links) {
  const auto rescale = [&](Node region, double from, double to) {
    for (Index e = links.pattern->starts[region]; e < links.pattern->starts[region + 1]; ++e)
      links.values[e] = links.values[e] / from * to;
  };
  std::vector<bool> is_reached(links.columns());
  for (Node start = 0; start < links.columns(); ++start) {
    if (is_reached[start]) continue;
    is_reached[start] = true;
    std::vector<Node> walk{start};
    double largest = 0;
    for (std::size_t step = 0; step < walk.size(); ++step) {
      for_column(links, walk[step], [&, j = walk[step]](Node i, double weight) {
        if (i != j) largest = std::max(largest, weight);
        if (is_reached[i] || links.at(j, i) == 0) return;
        is_reached[i] = true;
        rescale(i, links.at(j, i), weight);
        walk.push_back(i);
      });
    }
    for (const Node region : walk) rescale(region, largest > 0 ? largest : 1, 1);
  }
}

}  // namespace

Graph::Graph(const std::vector<std::vector<Index>>& neighbours) {
  check_region_count(std::ssize(neighbours));
  const auto size = static_cast<Node>(neighbours.size());
  Buffer<Triplet> entries;
  for (Node j = 0; j < size; ++j) {
    for (const Index i : neighbours[j]) {
      if (i < 0 || i >= size)
        throw InvalidInput("region {} lists region {}, which does not exist", {j, i});
      entries.push_back({static_cast<Node>(i), j, 1});
    }
  }
  SparseMatrix links = from_triplets(size, size, entries);
  std::ranges::fill(links.values, 1.0);
  link_both_ways(links);
}

Graph::Graph(const SymmetricView& weights) {
  const Index size = weights.matrix.rows;
  check_region_count(size);
  Tasks tasks({.threads = 1});
  // import_symmetric() mirrors a triangle, and refuses what is not square.
  const SparseMatrix given = weights.triangle == Triangle::whole && size == weights.matrix.columns
                                 ? import_transposed(weights.matrix, "the weight matrix", tasks)
                                 : import_symmetric(weights, "the weight matrix", tasks);
  SparseMatrix links = build_columns(size, size, tasks, [&](Node j, const auto& emit) {
    for_column(given, j, [&](Node i, double weight) {
      if (weight > 0) emit(i, weight);
      if (weight < 0 && i != j)
        throw InvalidInput("the weight between regions {} and {} is negative", {j, i});
    });
  });
  if (is_row_standardised(links)) {
    undo_standardising(links);
    notes_.emplace_back(
        "the weights are row-standardised, so they are scaled back to symmetric ones, the largest "
        "of which is 1");
  }
  link_both_ways(links);
}

void Graph::link_both_ways(const SparseMatrix& links) {
  Buffer<Triplet> entries;
  for (Node j = 0; j < links.columns(); ++j) entries.push_back({j, j, 0});
  Index one_way = 0;
  for_each_entry(links, [&](Node i, Node j, double weight) {
    if (i == j) return;
    const double back = links.at(j, i);
    if (back == 0) {
      ++one_way;
      entries.push_back({j, i, weight});
    } else if (!weights_agree(weight, back)) {
      throw InvalidInput(
          "the weights are not symmetric: regions {} and {} give each other different ones. Give "
          "each link the mean of its two weights, or a weight of 1",
          {j, i});
    }
    entries.push_back({i, j, back == 0 ? weight : std::midpoint(weight, back)});
  });
  weights_ =
      std::make_shared<const SparseMatrix>(from_triplets(links.rows(), links.rows(), entries));
  if (one_way > 0) {
    notes_.push_back(
        formatted("links that are given only one way count both ways: {} of {}", one_way, edges()));
  }
}

Graph Graph::with_ids(RegionIds ids) const {
  if (ids.size() != size())
    throw InvalidInput(formatted("there are {} ids for {} regions", ids.size(), size()));
  Graph graph = *this;
  graph.ids_ = std::make_shared<const RegionIds>(std::move(ids));
  return graph;
}

Index Graph::size() const { return weights_->rows(); }

Index Graph::edges() const { return (weights_->pattern->entries() - size()) / 2; }

Index Graph::components() const {
  Tasks tasks({.threads = 1});
  return connected_components(*weights_, tasks).parts();
}

SparseView Graph::weights_view() const { return view_of(weights_); }

}  // namespace gmrf
