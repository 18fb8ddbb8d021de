#include "solver/symbolic/memory_plan.hpp"

#include <algorithm>
#include <queue>
#include <utility>

#include "solver/dense/kernels.hpp"
#include "solver/ordering/front_cost.hpp"

namespace gmrf {
namespace {

Index slot_size(const Supernode& supernode, SlotKind kind) {
  return kind == matrix_slot ? dense::Front::update_size(supernode.boundary())
                             : dense::padded(supernode.boundary());
}

/// A slot is needed from its supernode's turn until its parent's, in either direction. Fronts at
/// even and odd depths stack their slots from opposite ends of one block, so a parent's slot never
/// overlaps its children's and nothing has to be moved.
void place_slots(Structure& structure, Branch& branch, SlotKind kind,
                 const std::vector<std::uint8_t>& sides) {
  const auto is_exported = [&](const Supernode& supernode) {
    return supernode.parent >= branch.end;
  };
  std::array<Index, 2> heights{};
  Index& peak = branch.stack_size[kind];
  for (Node s = branch.begin; s < branch.end; ++s) {
    Supernode& supernode = structure.supernodes[s];
    const std::uint8_t side = sides[s - branch.begin];
    Index& height = is_exported(supernode) ? branch.export_size[kind] : heights[side];
    supernode.slot[kind] = std::exchange(height, height + slot_size(supernode, kind));
    peak = std::max(peak, heights[0] + heights[1]);
    if (supernode.parent < 0) heights[side] = supernode.slot[kind];
    Index children = 0;
    for_each_child(structure.supernodes, s, [&](Index child) {
      ++children;
      if (child >= branch.begin) heights[1 - side] = structure.supernodes[child].slot[kind];
    });
    branch.most_children = std::max(branch.most_children, children);
  }
  for (Node s = branch.begin; s < branch.end; ++s) {
    Supernode& supernode = structure.supernodes[s];
    if (sides[s - branch.begin] == 0 || is_exported(supernode)) continue;
    supernode.slot[kind] = peak - supernode.slot[kind] - slot_size(supernode, kind);
  }
}

struct Totals {
  Index columns = 0;
  Index nonzeros = 0;
  double flops = 0;
};

Totals plan_branch(Structure& structure, Node b) {
  Branch& branch = structure.branches[b];
  Totals totals;
  std::vector<std::uint8_t> sides(branch.end - branch.begin, 0);
  for (Node s = branch.end - 1; s >= branch.begin; --s) {
    Supernode& supernode = structure.supernodes[s];
    const Index pivots = supernode.pivots;
    const Index boundary = supernode.boundary();
    supernode.branch = b;
    if (supernode.parent >= 0 && supernode.parent < branch.end) {
      sides[s - branch.begin] = 1 - sides[supernode.parent - branch.begin];
    }
    totals.columns += dense::Front::columns_size(pivots, boundary);
    totals.nonzeros += pivots * (pivots + 1) / 2 + pivots * boundary;
    totals.flops += front_flops(pivots, boundary);
    branch.most_pivots = std::max(branch.most_pivots, pivots);
    branch.inversion_scratch =
        std::max(branch.inversion_scratch, dense::inversion_scratch(pivots, boundary));
  }
  for (const SlotKind kind : {matrix_slot, vector_slot})
    place_slots(structure, branch, kind, sides);
  return totals;
}

/// For each branch, the most that one thread holds while it inverts the branch's subtree.
std::vector<Index> serial_peaks(const std::vector<Branch>& branches) {
  std::vector<Index> peaks(branches.size());
  for (Index b = 0; b < std::ssize(branches); ++b) {
    Index waiting = 0;
    for_each_child(branches, b,
                   [&](Index child) { waiting += branches[child].export_size[matrix_slot]; });
    const Branch& branch = branches[b];
    peaks[b] = waiting + branch.export_size[matrix_slot] + branch.stack_size[matrix_slot] +
               branch.inversion_scratch;
    for_each_child(branches, b, [&](Index child) {
      waiting -= branches[child].export_size[matrix_slot];
      peaks[b] = std::max(peaks[b], waiting + peaks[child]);
    });
  }
  return peaks;
}

template <class T>
double bytes_of(const Buffer<T>& buffer) {
  return static_cast<double>(buffer.size() * sizeof(T));
}

}  // namespace

void plan_memory(Structure& structure, Tasks& tasks) {
  const Index count = std::ssize(structure.branches);
  std::vector<Totals> totals(count);
  tasks.for_each(count, [&](Index b) { totals[b] = plan_branch(structure, static_cast<Node>(b)); });
  for (Totals& own : totals) {
    structure.factor_size += std::exchange(own.columns, structure.factor_size);
    structure.nonzeros += own.nonzeros;
    structure.flops += own.flops;
  }
  tasks.for_each(count, [&](Index b) {
    Branch& branch = structure.branches[b];
    Index next = branch.columns = totals[b].columns;
    for (Node s = branch.begin; s < branch.end; ++s) {
      Supernode& supernode = structure.supernodes[s];
      supernode.columns = next;
      next += dense::Front::columns_size(supernode.pivots, supernode.boundary());
    }
    branch.columns_end = next;
  });
}

// Threads spread out over the largest subtrees, and may all be at their peaks at once.
Index workspace_size(const Structure& structure, int threads) {
  const std::vector<Index> peaks = serial_peaks(structure.branches);
  std::priority_queue<std::pair<Index, Index>> subtrees;
  subtrees.emplace(peaks.back(), std::ssize(peaks) - 1);
  Index together = peaks.back();
  Index most = together;
  while (!subtrees.empty() && std::ssize(subtrees) < threads) {
    const auto [peak, root] = subtrees.top();
    subtrees.pop();
    together -= peak;
    int started = 0;
    for_each_child(structure.branches, root, [&](Index child) {
      subtrees.emplace(peaks[child], child);
      together +=
          ++started <= threads ? peaks[child] : structure.branches[child].export_size[matrix_slot];
    });
    most = std::max(most, together);
  }
  return most;
}

double input_bytes(const Structure& structure) {
  const Pattern& pattern = *structure.pattern;
  const double analysis = bytes_of(pattern.starts) + bytes_of(pattern.indices) +
                          3 * bytes_of(structure.order) + bytes_of(structure.supernodes) +
                          2 * bytes_of(structure.rows) + bytes_of(structure.pieces) +
                          2 * bytes_of(structure.sources);
  return analysis + sizeof(double) * static_cast<double>(pattern.entries());
}

double peak_bytes(const Structure& structure, Backend backend, int threads) {
  constexpr double vectors = 3;  // A right-hand side, the mean and the variances.
  // CHOLMOD holds a factor of its own until it has been copied.
  const double factors = backend == Backend::cholmod ? 2.25 : 1;
  return input_bytes(structure) +
         sizeof(double) * (vectors * structure.size() + factors * structure.factor_size +
                           workspace_size(structure, threads));
}

}  // namespace gmrf
