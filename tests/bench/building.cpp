// Measures building a spatial model's precision from its geometry, against factoring it.
#include <iostream>
#include <random>

#include "gmrf/models/spatial.hpp"
#include "gmrf/solver/cholesky.hpp"
#include "worker.hpp"

namespace gmrf::bench {
namespace {

void measure(const std::function<ModelPointer()>& make) {
  print("build", best_seconds(long_budget, [&] { static_cast<void>(make()->precision_view()); }));
  const SparseView precision = make()->precision_view();
  Stopwatch watch;
  const Analysis analysis(precision);
  print("analyse", watch.lap());
  Cholesky factor(analysis, precision);
  print("factor", watch.lap());
  print("refactor", best_seconds(long_budget, [&] { factor.refactor(precision); }));
  print("nodes", analysis.size());
}

Mesh random_mesh(Index nodes) {
  std::mt19937_64 random(1);
  std::vector<double> points(2 * nodes);
  for (double& coordinate : points) coordinate = std::uniform_real_distribution<double>()(random);
  Stopwatch watch;
  Mesh mesh = Mesh::around(Domain::plane, {points.data(), nodes, 2, nodes}, {.nodes = nodes});
  print("meshing", watch.lap());
  return mesh;
}

}  // namespace
}  // namespace gmrf::bench

int main(int count, char** words) {
  using namespace gmrf;
  const std::string kind = count == 3 ? words[1] : "";
  if (kind == "mesh") {
    const Mesh mesh = bench::random_mesh(std::stol(words[2]));
    bench::measure([&] { return matern(mesh); });
  } else if (kind == "matern" || kind == "anisotropic") {
    const Grid grid = Grid::regular(std::vector<Index>(2, std::stol(words[2])));
    bench::measure(
        [&] { return matern(grid, kind == "matern" ? Anisotropy::none : Anisotropy::elliptic); });
  } else {
    std::cerr << "usage: bench_building matern|anisotropic SIDE, or bench_building mesh NODES\n";
    return 2;
  }
}
