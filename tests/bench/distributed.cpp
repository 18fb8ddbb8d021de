// The distributed tier's measurements. Each rank makes its own rows, so no matrix file is read.
#include <sys/resource.h>

#include <cmath>
#include <ctime>
#include <iostream>

#include "distributed/petsc.hpp"
#include "gmrf/distributed/field.hpp"
#include "gmrf/solver/analysis.hpp"
#include "support/scramble.hpp"
#include "worker.hpp"

namespace gmrf::bench {
namespace {

using namespace distributed;

constexpr double cube_shift = 0.01;
constexpr std::uint64_t nodes_per_observation = 100;
constexpr double noise_sd = 0.5;

/// Nodes of the cube this far apart have a correlation near 10⁻⁴.
constexpr PetscInt check_spacing = 25;

Ranks world() { return Ranks(PETSC_COMM_WORLD); }

void report(const std::string& name, double value) {
  if (world().rank() == 0) print(name, value);
}

/// The graph Laplacian of a lattice, plus `shift` on the diagonal.
Handle<Mat> lattice(PetscInt side, int dimensions, double shift) {
  const auto size = static_cast<PetscInt>(std::lround(std::pow(side, dimensions)));
  Handle<Mat> matrix;
  check(MatCreateAIJ(world(), PETSC_DECIDE, PETSC_DECIDE, size, size, 2 * dimensions + 1, nullptr,
                     dimensions, nullptr, matrix.receive()));
  check(MatSetOption(matrix, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  const OwnedRows own = own_rows(matrix);
  for (PetscInt i = own.first; i < own.first + own.size; ++i) {
    double diagonal = shift;
    for (PetscInt step = 1; step < size; step *= side) {
      for (const PetscInt sign : {-1, 1}) {
        if (i / step % side == (sign < 0 ? 0 : side - 1)) continue;
        check(MatSetValue(matrix, i, i + sign * step, -1, INSERT_VALUES));
        ++diagonal;
      }
    }
    check(MatSetValue(matrix, i, i, diagonal, INSERT_VALUES));
  }
  check(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
  check(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
  return matrix;
}

/// The field given data of size `amplitude` at scattered nodes below `end`.
DistributedField observed(const DistributedField& field, OwnedRows own, Index end,
                          double amplitude) {
  std::vector<Index> nodes;
  std::vector<double> data;
  for (Index node = own.first; node < std::min<Index>(end, own.first + own.size); ++node) {
    if (scramble(node) % nodes_per_observation != 0) continue;
    nodes.push_back(node);
    data.push_back(amplitude * std::sin(node));
  }
  return field.observe(nodes, data, {noise_sd});
}

/// Reports the wall time of `step`, and the processor time of the busiest rank.
void time_step(const std::string& name, FunctionRef<void()> step) {
  Stopwatch stopwatch;
  const std::clock_t start = std::clock();
  step();
  report(name + "_processor", world().maximum(std::clock() - start) / CLOCKS_PER_SEC);
  report(name, stopwatch.lap());
}

/// The true root mean square error at a sparse grid of nodes, whose columns of Λ⁻¹ barely overlap
/// and so come from one solve.
double true_error(Mat precision, PetscInt side, Vec variances) {
  const OwnedRows own = own_rows(precision);
  const Handle<Vec> marks = zeros(precision);
  PetscInt node = own.first;
  for (double& mark : Writing(marks)) {
    mark = scramble(node) % 2 == 0 ? 1 : -1;
    for (const PetscInt step : {1, side, side * side}) {
      if (node / step % side % check_spacing != check_spacing / 2) mark = 0;
    }
    ++node;
  }
  const DistributedField field = DistributedField::canonical(precision, marks, {.tolerance = 1e-6});
  const Handle<Vec> columns = observed(field, own, field.size(), 0).mean();
  double squares = 0;
  const Reading signs(marks);
  const Reading exact(columns);
  const Reading estimates(variances);
  for (PetscInt i = 0; i < own.size; ++i) {
    if (signs[i] != 0) squares += std::pow(estimates[i] / std::abs(exact[i]) - 1, 2);
  }
  return std::sqrt(world().sum(squares) / dot(marks, marks));
}

void cube(PetscInt side) {
  const Handle<Mat> precision = lattice(side, 3, cube_shift);
  EstimatedVariances variances;
  {
    const DistributedField field =
        observed(DistributedField(precision), own_rows(precision), row_count(precision), 1);
    time_step("mean", [&] { static_cast<void>(field.mean()); });
    report("iterations", field.solver_report().iterations);
    time_step("variances", [&] { variances = field.variances(); });
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  report("memory", world().sum(1024.0 * usage.ru_maxrss));
  report("nodes", row_count(precision));
  report("ranks", world().count());
  report("samples", variances.samples);
  report("sampling", variances.sampling_seconds);
  report("core_nodes", variances.core_nodes);
  report("halo", variances.halo);
  report("stated_error", variances.relative_error);
  report("true_error", true_error(precision, side, variances.values));
}

/// What the exact path would need for the cube. It takes one rank.
void exact(PetscInt side) {
  Buffer<Index> starts(1, 0);
  Buffer<PetscInt> columns;
  for_each_row(lattice(side, 3, cube_shift), [&](const Row& row) {
    columns.insert(columns.end(), row.columns.begin(), row.columns.end());
    starts.push_back(std::ssize(columns));
  });
  SparseView pattern;
  pattern.rows = pattern.columns = std::ssize(starts) - 1;
  pattern.starts = starts;
  pattern.indices = columns;
  report("memory", Analysis(pattern, {.ordering = Ordering::dissection}).peak_memory());
}

/// Iterations on a Matérn field whose range, √8/κ, is a quarter of its side.
void matern(PetscInt side) {
  const Handle<Mat> root = lattice(side, 2, 8 / std::pow(side / 4.0, 2));
  const Handle<Mat> precision = product(root, root);
  const DistributedField prior =
      DistributedField::canonical(precision, times(root, normals(root, 1)));
  for (const auto& [name, end] : {std::pair("none", Index{0}), std::pair("edge", prior.size() / 8),
                                  std::pair("scattered", prior.size())}) {
    for (const bool has_root : {false, true}) {
      const DistributedField field =
          observed(has_root ? prior.with_root(root) : prior, own_rows(root), end, 1);
      static_cast<void>(field.mean());
      report(name + std::string(has_root ? "_root" : "_plain"), field.solver_report().iterations);
    }
  }
}

}  // namespace
}  // namespace gmrf::bench

int main(int count, char** words) {
  using namespace gmrf::bench;
  const std::map<std::string, void (*)(PetscInt)> tasks{
      {"cube", cube}, {"exact", exact}, {"matern", matern}};
  if (count < 3 || !tasks.contains(words[1]) || std::strtol(words[2], nullptr, 10) < 2) {
    std::cerr << "usage: bench_distributed cube|exact|matern SIDE [PETSc's options]\n";
    return 2;
  }
  gmrf::distributed::check(PetscInitialize(&count, &words, nullptr, nullptr));
  tasks.at(words[1])(std::stoi(words[2]));
  return PetscFinalize();
}
