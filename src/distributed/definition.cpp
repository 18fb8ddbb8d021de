#include "distributed/definition.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "support/messages.hpp"

namespace gmrf::distributed {
namespace {

/// Two matrices count as equal if their products with a random vector differ by less than this
/// fraction of each row's size. It must be small: a Matérn field's κ⁴ is a tiny part of its rows.
constexpr double equality_tolerance = 1e-10;

constexpr std::uint64_t equality_key = 1;

/// The first row in which two products with normals differ, on the scale of the rows of `matrix`.
std::optional<Index> first_difference(Mat matrix, Vec first, Vec second, double tolerance) {
  const Reading left(first);
  const Reading right(second);
  double found = INFINITY;
  for_each_row(matrix, [&](const Row& row) {
    double size = 0;
    for (std::size_t e = 0; e < row.columns.size(); ++e) size += std::abs(row.values[e]);
    if (std::abs(left[row.local] - right[row.local]) <= tolerance * size) return;
    found = std::min<double>(found, row.number);
  });
  found = Ranks::of(matrix).minimum(found);
  return std::isinf(found) ? std::nullopt : std::optional(static_cast<Index>(found));
}

std::optional<Index> first_asymmetric_row(Mat matrix, double tolerance) {
  const Handle<Vec> probe = normals(matrix, equality_key);
  return first_difference(matrix, times(matrix, probe), transpose_times(matrix, probe), tolerance);
}

/// `nodes` is a matrix whose rows are laid out as the columns of `matrix` must be.
void check_matrix(Mat matrix, Mat nodes, const std::string& name) {
  if (matrix == nullptr) throw InvalidInput(name + " is null");
  PetscBool is_assembled = PETSC_FALSE;
  PetscBool is_aij = PETSC_FALSE;
  check(MatAssembled(matrix, &is_assembled));
  check(PetscObjectBaseTypeCompareAny(Handle(matrix).base(), &is_aij, MATSEQAIJ, MATMPIAIJ, ""));
  if (is_assembled == PETSC_FALSE || is_aij == PETSC_FALSE) {
    throw InvalidInput(name + " must be an assembled AIJ matrix");
  }
  if (column_count(matrix) != row_count(nodes)) {
    throw InvalidInput(name + " has " + std::to_string(column_count(matrix)) +
                       " columns, but there are " + std::to_string(row_count(nodes)) + " nodes");
  }
  Ranks::of(nodes).together([&] {
    if (own_columns(matrix) != own_rows(nodes)) {
      throw InvalidInput("the columns of " + name + " are not spread like the precision's rows");
    }
    for_each_row(matrix, [&](const Row& row) {
      for (std::size_t e = 0; e < row.columns.size(); ++e) {
        if (std::isfinite(row.values[e])) continue;
        throw InvalidInput(name + " has " + non_finite_text(row.values[e]) + " at ({}, {})",
                           {row.number, row.columns[e]});
      }
    });
  });
}

/// A copy of `vector`, which has a value for each row of `matrix`.
Handle<Vec> import_vector(Vec vector, Mat matrix, const std::string& name) {
  if (vector == nullptr) throw InvalidInput(name + " is null");
  Handle<Vec> result = zeros(matrix);
  Ranks::of(matrix).together([&] {
    const OwnedRows own = own_rows(matrix);
    if (own_rows(vector) != own) {
      throw InvalidInput(name + " must have " + std::to_string(row_count(matrix)) +
                         " values, spread like the rows of its matrix");
    }
    const Reading values(vector);
    for (PetscInt i = 0; i < own.size; ++i) {
      if (std::isfinite(values[i])) continue;
      throw InvalidInput(name + " has " + non_finite_text(values[i]) + " at {}", {own.first + i});
    }
    std::ranges::copy(values, Writing(result).begin());
  });
  return result;
}

/// Checks this rank's list of nodes and its value for each.
Handle<PetscSF> link_nodes(Mat prior, const NodeSpan& nodes, const VectorView& values) {
  Buffer<PetscInt> rows;
  Ranks::of(prior).together([&] {
    if (values.rows != nodes.size || values.columns != 1) {
      throw InvalidInput("there must be one value for each of the " + std::to_string(nodes.size) +
                         " nodes in the list");
    }
    const Index size = row_count(prior);
    for (Index k = 0; k < nodes.size; ++k) {
      if (nodes[k] < 0 || nodes[k] >= size) {
        throw InvalidInput("node {} is out of range: the last is {}", {nodes[k], size - 1});
      }
      if (!std::isfinite(values(k))) {
        throw InvalidInput("the value of node {} is " + non_finite_text(values(k)), {nodes[k]});
      }
      rows.push_back(static_cast<PetscInt>(nodes[k]));
    }
  });
  return links_to_owners(prior, rows);
}

/// 1 / sd² for the observation that `noun` and `place` name.
double weight_of(double deviation, const char* noun, Index place) {
  const double weight = 1 / (deviation * deviation);
  if (deviation > 0 && std::isnormal(weight)) return weight;
  throw InvalidInput(std::string("the sd of ") + noun + " {} is " + number_text(deviation) +
                         (deviation > 0 ? ", which is out of range" : ", but must be positive"),
                     {place});
}

Handle<Vec> sum_of(Vec first, Vec second) {
  Handle<Vec> sum = copy_of(first);
  check(VecAXPY(sum, 1, second));
  return sum;
}

}  // namespace

bool is_symmetric(Mat matrix, double tolerance) { return !first_asymmetric_row(matrix, tolerance); }

Definition define(Mat precision, Vec mean, Vec linear, const SolverSettings& settings) {
  if (!(settings.tolerance > 0 && settings.tolerance < 1)) {
    throw InvalidInput("the tolerance must lie between 0 and 1");
  }
  check_matrix(precision, precision, "the precision");
  if (const auto row = first_asymmetric_row(precision, equality_tolerance)) {
    throw InvalidInput("the precision is not symmetric: row {} differs from column {}",
                       {*row, *row});
  }
  Definition field;
  field.settings = settings;
  field.prior = Handle(precision);
  field.weights = zeros(precision);
  field.centre = mean != nullptr ? import_vector(mean, precision, "the mean") : field.weights;
  field.linear =
      linear != nullptr ? import_vector(linear, precision, "the linear term") : field.weights;
  field.fixes = zeros(precision);
  std::ranges::fill(Writing(field.fixes), NAN);
  return field;
}

Definition add_root(Definition field, Mat root) {
  check_matrix(root, field.prior, "the root");
  const Handle<Vec> probe = normals(field.prior, equality_key);
  if (const auto row =
          first_difference(field.prior, times(field.prior, probe),
                           transpose_times(root, times(root, probe)), equality_tolerance)) {
    throw InvalidInput(
        "the root's transpose times the root must equal the precision to 11 digits, but differs "
        "from it in row {}",
        {*row});
  }
  field.root = Handle(root);
  return field;
}

Definition add_fixes(Definition field, const NodeSpan& nodes, const VectorView& values) {
  const Handle<PetscSF> links = link_nodes(field.prior, nodes, values);
  const auto extreme = [&](MPI_Op operation, double neutral) {
    Handle<Vec> result = copy_of(field.fixes);
    std::ranges::replace_if(
        Writing(result), [](double value) { return std::isnan(value); }, neutral);
    send_to_owners(links, values.data, operation, result);
    return result;
  };
  const Handle<Vec> largest = extreme(MPI_MAX, -INFINITY);
  field.fixes = extreme(MPI_MIN, INFINITY);
  Ranks::of(field.prior).together([&] {
    const OwnedRows own = own_rows(field.prior);
    const Reading high(largest);
    const Writing low(field.fixes);
    for (PetscInt i = 0; i < own.size; ++i) {
      if (low[i] < high[i]) {
        throw InvalidInput("node {} is fixed at two different values", {own.first + i});
      }
      if (std::isinf(low[i])) low[i] = NAN;
    }
  });
  return field;
}

Definition add_observations(Definition field, const NodeSpan& nodes, const VectorView& data,
                            const VectorView& deviations) {
  const Handle<PetscSF> links = link_nodes(field.prior, nodes, data);
  Buffer<double> weights(nodes.size);
  Ranks::of(field.prior).together([&] {
    if (deviations.columns != 1 || (deviations.rows != 1 && deviations.rows != nodes.size)) {
      throw InvalidInput("there must be one sd, or one for each observation");
    }
    for (Index k = 0; k < nodes.size; ++k) {
      weights[k] = weight_of(deviations(deviations.rows == 1 ? 0 : k), "node", nodes[k]);
    }
  });
  field.weights = copy_of(field.weights);
  send_to_owners(links, weights.data(), MPI_SUM, field.weights);

  Buffer<double> pulls(nodes.size);  // R(y − centre)
  const Reading centre(field.centre);
  check(PetscSFBcastBegin(links, MPIU_REAL, centre.data(), pulls.data(), MPI_REPLACE));
  check(PetscSFBcastEnd(links, MPIU_REAL, centre.data(), pulls.data(), MPI_REPLACE));
  for (Index k = 0; k < nodes.size; ++k) pulls[k] = weights[k] * (data(k) - pulls[k]);
  field.linear = copy_of(field.linear);
  send_to_owners(links, pulls.data(), MPI_SUM, field.linear);
  return field;
}

Definition add_observations(Definition field, Mat design, Vec data, Vec deviations) {
  check_matrix(design, field.prior, "the design");
  const Handle<Vec> residuals = import_vector(data, design, "the data");
  const Handle<Vec> scales = import_vector(deviations, design, "the sd");
  Ranks::of(design).together([&] {
    Index row = own_rows(design).first;
    for (double& scale : Writing(scales)) scale = std::sqrt(weight_of(scale, "observation", row++));
  });
  check(VecAXPY(residuals, -1, times(design, field.centre)));
  check(VecPointwiseMult(residuals, residuals, scales));
  const Handle<Mat>& scaled = field.designs.emplace_back(copy_of(design));
  check(MatDiagonalScale(scaled, scales, nullptr));
  field.linear = sum_of(field.linear, transpose_times(scaled, residuals));
  return field;
}

}  // namespace gmrf::distributed
