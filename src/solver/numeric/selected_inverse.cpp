// Σ = Λ⁻¹ streams down the tree a front at a time; only the entries asked for are kept.
#include <numeric>

#include "solver/numeric/substitution.hpp"
#include "sparse/columns.hpp"

namespace gmrf {
namespace {

/// read(visit) for each front, or each on `paths`. Its scratch has Σ's columns, laid out as L's.
/// Any `columns` get their backward substitution in the same pass.
template <class Read>
void invert(const Factor& factor, Workspace& workspace, const Paths* paths, Tasks& tasks,
            const Read& read, const MatrixSpan& columns = {}) {
  tasks.begin(Phase::variances, factor.structure()->seconds);
  const auto work = [&](const Visit& visit) {
    dense::invert_front(visit.front, visit.children, visit.scratch, workspace, visit.team);
    read(visit);
  };
  Sweep inverting(factor, Sweep::Kind::invert, tasks, 0, paths);
  if (columns.data == nullptr) return inverting.down(work);
  Sweep solving(factor, Sweep::Kind::solve, tasks, columns.columns);
  const Substitute<Substitution::backward> substitute{*factor.structure(), columns};
  Sweep::descend({{solving, solving.downward(substitute)}, {inverting, inverting.downward(work)}});
}

Buffer<std::uint32_t> entries_in_factor(const Structure& structure, Tasks& tasks) {
  constexpr Index lookahead = 16;  // Entries. On a mesh, each mirror image is a cache miss.
  const Pattern& pattern = *structure.pattern;
  Buffer<std::uint32_t> twins(pattern.entries());
  tasks.for_ranges(pattern.columns, columns_per_task, [&](Index begin, Index end) {
    for (auto j = static_cast<Node>(begin); j < end; ++j) {
      for (Index e = pattern.starts[j]; e < pattern.starts[j + 1]; ++e) {
        const Node far = pattern.indices[std::min(e + 2 * lookahead, pattern.entries() - 1)];
        const Node near = pattern.indices[std::min(e + lookahead, pattern.entries() - 1)];
        __builtin_prefetch(&pattern.starts[far]);
        __builtin_prefetch(&pattern.indices[pattern.starts[near]]);
        const Node i = pattern.indices[e];
        twins[e] = static_cast<std::uint32_t>(
            structure.position[i] < structure.position[j] ? pattern.find(j, i) : e);
      }
    }
  });
  return twins;
}

}  // namespace

void Factor::inverse_diagonal(std::span<double> result, Tasks& tasks,
                              const MatrixSpan& half_solved) const {
  if (half_solved.columns > sides_per_sweep) {
    correlate(half_solved, tasks);
    return inverse_diagonal(result, tasks);
  }
  const Node* order = structure_->order.data();
  const auto read = [&](const Visit& visit) {
    const Supernode& supernode = visit.supernode;
    for (Node j = 0; j < supernode.pivots; ++j) {
      result[order[supernode.first + j]] =
          visit.scratch[dense::Front::offset(supernode.pivots, j, j)];
    }
  };
  invert(*this, workspace_, nullptr, tasks, read, half_solved);
}

void Factor::inverse_fronts(const Paths& paths, FunctionRef<void(Node, const dense::Front&)> read,
                            Tasks& tasks) const {
  invert(*this, workspace_, &paths, tasks, [&](const Visit& visit) {
    const dense::Front& front = visit.front;
    read(visit.index,
         dense::Front::over(front.pivots, front.boundary, visit.scratch, front.update.data));
  });
}

SparseMatrix Factor::inverse_on_pattern(Tasks& tasks) const {
  const Structure& structure = *structure_;
  const Pattern& pattern = *structure.pattern;
  Buffer<double> values(pattern.entries());
  invert(*this, workspace_, nullptr, tasks, [&](const Visit& visit) {
    const Supernode& supernode = visit.supernode;
    const Index end = supernode.first_entry + supernode.entry_count;
    for (Index e = supernode.first_entry; e < end; ++e) {
      values[structure.sources[e]] = visit.scratch[structure.targets[e]];
    }
  });
  const auto& twins = entries_in_factor_.get([&] { return entries_in_factor(structure, tasks); });
  tasks.for_ranges(pattern.entries(), rows_per_task, [&](Index begin, Index end) {
    // Listed first, since a branch on which triangle an entry is in cannot be predicted.
    Buffer<std::uint32_t> mirrored(end - begin);
    Index count = 0;
    for (Index e = begin; e < end; ++e) {
      mirrored[count] = static_cast<std::uint32_t>(e);
      count += twins[e] == e ? 0 : 1;
    }
    for (Index k = 0; k < count; ++k) values[mirrored[k]] = values[twins[mirrored[k]]];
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

  invert(*this, workspace_, &paths, tasks, [&](const Visit& visit) {
    const Supernode& supernode = visit.supernode;
    for (Index k = starts[visit.index]; k < starts[visit.index + 1]; ++k) {
      const auto [column, row] = positions(pairs[by_front[k]]);
      result[by_front[k]] = visit.scratch[dense::Front::offset(
          supernode.pivots, structure.front_row(supernode, row), column - supernode.first)];
    }
  });
}

}  // namespace gmrf
