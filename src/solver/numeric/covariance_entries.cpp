// Chosen entries of Λ⁻¹, inside the fill or outside it.
#include "gmrf/solver/analysis.hpp"
#include "solver/numeric/covariance.hpp"
#include "sparse/algebra.hpp"
#include "support/constants.hpp"

namespace gmrf {
namespace {

/// The bytes for each requested pair: itself, its value and its place in the inversion's index.
constexpr double bytes_per_pair = 48;

/// Stored zeros at those of `pairs` that `pattern` lacks.
SparseMatrix links_of(std::span<const NodePair> pairs, const Pattern& pattern) {
  Buffer<Triplet> links;
  links.reserve(2 * pairs.size());
  for (const auto [i, j] : pairs) {
    if (pattern.find(i, j) >= 0) continue;
    links.push_back({i, j, 0});
    links.push_back({j, i, 0});
  }
  return from_triplets(pattern.rows, pattern.rows, links);
}

}  // namespace

/// The pairs outside the fill, each with the column that more of them share, and their places in
/// the request.
struct Inverse::Outside {
  Buffer<NodePair> pairs;
  Buffer<Index> places;
  Index columns = 0;

  /// The order of the pairs by key(pair).
  template <class Key>
  [[nodiscard]] Buffer<Index> order_by(const Key& key) const {
    Buffer<Index> order(pairs.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](Index k) { return key(pairs[k]); });
    return order;
  }
};

Inverse::Inverse(const Factor& factor, FunctionRef<SparseMatrix()> matrix, const Options& options,
                 Tasks& tasks)
    : factor_(factor),
      structure_(*factor.structure()),
      matrix_(matrix),
      options_(options),
      tasks_(tasks),
      size_(analysed_pattern(structure_)->rows) {
  const Analysis analysis(factor.structure(), options);
  nonzeros_ = static_cast<double>(analysis.factor_nonzeros());
  flops_ = analysis.flops();
}

Inverse::Outside Inverse::outside_fill(std::span<const NodePair> pairs) const {
  Buffer<char> is_inside(pairs.size());
  tasks_.for_ranges(std::ssize(pairs), rows_per_task, [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      is_inside[k] = static_cast<char>(is_in_fill(structure_, pairs[k].row, pairs[k].column));
    }
  });
  Outside outside;
  for (Index k = 0; k < std::ssize(pairs); ++k) {
    if (is_inside[k] != 0) continue;
    outside.pairs.push_back(pairs[k]);
    outside.places.push_back(k);
  }
  if (outside.pairs.empty()) return outside;
  Buffer<Index> uses(size_, 0);
  for (const auto [i, j] : outside.pairs) ++uses[i], ++uses[j];
  std::vector<bool> is_column(size_);
  for (auto& [i, j] : outside.pairs) {
    if (uses[i] > uses[j]) std::swap(i, j);
    outside.columns += is_column[j] ? 0 : 1;
    is_column[j] = true;
  }
  return outside;
}

double Inverse::paths_cost(std::span<const NodePair> pairs) const {
  constexpr std::size_t samples = 512;
  const std::size_t step = pairs.size() / samples + 1;
  double entries = 0;
  for (std::size_t k = 0; k < pairs.size(); k += step) {
    entries +=
        step * (path_entries(structure_, pairs[k].row) + path_entries(structure_, pairs[k].column));
  }
  const double batches = 2.0 * pairs.size() / sides_per_sweep;
  return solve_cost_per_entry * entries + batches * path_setup_cost_per_node * size_;
}

void Inverse::by_paths(const Outside& outside, std::span<double> result) const {
  const Buffer<Index> order = outside.order_by([&](NodePair pair) {
    return std::pair{elimination_position(structure_, pair.column),
                     elimination_position(structure_, pair.row)};
  });
  for (auto first = order.begin(); first != order.end();) {
    std::vector<Node> nodes;
    const auto column_of = [&](Node node) {
      const Index column = std::ranges::find(nodes, node) - nodes.begin();
      if (column == std::ssize(nodes)) nodes.push_back(node);
      return column;
    };
    auto last = first;
    for (; last != order.end() && std::ssize(nodes) + 2 <= sides_per_sweep; ++last) {
      column_of(outside.pairs[*last].row);
      column_of(outside.pairs[*last].column);
    }
    const Buffer<double> block = factor_.inverse_form(unit_columns(size_, nodes), tasks_);
    for (; first != last; ++first) {
      const auto [i, j] = outside.pairs[*first];
      result[outside.places[*first]] = block[column_of(i) + std::ssize(nodes) * column_of(j)];
    }
  }
}

void Inverse::by_columns(const Outside& outside, std::span<double> result) const {
  constexpr Index width = 8;
  const Buffer<Index> order = outside.order_by([](NodePair pair) { return pair.column; });
  const Columns storage(size_, std::min(width, outside.columns));
  for (auto first = order.begin(); first != order.end();) {
    std::vector<Node> nodes;
    auto last = first;
    for (; last != order.end(); ++last) {
      const Node node = outside.pairs[*last].column;
      if (!nodes.empty() && nodes.back() == node) continue;
      if (std::ssize(nodes) == width) break;
      nodes.push_back(node);
    }
    const Columns solved = storage.middle(0, std::ssize(nodes));
    copy_columns({}, solved, tasks_);
    for (Index c = 0; c < solved.columns; ++c) solved(nodes[c], c) = 1;
    factor_.solve(solved, tasks_);
    for (Index c = 0; first != last; ++first) {
      const auto [i, j] = outside.pairs[*first];
      c += nodes[c] == j ? 0 : 1;
      result[outside.places[*first]] = solved(i, c);
    }
  }
}

double Inverse::refactoring_cost() const {
  return analysis_cost_per_entry * analysed_pattern(structure_)->entries() + 3 * flops_;
}

std::unique_ptr<Factor> Inverse::augmented(SparseMatrix links, double budget) const {
  const SparseMatrix matrix = add(matrix_(), links, tasks_);
  links = {};
  const Analysis analysis(analyse(matrix.pattern, options_, tasks_), options_);
  const bool fits = analysis.peak_memory() <= memory_left(options_);
  if (!fits || 3 * analysis.flops() > budget) return nullptr;
  auto factor = std::make_unique<Factor>(analysis.structure(), options_);
  factor->refactor(matrix, tasks_);
  return factor;
}

Buffer<double> Inverse::entries(std::span<const NodePair> pairs, std::optional<Route> route) const {
  require_memory("the request for covariances", bytes_per_pair * pairs.size(), options_);
  Buffer<double> result(pairs.size());
  if (pairs.empty()) return result;
  const Outside outside = outside_fill(pairs);
  if (outside.pairs.empty()) {
    factor_.inverse_entries(pairs, result, tasks_);
    return result;
  }

  const double paths = paths_cost(outside.pairs);
  const double columns = solve_cost_per_entry * nonzeros_ * std::max<Index>(outside.columns, 4);
  const double solving = route ? infinity : std::min(paths, columns);
  if (route ? route == Route::augmented : refactoring_cost() < solving) {
    // The new factor has its own ordering, so pairs inside the old fill must join its pattern too.
    if (const auto wider = augmented(links_of(pairs, *analysed_pattern(structure_)), solving)) {
      wider->inverse_entries(pairs, result, tasks_);
      return result;
    }
  }

  if (outside.pairs.size() < pairs.size()) {
    // Pairs outside the fill are replaced by one inside it, whose value is overwritten afterwards.
    const NodePair stand_in = *std::ranges::find_if(
        pairs, [&](NodePair pair) { return is_in_fill(structure_, pair.row, pair.column); });
    Buffer<NodePair> inside(pairs.begin(), pairs.end());
    for (const Index place : outside.places) inside[place] = stand_in;
    factor_.inverse_entries(inside, result, tasks_);
  }
  if (route ? route == Route::paths : paths < columns) {
    by_paths(outside, result);
  } else {
    by_columns(outside, result);
  }
  return result;
}

}  // namespace gmrf
