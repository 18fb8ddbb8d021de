// Σ = Λ⁻¹ streams down the tree a front at a time; only the entries asked for are kept.
#include <numeric>

#include "factor/sweep.hpp"
#include "sparse/columns.hpp"

namespace gmrf {
namespace {

/// read(visit, Σ's columns) for each front, or each on `paths`. The columns are laid out as L's.
template <class Read>
void invert(const Factor& factor, Workspace& workspace, const Paths* paths, Tasks& tasks,
            const Read& read) {
  tasks.begin(Phase::variances, factor.structure()->seconds);
  Sweep(factor, Sweep::Kind::invert, tasks, 0, paths).down([&](const Visit& visit) {
    dense::invert_front(visit.front, visit.children, visit.scratch, workspace, visit.team);
    read(visit.index, visit.supernode, static_cast<const double*>(visit.scratch));
  });
}

}  // namespace

void Factor::inverse_diagonal(std::span<double> result, Tasks& tasks) const {
  const Node* order = structure_->order.data();
  invert(*this, workspace_, nullptr, tasks,
         [&](Node /*s*/, const Supernode& supernode, const double* sigma) {
           for (Node j = 0; j < supernode.pivots; ++j) {
             result[order[supernode.first + j]] =
                 sigma[dense::Front::offset(supernode.pivots, j, j)];
           }
         });
}

SparseMatrix Factor::inverse_on_pattern(Tasks& tasks) const {
  constexpr Index lookahead = 16;  // Entries. On a mesh, each mirror image is a cache miss.
  const Structure& structure = *structure_;
  const Pattern& pattern = *structure.pattern;
  Buffer<double> values(pattern.entries());
  invert(*this, workspace_, nullptr, tasks,
         [&](Node /*s*/, const Supernode& supernode, const double* sigma) {
           const Index end = supernode.first_entry + supernode.entry_count;
           for (Index e = supernode.first_entry; e < end; ++e) {
             values[structure.sources[e]] = sigma[structure.targets[e]];
           }
         });
  tasks.for_ranges(pattern.columns, columns_per_task, [&](Index begin, Index end) {
    for (auto j = static_cast<Node>(begin); j < end; ++j) {
      for (Index e = pattern.starts[j]; e < pattern.starts[j + 1]; ++e) {
        const Node far = pattern.indices[std::min(e + 2 * lookahead, pattern.entries() - 1)];
        const Node near = pattern.indices[std::min(e + lookahead, pattern.entries() - 1)];
        __builtin_prefetch(&pattern.starts[far]);
        __builtin_prefetch(&pattern.indices[pattern.starts[near]]);
        __builtin_prefetch(&values[pattern.starts[near]]);
        const Node i = pattern.indices[e];
        if (structure.position[i] < structure.position[j]) values[e] = values[pattern.find(j, i)];
      }
    }
  });
  return {structure.pattern, std::move(values)};
}

void Factor::inverse_entries(std::span<const NodePair> pairs, std::span<double> result,
                             Tasks& tasks) const {
  const Structure& structure = *structure_;
  const auto positions = [&](const NodePair& pair) -> std::pair<Node, Node> {
    return std::minmax(structure.position[pair.row], structure.position[pair.column]);
  };
  const auto front_of = [&](const NodePair& pair) {
    return structure.supernode_at[positions(pair).first];
  };
  Buffer<Index> starts(structure.supernodes.size() + 2, 0);
  for (const NodePair& pair : pairs) ++starts[front_of(pair) + 2];
  Paths paths(structure);
  for (Node s = 0; s < std::ssize(structure.supernodes); ++s) {
    if (starts[s + 2] > 0) paths.add(s);
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Buffer<Index> by_front(pairs.size());
  for (Index p = 0; p < std::ssize(pairs); ++p) by_front[starts[front_of(pairs[p]) + 1]++] = p;

  invert(*this, workspace_, &paths, tasks,
         [&](Node s, const Supernode& supernode, const double* sigma) {
           for (Index k = starts[s]; k < starts[s + 1]; ++k) {
             const auto [column, row] = positions(pairs[by_front[k]]);
             result[by_front[k]] = sigma[dense::Front::offset(
                 supernode.pivots, structure.front_row(supernode, row), column - supernode.first)];
           }
         });
}

}  // namespace gmrf
