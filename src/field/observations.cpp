#include "field/observations.hpp"
#include "support/format.hpp"

#include <cmath>

#include "field/engine.hpp"
#include "sparse/algebra.hpp"
#include "sparse/import.hpp"
#include "sparse/results.hpp"
#include "support/messages.hpp"

namespace gmrf {
namespace {

/// A dense block of fewer entries is factored in a few milliseconds.
constexpr double least_wide_entries = 1e5;
/// A wide row is kept as a dense column of the covariance, if its block is this many times larger.
constexpr double wide_entries_per_node = 4;

/// @return log |R|.
double import_deviations(Contribution& observations, const VectorView& deviations, Tasks& tasks) {
  const Index count = observations.rows.columns();
  const bool is_shared = deviations.rows == 1;
  if (deviations.columns != 1) throw InvalidInput("the noise's sd must be a number or a vector");
  check_dense(deviations, is_shared ? 1 : count, "the noise's sd", tasks);
  double log_determinant = 0;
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
    log_determinant -= 2 * std::log(deviation) * (is_shared ? count : 1);
  }
  observations.deviations.assign(deviations.data, deviations.data + deviations.rows);
  if (is_shared) observations.deviations.resize(count, deviations(0));
  return log_determinant;
}

/// @return log |R|.
double import_noise_precision(Contribution& observations, const SymmetricView& view,
                              const Options& options, Tasks& tasks) {
  SparseMatrix precision = import_symmetric(view, "the noise's precision", tasks);
  if (precision.rows() != observations.rows.columns()) {
    throw InvalidInput(formatted("the noise's precision has {} rows, but there are {} observations",
                                 precision.rows(), observations.rows.columns()));
  }
  double log_determinant = 0;
  try {
    log_determinant = log_determinant_of(precision, options, tasks);
  } catch (const NotPositiveDefinite& error) {
    throw InvalidInput("the noise's precision is not positive definite, at " +
                           list_of_places("observation", error.places().size()),
                       error.places());
  }
  if (precision.pattern->entries() > precision.rows()) {
    observations.precision = std::make_shared<const SparseMatrix>(std::move(precision));
  } else {
    observations.deviations = std::move(precision.values);
    for (double& value : observations.deviations) value = 1 / std::sqrt(value);
  }
  return log_determinant;
}

/// The contribution, or its narrow and its wide rows, if dense columns for those take less memory
/// than their blocks would.
Contributions split_by_width(const Definition& definition, Contribution contribution,
                             Tasks& tasks) {
  const double column = wide_entries_per_node * definition.size;
  Buffer<Node> wide;
  for (Node k = 0; !contribution.precision && k < contribution.count(); ++k) {
    const double width = contribution.rows.pattern->column(k).size();
    if (width * width > std::max(least_wide_entries, column)) wide.push_back(k);
  }
  double columns = std::ssize(wide);
  for (const auto& earlier : definition.contributions)
    columns += earlier->is_wide ? earlier->count() : 0;
  const auto part = [&](std::span<const Node> rows, bool is_wide) {
    auto result = std::make_shared<Contribution>(select_columns(contribution.rows, rows, tasks),
                                                 select_rows(contribution.data, rows));
    for (const Node k : rows) result->deviations.push_back(contribution.deviations[k]);
    result->is_wide = is_wide;
    return result;
  };
  if (!wide.empty()) {
    const auto wide_part = part(wide, true);
    if (least_outer_product_entries(wide_part->rows) > columns * column) {
      if (std::ssize(wide) == contribution.count()) return {wide_part};
      return {part(left_out(positions_in(wide, contribution.count())), false), wide_part};
    }
  }
  return {std::make_shared<const Contribution>(std::move(contribution))};
}

/// AᵀRA, exactly symmetric, for `rows` = Aᵀ on the free nodes.
SparseMatrix gained_precision(const Contribution& contribution, const SparseMatrix& rows,
                              const Options& options, Tasks& tasks) {
  const Pattern& pattern = *rows.pattern;
  constexpr double bytes_per_entry = 2 * (sizeof(double) + sizeof(Node));
  // Counting the entries takes a pass over the nodes, which a handful of terms does not justify.
  if (pattern.entries() * pattern.entries() > pattern.rows) {
    require_memory("observing sums of so many nodes",
                   bytes_per_entry * least_outer_product_entries(rows), options);
  }
  SparseMatrix scaled = rows;
  if (!contribution.precision) {
    for (Node j = 0; j < pattern.columns; ++j) {
      for (Index e = pattern.starts[j]; e < pattern.starts[j + 1]; ++e) {
        scaled.values[e] /= contribution.deviations[j];
      }
    }
    return multiply(scaled, transpose(scaled), tasks);
  }
  for (double& value : scaled.values) value /= 2;
  const SparseMatrix half =
      multiply(scaled, multiply(*contribution.precision, transpose(rows), tasks), tasks);
  return add(half, transpose(half), tasks);
}

/// The size of y and A · centre, which are subtracted, in deviations of the noise.
double size_of_data(const Contribution& contribution, const Columns& centre, Tasks& tasks) {
  return std::sqrt(sum_over(contribution.count(), tasks, [&](Index k) {
    double size = 0;
    for (Index c = 0; c < contribution.data.columns; ++c) {
      size += std::abs(contribution.data(k, c));
      contribution.for_row(
          k, [&](Node i, double weight) { size += std::abs(weight * centre.at(i, c)); });
    }
    return contribution.precision ? size * size * diagonal_entry(*contribution.precision, k)
                                  : std::pow(size / contribution.deviations[k], 2);
  }));
}

/// Adds the contribution to Λ and g, given its `rows` on the free nodes.
void sum_into(Definition& definition, const Contribution& contribution, const SparseMatrix& rows,
              Tasks& tasks) {
  definition.precision = std::make_shared<const SparseMatrix>(
      add(*definition.precision, gained_precision(contribution, rows, definition.options, tasks),
          tasks));
  const auto node_of = [&](Index entry, Index /*column*/) {
    return definition.node_at(definition.precision->pattern->indices[entry]);
  };
  check_overflow(definition.precision->values, "with the observations, the precision of node {}",
                 node_of, tasks);
  const Columns residuals(contribution.data, contribution.count(), definition.channels, tasks);
  add_transposed_product(contribution.rows, definition.centre, -1, residuals, tasks);
  definition.linear =
      Columns(definition.linear, definition.free_size(), definition.channels, tasks);
  tasks.for_ranges(definition.channels, 4, [&](Index begin, Index end) {
    for (Index c = begin; c < end; ++c) {
      for (Node k = 0; k < rows.columns(); ++k) {
        const double pull =
            contribution.precision
                ? dot(*contribution.precision, k, residuals.column(c))
                : residuals(k, c) / contribution.deviations[k] / contribution.deviations[k];
        for_column(rows, k, [&](Node i, double value) { definition.linear(i, c) += value * pull; });
      }
    }
  });
}

}  // namespace

Observations import_observations(Definition& definition, SparseMatrix rows, const MatrixView& data,
                                 const Noise& noise, Tasks& tasks) {
  adopt_channels(definition, data, rows.columns(), "the data", tasks);
  Contribution contribution{std::move(rows), Columns(data, data.rows, definition.channels, tasks)};
  const double log_determinant =
      noise.precision()
          ? import_noise_precision(contribution, *noise.precision(), definition.options, tasks)
          : import_deviations(contribution, noise.deviations(), tasks);
  return {split_by_width(definition, std::move(contribution), tasks), log_determinant};
}

Definition add_observations(Definition definition, const Contributions& contributions,
                            Tasks& tasks) {
  for (const auto& contribution : contributions) {
    const SparseMatrix moved =
        definition.numbering ? definition.on_free_nodes(contribution->rows, tasks) : SparseMatrix();
    const SparseMatrix& rows = definition.numbering ? moved : contribution->rows;
    if (rows.values.empty()) continue;
    definition.contributions = bounded_contributions(definition, tasks);
    definition.contributions.push_back(contribution);
    definition.rounded_size =
        std::hypot(definition.rounded_size, size_of_data(*contribution, definition.centre, tasks));
    definition.null_space = narrow_null_space(definition, rows, tasks);
    if (!contribution->is_wide) sum_into(definition, *contribution, rows, tasks);
  }
  return definition;
}

bool has_wide_contributions(const Definition& definition) {
  return std::ranges::any_of(definition.contributions, &Contribution::is_wide);
}

Definition with_dense_blocks(Definition definition, Tasks& tasks) {
  for (auto& contribution : definition.contributions) {
    if (!contribution->is_wide) continue;
    sum_into(definition, *contribution, definition.on_free_nodes(contribution->rows, tasks), tasks);
    auto summed = std::make_shared<Contribution>(*contribution);
    summed->is_wide = false;
    contribution = std::move(summed);
  }
  return definition;
}

}  // namespace gmrf
