#include "field/statements.hpp"

#include <cmath>

#include "field/contributions.hpp"

namespace gmrf {

std::vector<Pin> merge_pins(std::vector<Pin> first, std::span<const Pin> second) {
  first.insert(first.end(), second.begin(), second.end());
  std::ranges::stable_sort(first, {}, &Pin::node);
  const auto share_node = [](const Pin& a, const Pin& b) { return a.node == b.node; };
  first.erase(std::unique(first.begin(), first.end(), share_node), first.end());
  return first;
}

Statements constraint_statements(const Definition& definition, std::span<const Node> which,
                                 Tasks& tasks) {
  if (which.empty()) return {no_columns(definition.free_size()), {}, {}};
  const SparseMatrix& basis = definition.constraints->basis;
  return {std::ssize(which) == basis.columns() ? duplicate(basis, tasks)
                                               : select_columns(basis, which, tasks),
          Buffer<double>(which.size(), 0.0),
          select_rows(definition.constraints->basis_targets, which)};
}

Statements contribution_statements(const Definition& definition, const Contribution& contribution,
                                   const Columns& centre, Tasks& tasks) {
  Statements statements{
      definition.on_free_nodes(contribution.rows, tasks), contribution.deviations,
      Columns(contribution.data, contribution.count(), definition.channels, tasks)};
  for (double& variance : statements.variances) variance *= variance;
  add_transposed_product(contribution.rows, centre, -1, statements.targets, tasks);
  return statements;
}

Statements release_statements(std::span<const Pin> pins, Node size) {
  Buffer<Node> nodes;
  Buffer<double> variances;
  for (const auto [node, weight] : pins) {
    nodes.push_back(node);
    variances.push_back(-1 / weight);
  }
  return {unit_columns(size, nodes), std::move(variances), {}};
}

Statements coupling_statements(const SparseMatrix& precision, std::span<const Node> hubs,
                               double sign, Tasks& tasks) {
  const auto list = [&](Node k, const auto& emit) {
    const Node hub = hubs[k];
    const double scale = std::sqrt(2 * precision.at(hub, hub));  // α² = Λ_ii keeps p and q small.
    for_column(precision, hub, [&](Node i, double value) {
      // A coupling between two hubs belongs to the later one.
      if (i > hub && std::ranges::binary_search(hubs, i)) return;
      emit(i, (i == hub ? 1 : sign) * value / scale);
    });
  };
  return {build_columns(precision.rows(), std::ssize(hubs), tasks, list),
          Buffer<double>(hubs.size(), sign),
          {}};
}

Statements concatenate(const Statements& first, const Statements& second, Tasks& tasks) {
  Statements both{side_by_side(first.rows, second.rows, tasks), first.variances, {}};
  both.variances.insert(both.variances.end(), second.variances.begin(), second.variances.end());
  both.targets = Columns({}, both.rows.columns(), first.targets.columns, tasks);
  copy_columns(first.targets,
               {both.targets.data, first.rows.columns(), both.targets.columns, both.targets.stride},
               tasks);
  return both;
}

Statements select(const Statements& statements, std::span<const Node> which, Tasks& tasks) {
  Statements selected{
      select_columns(statements.rows, which, tasks), {}, select_rows(statements.targets, which)};
  for (const Node row : which) selected.variances.push_back(statements.variances[row]);
  return selected;
}

}  // namespace gmrf
