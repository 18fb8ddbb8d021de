#include "gmrf/models/areal.hpp"

#include "models/building.hpp"
#include "models/constrained_factor.hpp"
#include "models/product_model.hpp"

namespace gmrf {
namespace {

/// The limits of λ lie within this fraction inside the true ones.
constexpr double limit_tolerance = 1e-7;

template <class... Terms>
std::vector<SparseMatrix> terms_of(Terms&&... terms) {
  std::vector<SparseMatrix> list;
  (list.push_back(std::forward<Terms>(terms)), ...);
  return list;
}

double row_sum(const SparseMatrix& weights, Node region) {
  double sum = 0;
  for_column(weights, region, [&](Node /*neighbour*/, double weight) { sum += weight; });
  return sum;
}

/// D − W, with `lone` on the diagonal of a region that has no neighbours.
SparseMatrix laplacian(const SparseMatrix& weights, double lone) {
  SparseMatrix matrix = weights;
  for (double& value : matrix.values) value = -value;
  for (Node j = 0; j < matrix.columns(); ++j) {
    const double sum = row_sum(weights, j);
    matrix.values[matrix.pattern->find(j, j)] = sum > 0 ? sum : lone;
  }
  return matrix;
}

/// The intrinsic autoregression at sd = 1.
struct Intrinsic {
  SparseMatrix structure;
  SparseMatrix sums;  ///< A column of ones for each component of more than one region.
  double log_determinant = 0;
  std::vector<double> scale_factors = {};

  [[nodiscard]] Index rank() const { return structure.rows() - sums.columns(); }
};

SparseMatrix island_sums(const SparseMatrix& weights, Tasks& tasks) {
  const Partition parts = connected_components(weights, tasks);
  std::vector<Node> islands;
  for (Node part = 0; part < parts.parts(); ++part) {
    if (parts.size(part) > 1) islands.push_back(part);
  }
  return select_columns(indicator_columns(parts, tasks), islands, tasks);
}

/// Multiplies each component's precision by the geometric mean of its variances.
void scale_components(Intrinsic& field, const Engine& engine, Tasks& tasks) {
  const Pattern& pattern = *field.structure.pattern;
  std::vector<double> variances(pattern.rows);
  engine.variances(variances, tasks);
  field.scale_factors.assign(pattern.rows, 1.0);
  for (Node k = 0; k < field.sums.columns(); ++k) {
    const std::span<const Node> island = field.sums.pattern->column(k);
    double log_factor = 0;
    for (const Node j : island) log_factor += std::log(variances[j]) / std::ssize(island);
    field.log_determinant += (std::ssize(island) - 1) * log_factor;
    const double factor = std::exp(log_factor);
    for (const Node j : island) {
      field.scale_factors[j] = factor;
      for (Index e = pattern.starts[j]; e < pattern.starts[j + 1]; ++e)
        field.structure.values[e] *= factor;
    }
  }
}

enum class Scaling { none, unit_variance };

Intrinsic intrinsic(const Graph& graph, Scaling scaling, const Options& options) {
  Tasks tasks(options);
  Intrinsic field{laplacian(graph.stored_weights(), 1), island_sums(graph.stored_weights(), tasks)};
  ConstrainedFactor factor({field.structure.pattern, field.sums, false, options});
  const Engine& engine = factor.refactor(
      [&](std::span<double> values) { std::ranges::copy(field.structure.values, values.begin()); });
  field.log_determinant = engine.log_determinant(tasks);
  if (scaling == Scaling::unit_variance) scale_components(field, engine, tasks);
  return field;
}

ModelPointer model_of(const Intrinsic& field) {
  const SparseView sums = owning_view(field.sums);
  return scaled_model(field.structure, field.rank(), field.log_determinant,
                      {.null_space = sums, .constraints = sums});
}

/// "lambda", between the values at which I − λW turns singular. They are found by bisection, as W's
/// extreme eigenvalues lie, in size, between its largest entry and its largest row sum.
Parameter autoregression_parameter(const Graph& graph, const Options& options) {
  if (graph.edges() == 0) throw InvalidInput("an autoregression needs a graph with an edge");
  const SparseMatrix& weights = graph.stored_weights();
  double largest_degree = 0;
  for (Node j = 0; j < weights.columns(); ++j)
    largest_degree = std::max(largest_degree, row_sum(weights, j));
  Tasks tasks(options);
  Factor factor(
      ConstrainedPattern(weights.pattern, no_columns(weights.rows()), false, options).structure,
      options);
  Buffer<double> values(weights.values.size());
  const auto is_definite = [&](double lambda) {
    Index e = 0;
    for_each_entry(weights, [&](Node i, Node j, double weight) {
      values[e++] = i == j ? 1 : -lambda * weight;
    });
    return factor.factorise(values, tasks);
  };
  const auto limit = [&](double sign) {
    double inside = 1 / largest_degree;
    double outside = 1 / std::ranges::max(weights.values);
    while (outside > inside * (1 + limit_tolerance)) {
      const double middle = std::sqrt(inside * outside);
      (is_definite(sign * middle) ? inside : outside) = middle;
    }
    return sign * inside;
  };
  return Parameter::between("lambda", 0, limit(-1), limit(1)).as(Role::correlation);
}

}  // namespace

ModelPointer icar(const Graph& graph, const Options& options) {
  return model_of(intrinsic(graph, Scaling::none, options));
}

std::vector<double> icar_scale_factors(const Graph& graph, const Options& options) {
  return intrinsic(graph, Scaling::unit_variance, options).scale_factors;
}

ModelPointer scaled_icar(const Graph& graph, const Options& options) {
  return model_of(intrinsic(graph, Scaling::unit_variance, options));
}

ModelPointer bym2(const Graph& graph, const Options& options) {
  const Intrinsic field = intrinsic(graph, Scaling::unit_variance, options);
  const Node size = checked_node_count(2 * graph.size(), 2, "a BYM2 model") / 2;
  const SparseMatrix identity = identity_matrix(size);
  const SparseMatrix zero{identity.pattern, Buffer<double>(size, 0.0)};
  const SparseView sums = owning_view(block_diagonal(terms_of(field.sums, no_columns(size))));
  Tasks tasks(options);
  const auto coefficients = [](std::span<const Number> theta) {
    const Number variance = theta[0] * theta[0];
    return std::vector{1.0 / (variance * theta[1]), 1.0 / (variance * (1.0 - theta[1]))};
  };
  return std::make_shared<const LinearModel>(
      terms_of(block_diagonal(terms_of(field.structure, zero)),
               block_diagonal(terms_of(zero, identity))),
      coefficients,
      ModelTraits{{sd_parameter(), Parameter::between("phi", 0.5, 0, 1).as(Role::share)},
                  sums,
                  sums,
                  owning_view(side_by_side(identity, identity, tasks))},
      [=, constant = field.log_determinant, rank = static_cast<double>(field.rank())](auto theta) {
        const std::vector<Number> scales = coefficients(theta);
        return constant + rank * std::log(scales[0]) +
               static_cast<double>(size) * std::log(scales[1]);
      });
}

ModelPointer leroux(const Graph& graph) {
  const SparseMatrix& weights = graph.stored_weights();
  return std::make_shared<const LinearModel>(
      terms_of(laplacian(weights, 0), identity_matrix(weights.rows())),
      [](auto theta) {
        const Number variance = theta[0] * theta[0];
        return std::vector{theta[1] / variance, (1.0 - theta[1]) / variance};
      },
      ModelTraits{{sd_parameter(), Parameter::between("lambda", 0.5, 0, 1).as(Role::share)}});
}

ModelPointer car(const Graph& graph, const Options& options) {
  const SparseMatrix& weights = graph.stored_weights();
  return std::make_shared<const LinearModel>(
      terms_of(identity_matrix(weights.rows()), weights),
      [](auto theta) {
        const Number variance = theta[0] * theta[0];
        return std::vector{1.0 / variance, -theta[1] / variance};
      },
      ModelTraits{{sd_parameter(), autoregression_parameter(graph, options)}});
}

// Λ = K² for K = (I − λW)/sd, which is sparser and better conditioned, and so is what is factored.
ModelPointer sar(const Graph& graph, const Options& options) {
  const SparseMatrix& weights = graph.stored_weights();
  const ModelTraits traits{{sd_parameter(), autoregression_parameter(graph, options)}};
  const ModelPointer root = std::make_shared<const LinearModel>(
      terms_of(identity_matrix(weights.rows()), weights),
      [](auto theta) { return std::vector{1.0 / theta[0], -theta[1] / theta[0]}; }, traits);
  return std::make_shared<const ProductModel>(root, root, Buffer<double>(graph.size(), 1.0), traits,
                                              options);
}

}  // namespace gmrf
