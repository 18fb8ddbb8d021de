#include "solver/ordering/ordering.hpp"

#include <bit>
#include <boost/test/unit_test.hpp>
#include <numeric>
#include <set>
#include <vector>

#include "common/random_fields.hpp"
#include "solver/ordering/band_cut.hpp"
#include "solver/ordering/front_cost.hpp"
#include "solver/ordering/kronecker.hpp"
#include "solver/ordering/twins.hpp"

using namespace gmrf;
using namespace gmrf::testing;

namespace {

Pattern pattern_of(const Graph& graph) {
  std::vector<Triplet> entries;
  entries.reserve(graph.nodes + 2 * graph.edges.size());
  for (Node node = 0; node < graph.nodes; ++node) entries.push_back({node, node, 1});
  for (const auto& [from, to] : graph.edges) {
    entries.push_back({from, to, 1});
    entries.push_back({to, from, 1});
  }
  return *from_triplets(graph.nodes, graph.nodes, entries).pattern;
}

/// The pattern of a Kronecker product.
Graph product(const Graph& outer, const Graph& inner) {
  const Pattern a = pattern_of(outer);
  const Pattern b = pattern_of(inner);
  Graph result{outer.name + " x " + inner.name, outer.nodes * inner.nodes, {}};
  for (Node pair = 0; pair < result.nodes; ++pair) {
    for (const Node i : a.column(pair / inner.nodes)) {
      for (const Node j : b.column(pair % inner.nodes)) {
        if (i * inner.nodes + j < pair) result.edges.emplace_back(pair, i * inner.nodes + j);
      }
    }
  }
  return result;
}

Graph clique(int nodes) {
  Graph graph{"clique", nodes, {}};
  for (int j = 0; j < nodes; ++j) {
    for (int i = 0; i < j; ++i) graph.edges.emplace_back(i, j);
  }
  return graph;
}

/// A square of points, each moved at random and joined to those within 2.2 spacings.
Graph irregular_mesh(int side, Random& random) {
  std::uniform_real_distribution<double> jitter(-0.5, 0.5);
  std::vector<std::pair<double, double>> places;
  Graph graph{"irregular mesh", side * side, {}};
  for (int node = 0; node < graph.nodes; ++node) {
    const double x = node % side + jitter(random);
    const int row = node / side;
    places.emplace_back(x, row + jitter(random));
    for (int other = std::max(0, node - 3 * side - 3); other < node; ++other) {
      const double dx = x - places[other].first;
      const double dy = places[node].second - places[other].second;
      if (dx * dx + dy * dy < 2.2 * 2.2) graph.edges.emplace_back(node, other);
    }
  }
  return shuffled(graph, random);
}

Graph cylinder(int side) {
  Graph graph = grid_graph(side, side);
  graph.name = "cylinder";
  for (int row = 0; row < side; ++row) graph.edges.emplace_back(row * side, (row + 1) * side - 1);
  return graph;
}

Graph with_hubs(Graph graph, int hubs) {
  const int ordinary = graph.nodes;
  graph.name += " with hubs";
  for (; graph.nodes < ordinary + hubs; ++graph.nodes) {
    for (int node = 0; node < ordinary; ++node) graph.edges.emplace_back(node, graph.nodes);
  }
  return graph;
}

Graph with_long_edges(Graph graph, int count, Random& random) {
  graph.name += " with long edges";
  for (int k = 0; k < count; ++k) {
    const std::vector<int> ends = random_nodes(graph.nodes, 2, random);
    graph.edges.emplace_back(ends[0], ends[1]);
  }
  return graph;
}

/// Joins nodes that are at most two edges apart.
Graph squared(Graph graph) {
  const Pattern pattern = pattern_of(graph);
  graph.name += ", squared";
  for (Node middle = 0; middle < graph.nodes; ++middle) {
    for (const Node i : pattern.column(middle)) {
      for (const Node j : pattern.column(middle)) {
        if (i < j) graph.edges.emplace_back(i, j);
      }
    }
  }
  return graph;
}

Graph without_some_edges(Graph graph, Random& random) {
  graph.name += " with gaps";
  std::erase_if(graph.edges, [&](const auto& /*edge*/) { return random() % 5 < 2; });
  return graph;
}

/// Between them these reach every path through the dissection.
std::vector<Graph> awkward_graphs() {
  Random random(1);
  std::vector<Graph> graphs{{"empty", 0, {}},
                            {"one node", 1, {}},
                            {"no edges", 3000, {}},
                            clique(60),
                            path_graph(5000),
                            grid_graph(3, 1500),
                            grid_graph(100, 90),
                            grid_graph(14, 15, 16),
                            random_graph(3000, 0, random),
                            irregular_mesh(80, random),
                            with_hubs(grid_graph(50, 50), 3),
                            with_long_edges(grid_graph(80, 80), 40, random),
                            without_some_edges(grid_graph(90, 90), random),
                            product(path_graph(70), path_graph(60)),
                            with_hubs(product(path_graph(11), irregular_mesh(20, random)), 2),
                            product(side_by_side(cycle_graph(700), path_graph(9)), path_graph(7)),
                            shuffled(product(grid_graph(20, 20), clique(3)), random),
                            product(clique(2), random_graph(400, 100, random))};
  for (const int nodes : {9, 40, 400}) {
    for (Graph& graph : assorted_graphs(nodes, random)) graphs.push_back(std::move(graph));
  }
  return graphs;
}

/// Eliminates block by block. What a block's subtree touches passes up to its parent, and nothing
/// but nodes that are never eliminated may be left at a root.
void check_tree(const Pattern& graph, const EliminationTree& tree,
                const std::set<Node>& expected_nodes) {
  BOOST_REQUIRE(tree.order.size() == expected_nodes.size());
  BOOST_REQUIRE(std::set<Node>(tree.order.begin(), tree.order.end()) == expected_nodes);
  BOOST_REQUIRE(tree.starts.front() == 0 && tree.starts.back() == std::ssize(tree.order));
  std::vector<std::set<Node>> inherited(tree.blocks());
  std::vector<bool> eliminated(graph.columns, false);
  int faults = 0;
  for (Node block = 0; block < tree.blocks(); ++block) {
    std::set<Node> boundary = std::move(inherited[block]);
    const auto nodes = std::span(tree.order).subspan(tree.starts[block], tree.pivots(block));
    for (const Node node : nodes) {
      eliminated[node] = true;
      boundary.erase(node);
    }
    for (const Node node : nodes) {
      for (const Node other : graph.column(node)) {
        if (!eliminated[other]) boundary.insert(other);
      }
    }
    faults += nodes.empty() || std::ssize(boundary) != tree.boundaries[block] ? 1 : 0;
    const Node parent = tree.parents[block];
    for (const Node node : boundary) {
      faults += eliminated[node] || (parent < 0 && expected_nodes.contains(node)) ? 1 : 0;
    }
    if (parent < 0) continue;
    BOOST_REQUIRE(parent > block && parent < tree.blocks());
    inherited[parent].merge(boundary);
  }
  BOOST_TEST(faults == 0);
}

std::set<Node> all_nodes(Node size) {
  std::set<Node> nodes;
  for (Node node = 0; node < size; ++node) nodes.insert(nodes.end(), node);
  return nodes;
}

EliminationTree order(const Pattern& graph, const Options& options) {
  Tasks tasks(options);
  return find_ordering(graph, options, tasks);
}

double flops(const Pattern& graph, const Options& options) {
  const EliminationTree tree = order(graph, options);
  double sum = 0;
  for (Node b = 0; b < tree.blocks(); ++b) sum += front_flops(tree.pivots(b), tree.boundaries[b]);
  return sum;
}

}  // namespace

BOOST_AUTO_TEST_CASE(every_method_gives_a_valid_tree_with_exact_boundaries) {
  for (const Graph& graph : awkward_graphs()) {
    const Pattern pattern = pattern_of(graph);
    for (const Options& options :
         {Options{}, Options{.ordering = Ordering::dissection}, Options{.ordering = Ordering::amd},
          Options{.ordering = Ordering::metis}, Options{.expected_factorisations = 1'000'000},
          Options{.ordering = Ordering::dissection, .expected_factorisations = 1000}}) {
      BOOST_TEST_CONTEXT(graph.name << ", method " << static_cast<int>(options.ordering)) {
        check_tree(pattern, order(pattern, options), all_nodes(graph.nodes));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(the_ordering_does_not_depend_on_the_threads) {
  std::vector<Graph> graphs = awkward_graphs();
  Random random(2);
  graphs.push_back(irregular_mesh(200, random));
  for (const Graph& graph : graphs) {
    const Pattern pattern = pattern_of(graph);
    const EliminationTree one = order(pattern, {.threads = 1, .ordering = Ordering::dissection});
    const EliminationTree all = order(pattern, {.ordering = Ordering::dissection});
    BOOST_TEST((one.order == all.order && one.starts == all.starts && one.parents == all.parents &&
                one.boundaries == all.boundaries),
               graph.name);
  }
}

BOOST_AUTO_TEST_CASE(nodes_left_out_of_an_order_count_only_in_boundaries) {
  Random random(3);
  Tasks tasks({});
  for (const Graph& graph : assorted_graphs(60, random)) {
    const Pattern pattern = pattern_of(graph);
    for (const int count : {0, 1, graph.nodes / 2, graph.nodes}) {
      const std::vector<Node> nodes = random_nodes(graph.nodes, count, random);
      check_tree(pattern, tree_of_ordering(pattern, nodes, tasks), {nodes.begin(), nodes.end()});
    }
  }
}

BOOST_AUTO_TEST_CASE(a_star_with_its_hub_first_is_one_dense_block) {
  std::vector<Node> nodes(70'000);
  std::iota(nodes.begin(), nodes.end(), 0);
  Tasks tasks({});
  const EliminationTree tree = tree_of_ordering(pattern_of(star_graph(70'000)), nodes, tasks);
  BOOST_TEST(tree.blocks() == 1);
  BOOST_TEST(tree.pivots(0) == 70'000);
}

BOOST_AUTO_TEST_CASE(dissection_needs_about_the_flops_of_metis_or_fewer) {
  Random random(4);
  const std::vector<std::pair<Graph, double>> bounds{
      {grid_graph(200, 200), 1.0},
      {shuffled(grid_graph(150, 220), random), 1.0},
      {with_hubs(grid_graph(200, 200), 5), 1.0},
      {cylinder(200), 0.8},
      {grid_graph(24, 24, 24), 0.8},
      {irregular_mesh(150, random), 1.3},
      {product(path_graph(12), irregular_mesh(30, random)), 1.15}};
  for (const auto& [graph, bound] : bounds) {
    const Pattern pattern = pattern_of(graph);
    const double ratio = flops(pattern, {.ordering = Ordering::dissection}) /
                         flops(pattern, {.ordering = Ordering::metis});
    BOOST_TEST(ratio < bound, graph.name << ": " << ratio);
  }
}

BOOST_AUTO_TEST_CASE(the_automatic_choice_is_not_misled_by_long_edges) {
  Random random(5);
  for (const Graph& graph : {with_long_edges(grid_graph(150, 150), 150, random),
                             squared(with_long_edges(grid_graph(150, 150), 60, random)),
                             random_graph(8000, 800, random)}) {
    const Pattern pattern = pattern_of(graph);
    BOOST_TEST(flops(pattern, {}) <= flops(pattern, {.ordering = Ordering::amd}), graph.name);
    BOOST_TEST(flops(pattern, {.expected_factorisations = 1000}) <=
                   1.1 * flops(pattern, {.ordering = Ordering::metis}),
               graph.name);
  }
}

BOOST_AUTO_TEST_CASE(unrelated_hubs_are_not_left_as_one_dense_block) {
  Graph stars{"stars", 0, {}};
  for (int k = 0; k < 1500; ++k) {
    const int hub = stars.nodes++;
    for (; stars.nodes <= hub + 50; ++stars.nodes) stars.edges.emplace_back(hub, stars.nodes);
  }
  const Pattern pattern = pattern_of(stars);
  BOOST_TEST(flops(pattern, {}) <= flops(pattern, {.ordering = Ordering::amd}));
}

BOOST_AUTO_TEST_CASE(twins_and_products_are_recognised) {
  Random random(6);
  Tasks tasks({});
  const Graph mesh = irregular_mesh(25, random);
  const auto twins = ordering::merge_twins(
      pattern_of(shuffled(product(grid_graph(9, 8), clique(3)), random)), tasks);
  BOOST_TEST((twins && twins->weights == Buffer<Node>(72, 3)));

  std::vector<Node> nodes(9 * mesh.nodes);
  std::iota(nodes.begin(), nodes.end(), 0);
  const auto found = ordering::find_kronecker(
      pattern_of(with_hubs(product(path_graph(9), mesh), 1)), nodes, tasks);
  BOOST_TEST(
      (found && found->outer == pattern_of(path_graph(9)) && found->inner == pattern_of(mesh)));
  BOOST_TEST(!ordering::find_kronecker(pattern_of(grid_graph(75, 75)), nodes, tasks));
}

// Five levels of four nodes: the middle three are the band, and all their subsets are tried.
BOOST_AUTO_TEST_CASE(a_band_cut_is_a_minimum_vertex_cut) {
  Random random(7);
  std::vector<ordering::Point> points(20);
  for (Node node = 0; node < 20; ++node) {
    points[node] = {{static_cast<ordering::Distance>(node / 4)}, node};
  }
  for (int trial = 0; trial < 60; ++trial) {
    Graph graph{"levels", 20, {}};
    for (Node j = 0; j < 20; ++j) {
      for (Node i = std::max(0, j / 4 * 4 - 4); i < j; ++i) {
        if (random() % 3 == 0) graph.edges.emplace_back(i, j);
      }
    }
    const auto separates = [&](unsigned cut) {
      unsigned reached = 0xF;
      for (unsigned before = 0; reached != before;) {
        before = reached;
        for (const auto& [i, j] : graph.edges) {
          const unsigned ends = 1U << i | 1U << j;
          if ((reached & ends) != 0) reached |= ends & ~cut;
        }
      }
      return reached >> 16 == 0;
    };
    int least = 12;
    for (unsigned subset = 0; subset < 1U << 12; ++subset) {
      if (std::popcount(subset) < least && separates(subset << 4)) least = std::popcount(subset);
    }
    std::vector<Node> slots(20, ordering::live);
    ordering::BandCutter cutter;
    cutter.load(pattern_of(graph), points, {{}, 1, 3, {4, 12, 4}}, slots.data());
    cutter.cut();
    unsigned cut = 0;
    for (int k = 0; k < 12; ++k)
      cut |= cutter.sides()[k] == ordering::Side::separator ? 16U << k : 0;
    BOOST_TEST((separates(cut) && std::popcount(cut) == least));
  }
}
