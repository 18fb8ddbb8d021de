#include "cases.hpp"

#include <cmath>
#include <cstdlib>
#include <functional>
#include <map>
#include <random>
#include <stdexcept>
#include <unsupported/Eigen/KroneckerProduct>

#include "graphs.hpp"

namespace gmrf::bench {
namespace {

/// G + shift · I, where G is the graph's Laplacian.
Matrix laplacian(const Graph& graph, double shift) {
  std::vector<double> diagonal(graph.nodes, shift);
  std::vector<Eigen::Triplet<double>> entries;
  entries.reserve(2 * graph.edges.size() + graph.nodes);
  for (const auto& [from, to] : graph.edges) {
    entries.emplace_back(from, to, -1);
    entries.emplace_back(to, from, -1);
    ++diagonal[from];
    ++diagonal[to];
  }
  for (int node = 0; node < graph.nodes; ++node) entries.emplace_back(node, node, diagonal[node]);
  Matrix matrix(graph.nodes, graph.nodes);
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

Matrix proper(const Graph& graph) { return laplacian(graph, 0.01); }
Matrix squared(const Matrix& matrix) { return matrix * matrix; }

Matrix kronecker(const Matrix& outer, const Matrix& inner) {
  Matrix product = Eigen::kroneckerProduct(outer, inner);
  product.makeCompressed();
  return product;
}

Matrix mesh(int nodes) { return squared(laplacian(delaunay(nodes), 0.05)); }

/// The rows and columns that `keep` accepts.
Matrix restricted(const Matrix& matrix, const std::function<bool(int)>& keep) {
  std::vector<Eigen::Triplet<double>> ones;
  for (int node = 0; node < matrix.rows(); ++node) {
    if (keep(node)) ones.emplace_back(node, static_cast<int>(ones.size()), 1);
  }
  Matrix selection(matrix.rows(), static_cast<Eigen::Index>(ones.size()));
  selection.setFromTriplets(ones.begin(), ones.end());
  return Matrix(selection.transpose()) * Matrix(matrix * selection);
}

/// G² at a random 80% of the pixels.
Matrix thin_plate(int side) {
  std::mt19937_64 engine(6);
  return restricted(squared(laplacian(grid({side, side}), 0)),
                    [&](int /*node*/) { return engine() % 5 != 0; });
}

/// A lattice less the lakes of a smooth landscape, which cover about a quarter of it.
Matrix holes(int side) {
  return restricted(proper(grid({side, side})), [side](int node) {
    const auto [row, column] = std::div(node, side);
    const double x = 40.0 * column / side;
    const double y = 40.0 * row / side;
    return std::sin(x + std::sin(0.4 * y)) * std::sin(0.8 * y + std::cos(0.3 * x)) < 0.35;
  });
}

Matrix space_time(int times) {
  constexpr int mesh_nodes = 2000;
  return kronecker(laplacian(grid({times}), 0.1), mesh(mesh_nodes));
}

/// A dense block for every pose and every measurement between two.
Matrix pose_graph(const Graph& graph, int freedoms) {
  const Eigen::MatrixXd block =
      Eigen::MatrixXd::Identity(freedoms, freedoms) + Eigen::MatrixXd::Ones(freedoms, freedoms);
  return kronecker(proper(graph), block.sparseView());
}

/// A lattice with ten covariates, each of which touches every node.
Matrix fixed_effects(int side) {
  Graph graph = grid({side, side});
  for (int i = 0; i < 10; ++i) graph = with_effect(std::move(graph), side * side, 1);
  return proper(graph);
}

/// A lattice with two crossed factors, whose levels are scattered over it.
Matrix group_effects(int side) {
  const int nodes = side * side;
  return proper(with_effect(with_effect(grid({side, side}), nodes, side / 2), nodes, 12));
}

/// Each takes the number that ends the case's name.
const std::map<std::string, Matrix (*)(int)> generators{
    {"lattice", [](int side) { return proper(grid({side, side})); }},
    {"matern", [](int side) { return squared(proper(grid({side, side}))); }},
    {"mesh", mesh},
    {"thin-plate", thin_plate},
    {"cube", [](int side) { return proper(grid({side, side, side})); }},
    {"space-time", space_time},
    {"robot", [](int poses) { return pose_graph(robot_path(poses), 3); }},
    {"shuffled", [](int side) { return proper(shuffled(grid({side, side}))); }},
    {"holes", holes},
    {"torus", [](int side) { return proper(grid({side, side}, true)); }},
    {"long-edges", [](int side) { return proper(with_long_edges(grid({side, side}), side)); }},
    {"fixed-effects", fixed_effects},
    {"group-effects", group_effects},
    {"components", [](int count) { return proper(shuffled(islands(count, 20))); }},
    {"series", [](int length) { return squared(proper(grid({length}))); }},
    {"intrinsic", [](int side) { return laplacian(grid({side, side}), 0); }},
    {"islands", [](int count) { return laplacian(islands(count, 3), 0); }},
};

struct DataCase {
  std::string name;
  Group group;
  std::string file;
  Matrix (*read)(const std::filesystem::path&);

  [[nodiscard]] std::filesystem::path path() const {
    const char* folder = std::getenv("GMRF_SHARED_DATA");
    return std::filesystem::path(folder != nullptr ? folder : GMRF_SHARED_DATA) / file;
  }
};

template <int freedoms>
Matrix poses(const std::filesystem::path& file) {
  return pose_graph(read_pose_graph(file), freedoms);
}

Matrix pattern(const std::filesystem::path& file) { return proper(read_pattern(file)); }
Matrix areas(const std::filesystem::path& file) { return laplacian(read_neighbours(file), 0); }

const std::vector<DataCase> data_cases{
    {"intel", Group::small, "slam/intel.g2o", poses<3>},
    {"manhattan", Group::small, "slam/manhattan.g2o", poses<3>},
    {"city10000", Group::small, "slam/city10000.g2o", poses<3>},
    {"parking-garage", Group::small, "slam/parking-garage.g2o", poses<6>},
    {"sphere2500", Group::small, "slam/sphere2500.g2o", poses<6>},
    {"3elt", Group::awkward, "matrices/pattern/3elt.mtx", pattern},
    {"fe_4elt2", Group::awkward, "matrices/pattern/fe_4elt2.mtx", pattern},
    {"luxembourg", Group::awkward, "matrices/pattern/luxembourg.mtx", pattern},
    {"lucas_house", Group::singular, "graphs/lucas_house.graph", areas},
};

const std::map<Group, std::vector<std::string>> generated_cases{
    {Group::large,
     {"lattice-1000", "matern-500", "mesh-250000", "thin-plate-1024", "cube-60", "space-time-30"}},
    {Group::small,
     {"lattice-10", "lattice-32", "lattice-100", "matern-10", "matern-32", "matern-100", "mesh-100",
      "mesh-1000", "mesh-10000", "robot-2000"}},
    {Group::awkward,
     {"shuffled-400", "holes-500", "torus-400", "long-edges-400", "fixed-effects-320",
      "group-effects-320", "components-2000", "series-250000"}},
    {Group::singular, {"intrinsic-1000", "islands-100000"}},
};

}  // namespace

std::vector<std::string> case_names(Group group) {
  std::vector<std::string> names = generated_cases.at(group);
  for (const DataCase& data : data_cases) {
    if (data.group == group && std::filesystem::exists(data.path())) names.push_back(data.name);
  }
  return names;
}

Matrix make_case(const std::string& name) {
  for (const DataCase& data : data_cases) {
    if (data.name == name) return data.read(data.path());
  }
  const std::size_t dash = name.rfind('-');
  const auto generator = generators.find(name.substr(0, dash));
  const int size = static_cast<int>(std::strtol(name.substr(dash + 1).c_str(), nullptr, 10));
  if (generator == generators.end() || size < 1) {
    throw std::invalid_argument("there is no case named " + name);
  }
  return generator->second(size);
}

}  // namespace gmrf::bench
