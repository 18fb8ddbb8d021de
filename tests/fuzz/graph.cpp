#include "harness.hpp"
#include "io/matrices/graph_file.hpp"
#include "sparse/matrix.hpp"

namespace gmrf::fuzz {

std::vector<std::string> seeds() {
  return {"3\n1 1 2\n2 2 1 3\n3 1 2\n",
          "Map of 2024\n2;;\nAb,1,cd,NA\nCd;1;AB\n",
          "\uFEFF# From 0\r\n3\r\n2\t0\r\n0 1 1 # an edge\r\n1 1 0\r\n",
          "0 3 counties FIPS\n01001 1\n1003\n01003 1\n1.001e3\n1000 0\n\n",
          "3 1 1 2 2 2\n1 3 3 1 2",
          "0 4 map code\na b 1,5\nb a 1.5\nb c 2\n",
          "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 2\n",
          "%%MatrixMarket matrix array real general\n3 3\n0\n.25\n0\n1\n0\n1\n0\n.75\n0\n",
          "2\r\"New York\" 1\rOhio\rOhio 1\r\"New York\"\r"};
}

void read(std::string_view bytes) {
  const Graph graph = io::read_graph(io::TextFile({"input", bytes}), options).graph;
  expect(graph.ids()->size() == graph.size());
  const SparseMatrix& weights = graph.stored_weights();
  for_each_entry(weights, [&](Node i, Node j, double weight) {
    expect(weight >= 0 && weight == weights.at(j, i));
  });
}

}  // namespace gmrf::fuzz
