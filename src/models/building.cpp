#include "models/building.hpp"

#include "field/constraints.hpp"
#include "sparse/echelon.hpp"
#include "sparse/import.hpp"
#include "support/format.hpp"

namespace gmrf {

Node checked_node_count(Index count, Index least, const std::string& model) {
  if (count < least || count > std::numeric_limits<Node>::max()) {
    throw InvalidInput(
        formatted("{} needs from {} to 2147483647 nodes, not {}", model, least, count));
  }
  return static_cast<Node>(count);
}

SparseMatrix identity_matrix(Index size) {
  Tasks tasks = one_thread();
  return build_columns(size, size, tasks, [](Node j, const auto& emit) { emit(j, 1.0); });
}

SparseMatrix ones_on_pattern(const Model& model) {
  return {model.stored_pattern(), Buffer<double>(model.stored_pattern()->entries(), 1.0)};
}

SparseMatrix trait_columns(const SparseView& trait, Index rows) {
  Tasks tasks = one_thread();
  return trait.columns == 0 ? no_columns(rows) : import_matrix(trait, "a model's trait", tasks);
}

SparseMatrix block_diagonal(std::span<const SparseMatrix> blocks) {
  Pattern pattern;
  Buffer<double> values;
  for (const SparseMatrix& block : blocks) {
    const Index first_entry = pattern.entries();
    for (Node j = 1; j <= block.columns(); ++j) {
      pattern.starts.push_back(first_entry + block.pattern->starts[j]);
    }
    pattern.indices.reserve(pattern.entries());
    for (const Node i : block.pattern->indices) pattern.indices.push_back(pattern.rows + i);
    values.insert(values.end(), block.values.begin(), block.values.end());
    pattern.rows += block.rows();
    pattern.columns += block.columns();
  }
  return {std::make_shared<const Pattern>(std::move(pattern)), std::move(values)};
}

Index column_rank(const SparseMatrix& columns) {
  return columns.columns() == 0 ? 0 : echelon_form(columns, dependence_tolerance).rank();
}

ModelPointer scaled_model(SparseMatrix structure, Index rank, double log_determinant,
                          ModelTraits traits) {
  traits.parameters = {sd_parameter()};
  std::vector<SparseMatrix> terms;
  terms.push_back(std::move(structure));
  return std::make_shared<const LinearModel>(
      std::move(terms), [](auto theta) { return std::vector{1.0 / (theta[0] * theta[0])}; }, traits,
      [=](auto theta) { return log_determinant - 2.0 * rank * std::log(theta[0]); });
}

}  // namespace gmrf
