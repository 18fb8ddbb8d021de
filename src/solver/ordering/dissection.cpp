#include "solver/ordering/dissection.hpp"

#include <algorithm>

#include "solver/ordering/domain.hpp"
#include "solver/ordering/kronecker.hpp"
#include "solver/ordering/product.hpp"
#include "solver/ordering/shape.hpp"

namespace gmrf::ordering {
namespace {

/// Lists the ordinary nodes in increasing order and then the hubs. Returns how many are ordinary.
Node set_hubs_aside(const Pattern& graph, Buffer<Node>& order, Buffer<Node>& slots) {
  const Node most = most_ordinary_degree(graph);
  Node ordinary = 0;
  Node first_hub = graph.columns;
  for (Node node = 0; node < graph.columns; ++node) {
    const bool is_hub = degree(graph, node) > most;
    slots[node] = is_hub ? removed : live;
    order[is_hub ? --first_hub : ordinary++] = node;
  }
  return ordinary;
}

std::optional<EliminationTree> dissect_if(bool only_meshes, const Pattern& graph,
                                          std::span<const Node> weights, const Stakes& stakes,
                                          Tasks& tasks);

/// Dissects the two factors of a product, and combines their trees. False if one is refused.
bool dissect_product(bool only_meshes, const Kronecker& product, const Stakes& stakes, Node parent,
                     Draft& draft, Tasks& tasks) {
  const std::array factors{&product.outer, &product.inner};
  std::array<std::optional<EliminationTree>, 2> trees;
  tasks.for_each(2, [&](Index k) {
    const Stakes raised{stakes.weight * factors[1 - k]->columns, stakes.factorisations};
    trees[k] = dissect_if(only_meshes, *factors[k], {}, raised, tasks);
  });
  const auto& [outer, inner] = trees;
  if (!outer || !inner) return false;
  order_product(*outer, *inner, product.first, stakes.weight, parent, draft);
  return true;
}

std::optional<EliminationTree> dissect_if(bool only_meshes, const Pattern& graph,
                                          std::span<const Node> weights, const Stakes& stakes,
                                          Tasks& tasks) {
  if (graph.columns == 0) return EliminationTree{};
  Draft draft(graph.columns);
  Buffer<Node> slots(graph.columns);
  const Node top = set_hubs_aside(graph, draft.order, slots);
  const std::span<const Node> ordinary = std::span(draft.order).first(top);
  const Node parent = top < graph.columns ? top : Draft::no_parent;
  if (top < graph.columns) draft.add_block(top, graph.columns, Draft::no_parent);

  const std::optional<Kronecker> product = find_kronecker(graph, ordinary, tasks);
  if (!product || !dissect_product(only_meshes, *product, stakes, parent, draft, tasks)) {
    Subgraph subgraph = extract(graph, ordinary, slots.data());
    if (only_meshes && !looks_like_mesh(subgraph)) return std::nullopt;
    dissect_subgraph(std::move(subgraph), stakes, parent, draft, tasks);
  }
  EliminationTree tree = tree_of_draft(std::move(draft), tasks);
  count_boundaries(graph, weights, tree, tasks);
  return tree;
}

}  // namespace

EliminationTree dissect(const Pattern& graph, std::span<const Node> weights, const Stakes& stakes,
                        Tasks& tasks) {
  return dissect_if(/*only_meshes=*/false, graph, weights, stakes, tasks).value();
}

std::optional<EliminationTree> dissect_mesh(const Pattern& graph, std::span<const Node> weights,
                                            const Stakes& stakes, Tasks& tasks) {
  return dissect_if(/*only_meshes=*/true, graph, weights, stakes, tasks);
}

}  // namespace gmrf::ordering
