#include <algorithm>

#include "harness.hpp"
#include "io/matrices/graph_file.hpp"

namespace gmrf::fuzz {

std::vector<std::string> seeds() {
  return {"3\n1 1 2\n2 2 1 3\n3 1 2\n", "Map of 2024\n2;;\nAb,1,cd,NA\nCd;1;AB\n",
          "\uFEFF# From 0\r\n3\r\n2\t0\r\n0 1 1 # an edge\r\n1 1 0\r\n",
          "0 3 counties FIPS\n01001 1\n1003\n01003 1\n1.001e3\n1000 0\n\n",
          "2\r\"New York\" 1\rOhio\rOhio 1\r\"New York\"\r"};
}

void read(std::string_view bytes) {
  const io::GraphFile graph(io::TextFile({"input", bytes}));
  for (Index region = 0; region < graph.size(); ++region) {
    for (const Index other : graph.neighbours()[region]) {
      expect(std::ranges::count(graph.neighbours().at(other), region) > 0);
    }
  }
}

}  // namespace gmrf::fuzz
