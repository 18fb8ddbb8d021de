#include "gmrf/models/spatial.hpp"

#include "geometry/elements.hpp"
#include "geometry/space.hpp"
#include "models/building.hpp"
#include "models/product_model.hpp"
#include "models/spatial/spectra.hpp"
#include "sparse/import.hpp"
#include "support/format.hpp"

namespace gmrf {
namespace {

using Theta = std::span<const Number>;

/// Ranges start at this share of the domain's diagonal, and a detail range at this share of that.
constexpr double starting_range = 0.2;

/// Cells that are not themselves stretched cannot represent more anisotropy than this.
constexpr double largest_ratio = 10;

/// The operator cC + G(H).
struct EllipticOperator {
  Number mass;
  Tensor stiffness;
};

Tensor scaled(Number scale, const Tensor& h) { return {scale * h[0], scale * h[1], scale * h[2]}; }

/// What a model needs to know of its grid or mesh.
struct Discretisation {
  Elements elements;
  double diagonal;
};

/// Reads H from the parameters.
struct Directions {
  int dimensions;
  bool is_anisotropic;

  explicit Directions(const Elements& elements)
      : dimensions(elements.dimensions), is_anisotropic(elements.stiffness.size() > 1) {}

  [[nodiscard]] Tensor at(Theta theta, std::size_t first) const {
    return is_anisotropic ? anisotropy_tensor(dimensions, theta[first], theta[first + 1])
                          : identity_tensor(dimensions);
  }

  void add_to(std::vector<Parameter>& parameters, const std::string& prefix = "") const {
    if (!is_anisotropic) return;
    const auto ratio = [&](const std::string& name) {
      return Parameter{prefix + name, 1, Scale::log, 1 / largest_ratio, largest_ratio}.as(
          Role::ratio);
    };
    parameters.push_back(ratio("ratio"));
    parameters.push_back(dimensions == 3 ? ratio("vertical")
                                         : Parameter::real(prefix + "angle", 0).as(Role::angle));
  }
};

Discretisation discretise(const Grid& grid, Anisotropy anisotropy, const Options& options) {
  const bool is_anisotropic = anisotropy != Anisotropy::none;
  if (is_anisotropic && grid.dimensions() == 1) throw InvalidInput("a line cannot be anisotropic");
  double diagonal = 0;
  for (int d = 0; d < grid.dimensions(); ++d)
    diagonal = std::hypot(diagonal, grid.axis(d).back() - grid.axis(d).front());
  Tasks tasks(options);
  return {elements_of(grid, is_anisotropic, tasks), diagonal};
}

Discretisation discretise(const Mesh& mesh, Anisotropy anisotropy,
                          std::span<const double> scales = {}) {
  const bool is_anisotropic = anisotropy != Anisotropy::none;
  if (is_anisotropic && mesh.domain() == Domain::surface) {
    throw InvalidInput("a general surface has no directions for anisotropy to refer to");
  }
  return {elements_of(mesh, is_anisotropic, scales), Bounds(mesh.vertices()).diagonal()};
}

SparseMatrix mass_matrix(const Elements& elements, const Options& options) {
  const Pattern& pattern = *elements.pattern;
  SparseMatrix matrix{elements.pattern, Buffer<double>(pattern.entries())};
  Tasks(options).for_ranges(pattern.columns, rows_per_task, [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) {
      for (Index e = pattern.starts[j]; e < pattern.starts[j + 1]; ++e)
        matrix.values[e] = pattern.indices[e] == j ? elements.mass[j] : 0;
    }
  });
  return matrix;
}

enum class Terms { stiffness, stiffness_and_mass };

/// The model whose precision is an operator. It takes the elements' stiffness.
ModelPointer operator_model(Elements& elements, Terms which,
                            const std::function<EllipticOperator(Theta)>& formula,
                            const ModelTraits& traits, const Options& options) {
  const bool has_mass = which == Terms::stiffness_and_mass;
  const Index parts = std::ssize(elements.stiffness);
  std::vector<SparseMatrix> terms;
  terms.reserve(parts + 1);
  for (Buffer<double>& part : elements.stiffness)
    terms.push_back({elements.pattern, std::move(part)});
  if (has_mass) terms.push_back(mass_matrix(elements, options));
  const auto coefficients = [=](Theta theta) {
    const EllipticOperator weights = formula(theta);
    const auto [xx, yy, xy] = weights.stiffness;
    // The fourth term is a grid's twist. Its weight nears the limit −|Hxy|/2 as H is drawn out
    // along a diagonal, so that the cells do not smooth across that diagonal.
    std::vector<Number> list{xx, yy, xy, -xy * xy / (xx + yy)};
    list.resize(parts);
    if (has_mass) list.push_back(weights.mass);
    return list;
  };
  return std::make_shared<LinearModel>(std::move(terms), coefficients, traits);
}

/// Of a model whose level is free.
ModelTraits intrinsic_traits(const Directions& directions, Index size) {
  const auto pattern =
      std::make_shared<Pattern>(Pattern{static_cast<Node>(size), 1, {0, size}, Buffer<Node>(size)});
  std::iota(pattern->indices.begin(), pattern->indices.end(), 0);
  const SparseView ones = owning_view({pattern, Buffer<double>(size, 1.0)});
  ModelTraits traits{{sd_parameter()}, ones, ones};
  directions.add_to(traits.parameters);
  return traits;
}

ModelTraits matern_traits(const Discretisation& domain) {
  ModelTraits traits{
      {sd_parameter(),
       Parameter::positive("range", starting_range * domain.diagonal).as(Role::range)}};
  Directions(domain.elements).add_to(traits.parameters);
  return traits;
}

/// `noise` is the variance of the white noise at each node; the mass, if it is empty.
ModelPointer matern_on(Discretisation domain, const Options& options, Buffer<double> noise = {}) {
  const Directions directions(domain.elements);
  const ModelTraits traits = matern_traits(domain);
  const auto formula = [directions](Theta theta) {
    const Number kappa2 = kappa_squared(directions.dimensions, theta[1]);
    const Number tau = std::sqrt(matern_variance(directions.dimensions, kappa2)) / theta[0];
    return EllipticOperator{tau * kappa2, scaled(tau, directions.at(theta, 2))};
  };
  const ModelPointer root =
      operator_model(domain.elements, Terms::stiffness_and_mass, formula, traits, options);
  if (noise.empty()) noise = std::move(domain.elements.mass);
  return std::make_shared<ProductModel>(root, root, std::move(noise), traits, options);
}

ModelPointer two_range_on(Discretisation domain, const Options& options) {
  if (domain.elements.dimensions != 2)
    throw InvalidInput("a field with two ranges needs two dimensions");
  const Directions directions(domain.elements);
  ModelTraits traits = matern_traits(domain);
  const std::size_t detail = traits.parameters.size();
  traits.parameters.push_back(
      Parameter::positive("detail_range", starting_range * traits.parameters[1].value)
          .as(Role::range));
  directions.add_to(traits.parameters, "detail_");

  const auto scaled_first = [directions, detail](Theta theta) {
    const Number kappa2 = kappa_squared(2, theta[1]);
    const Tensor h = directions.at(theta, 2);
    const Number tau2 = product_variance(kappa2, h, kappa_squared(2, theta[detail]),
                                         directions.at(theta, detail + 1)) /
                        (theta[0] * theta[0]);
    return EllipticOperator{tau2 * kappa2, scaled(tau2, h)};
  };
  const auto plain_second = [directions, detail](Theta theta) {
    return EllipticOperator{kappa_squared(2, theta[detail]), directions.at(theta, detail + 1)};
  };
  Elements copy = domain.elements;
  ModelPointer first =
      operator_model(copy, Terms::stiffness_and_mass, scaled_first, traits, options);
  ModelPointer second =
      operator_model(domain.elements, Terms::stiffness_and_mass, plain_second, traits, options);
  return std::make_shared<ProductModel>(std::move(first), std::move(second), std::move(copy.mass),
                                        traits, options);
}

}  // namespace

ModelPointer membrane(const Grid& grid, Anisotropy anisotropy, const Options& options) {
  Elements elements = discretise(grid, anisotropy, options).elements;
  const Directions directions(elements);
  const auto formula = [directions](Theta theta) {
    return EllipticOperator{0, scaled(1.0 / (theta[0] * theta[0]), directions.at(theta, 1))};
  };
  return operator_model(elements, Terms::stiffness, formula,
                        intrinsic_traits(directions, grid.size()), options);
}

ModelPointer thin_plate(const Grid& grid, Anisotropy anisotropy, const Options& options) {
  Elements elements = discretise(grid, anisotropy, options).elements;
  const Directions directions(elements);
  const ModelTraits traits = intrinsic_traits(directions, grid.size());
  const auto formula = [directions](Theta theta) {
    return EllipticOperator{0, scaled(1.0 / theta[0], directions.at(theta, 1))};
  };
  const ModelPointer root =
      operator_model(elements, Terms::stiffness, formula, {traits.parameters}, options);
  return std::make_shared<ProductModel>(root, root, std::move(elements.mass), traits, options);
}

ModelPointer matern(const Grid& grid, Anisotropy anisotropy, const Options& options) {
  return matern_on(discretise(grid, anisotropy, options), options);
}

ModelPointer matern(const Mesh& mesh, Anisotropy anisotropy, const Options& options) {
  return matern_on(discretise(mesh, anisotropy), options);
}

// With ρ the relative range, (κ² − ∇·ρ²H∇)x is white noise times ρ, which keeps the variance level.
ModelPointer varying_matern(const Mesh& mesh, const VectorView& relative_ranges,
                            Anisotropy anisotropy, const Options& options) {
  Tasks tasks(options);
  check_dense(relative_ranges, std::ssize(mesh.triangles()), "the relative ranges", tasks);
  std::vector<double> squares;
  for (Index t = 0; t < relative_ranges.rows; ++t) {
    if (relative_ranges(t) <= 0)
      throw InvalidInput("the relative range of triangle {} is not positive", {t});
    squares.push_back(relative_ranges(t) * relative_ranges(t));
  }
  return matern_on(discretise(mesh, anisotropy, squares), options, lumped_mass(mesh, squares));
}

ModelPointer two_range_matern(const Grid& grid, Anisotropy anisotropy, const Options& options) {
  return two_range_on(discretise(grid, anisotropy, options), options);
}

ModelPointer two_range_matern(const Mesh& mesh, Anisotropy anisotropy, const Options& options) {
  return two_range_on(discretise(mesh, anisotropy), options);
}

SparseView space_time_projection(const SparseView& time, const SparseView& space,
                                 const Options& options) {
  if (time.rows != space.rows) {
    throw InvalidInput(
        formatted("there are {} rows in time, but {} in space", time.rows, space.rows));
  }
  if (time.columns * space.columns > std::numeric_limits<Node>::max())
    throw InvalidInput("there are too many nodes in space and time");
  Tasks tasks(options);
  const SparseMatrix when = import_transposed(time, "the projection in time", tasks);
  const SparseMatrix where = import_transposed(space, "the projection in space", tasks);
  const SparseMatrix product = build_columns(
      time.columns * space.columns, time.rows, tasks, [&](Node row, const auto& emit) {
        for_column(when, row, [&](Node t, double outer) {
          for_column(where, row,
                     [&](Node s, double inner) { emit(t * where.rows() + s, outer * inner); });
        });
      });
  return owning_view(transpose(product));
}

}  // namespace gmrf
