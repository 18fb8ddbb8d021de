// A Schur complement is a factorisation that stops early: with only b eliminated, each connected
// piece of b is one tree, and its root's update matrix is that piece's −Λ_ab Λ_bb⁻¹ Λ_ba.
#include "solver/numeric/schur.hpp"

#include <algorithm>

#include "gmrf/support/errors.hpp"
#include "solver/numeric/factor.hpp"
#include "solver/ordering/ordering.hpp"
#include "solver/symbolic/structure.hpp"
#include "sparse/algebra.hpp"

namespace gmrf {
namespace {

/// For each entry of a triangle: its triplet, two sorted copies, and both triangles of the result.
constexpr double bytes_per_entry = sizeof(Triplet) + 4 * (sizeof(Node) + sizeof(double));

/// Λ_bb in Λ's numbering, with each kept node alone and of precision 1.
SparseMatrix without_kept(const SparseMatrix& precision, const Buffer<Node>& kept_as) {
  const Pattern& whole = *precision.pattern;
  Pattern pattern{whole.rows, whole.columns, Buffer<Index>(whole.starts.size(), 0), {}};
  Buffer<double> values;
  pattern.indices.reserve(whole.entries());
  values.reserve(whole.entries());
  for_each_entry(precision, [&](Node i, Node j, double value) {
    const bool is_eliminated = kept_as[i] < 0 && kept_as[j] < 0;
    if (!is_eliminated && i != j) return;
    pattern.indices.push_back(i);
    values.push_back(is_eliminated ? value : 1);
    pattern.starts[j + 1] = std::ssize(values);
  });
  return {std::make_shared<const Pattern>(std::move(pattern)), std::move(values)};
}

Triplet in_lower_triangle(Node i, Node j, double value) {
  return {std::max(i, j), std::min(i, j), value};
}

/// Writes the lower triangle of a root's update matrix, in the result's numbering.
void copy_clique(const Structure& structure, const Supernode& root, const dense::Panels& update,
                 const Buffer<Node>& kept_as, Triplet* next) {
  const std::span<const Node> rows = structure.boundary_of(root);
  for (Index i = 0; i < std::ssize(rows); ++i) {
    for (Index j = 0; j <= i; ++j) {
      *next++ = in_lower_triangle(kept_as[structure.order[rows[i]]],
                                  kept_as[structure.order[rows[j]]], *update.at(i, j));
    }
  }
}

[[noreturn]] void explain_failure(const SparseMatrix& eliminated, const Structure& partial,
                                  const Options& options, Tasks& tasks) {
  Factor factor(analyse_in_order(eliminated.pattern, partial.order, tasks), options);
  factor.refactor(eliminated, tasks);
  // Λ_bb failed to factor in one ordering but not in another, so it is singular within rounding.
  const Buffer<double> pivots = factor.pivots(tasks);
  const Node node = *std::ranges::min_element(
      partial.order, {}, [&](Node j) { return pivots[j] / eliminated.at(j, j); });
  throw NotPositiveDefinite(NotPositiveDefinite::Cause::singular,
                            "the precision is singular: node {} can move freely", {node});
}

}  // namespace

SparseMatrix schur_complement(const SparseMatrix& precision, std::span<const Node> keep,
                              const Options& options, Tasks& tasks) {
  const auto kept = static_cast<Node>(keep.size());
  const Buffer<Node> kept_as = positions_in(keep, precision.rows());

  tasks.begin(Phase::analyse, 0);
  Buffer<Node> order =
      find_ordering(*without_kept(precision, kept_as).pattern, options, tasks).order;
  std::erase_if(order, [&](Node node) { return kept_as[node] >= 0; });
  const std::shared_ptr<const Structure> structure =
      analyse_in_order(precision.pattern, order, tasks);

  Buffer<Triplet> entries;
  for_each_entry(precision, [&](Node i, Node j, double value) {
    if (kept_as[j] >= 0 && kept_as[i] >= kept_as[j])
      entries.push_back({kept_as[i], kept_as[j], value});
  });
  Buffer<Index> clique_starts(structure->supernodes.size());
  Index count = std::ssize(entries);
  for (std::size_t s = 0; s < clique_starts.size(); ++s) {
    const Supernode& supernode = structure->supernodes[s];
    clique_starts[s] = count;
    if (supernode.parent < 0) count += Index{supernode.boundary()} * (supernode.boundary() + 1) / 2;
  }
  require_memory("the marginal is too dense: with up to " + std::to_string(count) +
                     " entries in a triangle, it",
                 bytes_per_entry * count + sizeof(double) * structure->factor_size, options);
  entries.resize(count);

  const auto copy = [&](Node s, const dense::Panels& update) {
    copy_clique(*structure, structure->supernodes[s], update, kept_as,
                entries.data() + clique_starts[s]);
  };
  if (!Factor(structure, options).factorise_in_part(precision.values, copy, tasks)) {
    explain_failure(without_kept(precision, kept_as), *structure, options, tasks);
  }
  return mirror(from_triplets(kept, kept, entries), Triangle::lower);
}

}  // namespace gmrf
