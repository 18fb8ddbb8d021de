#include "field/observations.hpp"

#include <cmath>

#include "field/engine.hpp"
#include "sparse/algebra.hpp"
#include "sparse/import.hpp"
#include "sparse/results.hpp"
#include "support/messages.hpp"

namespace gmrf {
namespace {

void import_deviations(Observations& observations, const VectorView& deviations, Tasks& tasks) {
  const Index count = observations.rows.columns();
  const bool is_shared = deviations.rows == 1;
  if (deviations.columns != 1) throw InvalidInput("the noise's sd must be a number or a vector");
  check_dense(deviations, is_shared ? 1 : count, "the noise's sd", tasks);
  for (Index k = 0; k < deviations.rows; ++k) {
    const double deviation = deviations(k);
    if (deviation < smallest_deviation || deviation > 1 / smallest_deviation) {
      throw InvalidInput(
          std::string(is_shared ? "the noise's sd" : "the sd of observation {}") + " is " +
              number_text(deviation) +
              (deviation > 0 ? ", which is out of range"
                             : ", but must be positive; an exact value is a fix or a constraint"),
          is_shared ? std::vector<Index>{} : std::vector{k});
    }
    observations.log_determinant -= 2 * std::log(deviation) * (is_shared ? count : 1);
  }
  observations.deviations.assign(deviations.data, deviations.data + deviations.rows);
  if (is_shared) observations.deviations.resize(count, deviations(0));
}

void import_precision(Observations& observations, const SymmetricView& view, const Options& options,
                      Tasks& tasks) {
  SparseMatrix precision = import_symmetric(view, "the noise's precision", tasks);
  if (precision.rows() != observations.rows.columns()) {
    throw InvalidInput("the noise's precision has " + std::to_string(precision.rows()) +
                       " rows, but there are " + std::to_string(observations.rows.columns()) +
                       " observations");
  }
  try {
    observations.log_determinant = log_determinant_of(precision, options, tasks);
  } catch (const NotPositiveDefinite& error) {
    throw InvalidInput("the noise's precision is not positive definite, at " +
                           list_of_places("observation", error.places().size()),
                       error.places());
  }
  if (precision.pattern->entries() > precision.rows()) {
    observations.precision = std::make_shared<const SparseMatrix>(std::move(precision));
    return;
  }
  observations.deviations = std::move(precision.values);
  for (double& value : observations.deviations) value = 1 / std::sqrt(value);
}

/// AᵀRA, exactly symmetric.
SparseMatrix gained_precision(const Observations& observations, const Options& options,
                              Tasks& tasks) {
  const Pattern& pattern = *observations.rows.pattern;
  constexpr double bytes_per_entry = 2 * (sizeof(double) + sizeof(Node));
  // Counting the entries takes a pass over the nodes, which a handful of terms does not justify.
  if (pattern.entries() * pattern.entries() > pattern.rows) {
    require_memory("observing sums of so many nodes",
                   bytes_per_entry * least_outer_product_entries(observations.rows), options);
  }
  SparseMatrix scaled = observations.rows;
  if (!observations.precision) {
    for (Node j = 0; j < pattern.columns; ++j) {
      for (Index e = pattern.starts[j]; e < pattern.starts[j + 1]; ++e) {
        scaled.values[e] /= observations.deviations[j];
      }
    }
    return multiply(scaled, transpose(scaled), tasks);
  }
  for (double& value : scaled.values) value /= 2;
  const SparseMatrix half = multiply(
      scaled, multiply(*observations.precision, transpose(observations.rows), tasks), tasks);
  return add(half, transpose(half), tasks);
}

}  // namespace

Columns Observations::weigh(const Columns& errors, Tasks& tasks) const {
  Columns weighed(errors.rows, errors.columns);
  for_each_stretch(errors.rows, errors.columns, tasks, [&](Index c, Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      weighed(k, c) = precision ? dot(*precision, k, errors.column(c))
                                : errors(k, c) / deviations[k] / deviations[k];
    }
  });
  return weighed;
}

Observations import_observations(Definition& definition, SparseMatrix rows, const MatrixView& data,
                                 const Noise& noise, Tasks& tasks) {
  adopt_channels(definition, data, rows.columns(), "the data", tasks);
  Observations observations;
  observations.residuals = Columns(data, data.rows, definition.channels, tasks);
  add_transposed_product(rows, definition.centre, -1, observations.residuals, tasks);
  observations.rows = definition.on_free_nodes(std::move(rows), tasks);
  if (noise.precision()) {
    import_precision(observations, *noise.precision(), definition.options, tasks);
  } else {
    import_deviations(observations, noise.deviations(), tasks);
  }
  return observations;
}

Definition add_observations(Definition definition, const Observations& observations, Tasks& tasks) {
  if (observations.rows.values.empty()) return definition;
  definition.precision = std::make_shared<const SparseMatrix>(
      add(*definition.precision, gained_precision(observations, definition.options, tasks), tasks));
  const auto node_of = [&](Index entry, Index /*column*/) {
    return definition.node_at(definition.precision->pattern->indices[entry]);
  };
  check_overflow(definition.precision->values, "with the observations, the precision of node {}",
                 node_of, tasks);
  definition.linear =
      Columns(definition.linear, definition.free_size(), definition.channels, tasks);
  const Columns weighed = observations.weigh(observations.residuals, tasks);
  tasks.for_ranges(definition.channels, 4, [&](Index begin, Index end) {
    for (Index c = begin; c < end; ++c) {
      for_each_entry(observations.rows, [&](Node i, Node k, double value) {
        definition.linear(i, c) += value * weighed(k, c);
      });
    }
  });
  definition.null_space = narrow_null_space(definition, observations.rows, tasks);
  return definition;
}

}  // namespace gmrf
