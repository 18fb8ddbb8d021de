#include "inference/stacked_model.hpp"

#include "models/building.hpp"

namespace gmrf {
namespace {

/// block(model) for each field's model, along the diagonal.
SparseMatrix along_diagonal(const RegressionData& data,
                            FunctionRef<SparseMatrix(const Model&)> block) {
  std::vector<SparseMatrix> blocks;
  blocks.reserve(data.fields.size());
  for (const FieldTerm& field : data.fields) blocks.push_back(block(*field.model));
  return block_diagonal(blocks);
}

SparseMatrix stacked_trait(const RegressionData& data, SparseView ModelTraits::* trait) {
  return along_diagonal(
      data, [&](const Model& model) { return trait_columns(model.traits().*trait, model.size()); });
}

Eigen::VectorXd unobserved_nodes(const RegressionData& data, const SparseMatrix& by_row) {
  if (!data.likelihood->is_exact()) return {};
  const ModelTraits& traits = data.fields.front().model->traits();
  if (data.fields.size() > 1 || traits.constraints.columns > 0 || traits.loadings.rows > 0) {
    throw InvalidInput("exact data need a single field, without constraints or loadings");
  }
  std::vector<Index> row_at(by_row.rows(), -1);
  Eigen::VectorXd unobserved = Eigen::VectorXd::Ones(by_row.rows());
  for (const Index row : data.likelihood->observed()) {
    const std::span<const Node> nodes = by_row.pattern->column(row);
    if (nodes.size() != 1 || by_row.at(nodes[0], row) != 1) {
      throw InvalidInput("exact data must lie at nodes, but row {} does not", {row});
    }
    if (row_at[nodes[0]] >= 0) {
      throw InvalidInput("rows {} and {} are exact values of the same node",
                         {row_at[nodes[0]], row});
    }
    row_at[nodes[0]] = row;
    unobserved[nodes[0]] = 0;
  }
  return unobserved;
}

ConstrainedPattern posterior_pattern(const RegressionData& data, const SparseMatrix& by_row,
                                     const SparseMatrix& by_node, const Options& options) {
  constexpr double bytes_per_entry = 40;
  require_memory("the posterior precision", bytes_per_entry * least_outer_product_entries(by_row),
                 options);
  Tasks tasks(options);
  const SparseMatrix sum =
      add(along_diagonal(data, &ones_on_pattern), multiply(by_row, by_node, tasks), tasks);
  return {sum.pattern, stacked_trait(data, &ModelTraits::constraints), false, options};
}

/// visit(entry of `own`, entry of `whole`) down a column of each. The first's rows, plus `shift`,
/// must be among the second's.
template <class Visit>
void match_entries(const Pattern& own, Index own_column, const Pattern& whole, Index whole_column,
                   Index shift, const Visit& visit) {
  const Node* const first = whole.indices.data();
  const Node* const last = first + whole.starts[whole_column + 1];
  const Node* place = first + whole.starts[whole_column];
  for (Index e = own.starts[own_column]; e < own.starts[own_column + 1]; ++e, ++place) {
    const Index row = own.indices[e] + shift;
    if (*place != row) place = std::lower_bound(place, last, row);
    visit(e, place - first);
  }
}

Buffer<Index> places_of(const FieldTerm& field, const Pattern& whole, const Options& options) {
  const Pattern& own = *field.model->stored_pattern();
  Buffer<Index> places(own.entries());
  Tasks(options).for_ranges(own.columns, columns_per_task, [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) {
      match_entries(own, j, whole, field.first_node + j, field.first_node,
                    [&](Index e, Index place) { places[e] = place; });
    }
  });
  return places;
}

Index count_free_directions(const RegressionData& data) {
  const SparseMatrix null_space = stacked_trait(data, &ModelTraits::null_space);
  const SparseMatrix constraints = stacked_trait(data, &ModelTraits::constraints);
  const Index nullity = column_rank(null_space);
  Tasks tasks = one_thread();
  if (column_rank(side_by_side(null_space, constraints, tasks)) > nullity) {
    throw InvalidInput("a model's constraints must lie in the span of its null space");
  }
  return nullity - column_rank(constraints);
}

}  // namespace

SparseMatrix stack_projections(const RegressionData& data, const Options& options,
                               FunctionRef<SparseMatrix(Index)> block) {
  if (data.fields.empty()) throw InvalidInput("a regression needs at least one field");
  Tasks tasks(options);
  SparseMatrix whole = block(0);
  for (Index k = 1; k < std::ssize(data.fields); ++k) whole = side_by_side(whole, block(k), tasks);
  return whole;
}

Eigen::MatrixXd transposed_times(const SparseMatrix& matrix, const MatrixView& columns,
                                 const Options& options) {
  Eigen::MatrixXd result(matrix.columns(), columns.columns);
  Tasks(options).for_ranges(matrix.columns(), columns_per_task, [&](Index begin, Index end) {
    constexpr Index together = 4;  // Columns that share each reading of the matrix.
    Index c = 0;
    for (; c + together <= columns.columns; c += together) {
      for (Index j = begin; j < end; ++j) {
        std::array<double, together> sums{};
        for_column(matrix, j, [&](Node i, double value) {
          for (Index k = 0; k < together; ++k) sums[k] += value * columns(i, c + k);
        });
        for (Index k = 0; k < together; ++k) result(j, c + k) = sums[k];
      }
    }
    for (; c < columns.columns; ++c) {
      for (Index j = begin; j < end; ++j) result(j, c) = dot(matrix, j, columns.column(c));
    }
  });
  return result;
}

StackedModel::StackedModel(std::shared_ptr<const RegressionData> source, const Options& settings)
    : data(std::move(source)),
      likelihood(*data->likelihood),
      fields(data->fields),
      options(settings),
      by_node(stack_projections(*data, options, [&](Index k) { return *fields[k].projection; })),
      by_row(transpose(by_node)),
      covariates(*data),
      unobserved(unobserved_nodes(*data, by_row)),
      pattern(posterior_pattern(*data, by_row, by_node, options)),
      free_directions(count_free_directions(*data)) {
  for (const FieldTerm& field : fields)
    places.push_back(places_of(field, *pattern.entries, options));
}

Eigen::VectorXd StackedModel::predictors(const Latent& point) const {
  return transposed_times(by_row, point.fields, options) + covariates.columns * point.coefficients;
}

void StackedModel::gram(const Eigen::VectorXd& weights, std::span<double> result) const {
  const Pattern& whole = *pattern.entries;
  Tasks(options).for_ranges(nodes(), columns_per_task, [&](Index begin, Index end) {
    std::fill(result.begin() + whole.starts[begin], result.begin() + whole.starts[end], 0.0);
    for (Index j = begin; j < end; ++j) {
      for_column(by_node, j, [&](Node row, double value) {
        // In this order of products, the result is exactly symmetric.
        match_entries(*by_row.pattern, row, whole, j, 0, [&](Index e, Index place) {
          result[place] += weights[row] * (value * by_row.values[e]);
        });
      });
    }
  });
}

Eigen::VectorXd StackedModel::row_variances(std::span<const double> covariance) const {
  Eigen::VectorXd variances(rows());
  Tasks(options).for_ranges(rows(), columns_per_task, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      double sum = 0;
      for_column(by_row, row, [&](Node j, double value) {
        match_entries(*by_row.pattern, row, *pattern.entries, j, 0, [&](Index e, Index place) {
          sum += value * by_row.values[e] * covariance[place];
        });
      });
      variances[row] = std::max(sum, 0.0);
    }
  });
  return variances;
}

}  // namespace gmrf
