// Pieces from which models are made.
#pragma once

#include "gmrf/models/linear_model.hpp"
#include "models/parameter.hpp"
#include "sparse/algebra.hpp"

namespace gmrf {

/// For calls that take no options, and so must not assume that other threads are theirs to use.
[[nodiscard]] inline Tasks one_thread() { return Tasks({.threads = 1}); }

/// "sd", the first parameter of every built-in model.
[[nodiscard]] inline Parameter sd_parameter() { return Parameter::positive("sd", 1).as(Role::sd); }

/// `count` as a number of nodes. @throws InvalidInput if it is below `least` or too large.
Node checked_node_count(Index count, Index least, const std::string& model);

[[nodiscard]] SparseMatrix identity_matrix(Index size);

/// A matrix with the model's pattern.
[[nodiscard]] SparseMatrix ones_on_pattern(const Model& model);

/// One of a model's traits, which has no columns if it is absent.
[[nodiscard]] SparseMatrix trait_columns(const SparseView& trait, Index rows);

/// The matrices along the diagonal of one.
[[nodiscard]] SparseMatrix block_diagonal(std::span<const SparseMatrix> blocks);

/// The number of independent columns.
[[nodiscard]] Index column_rank(const SparseMatrix& columns);

/// The model structure/sd², for a structure of that rank and log-determinant.
[[nodiscard]] ModelPointer scaled_model(SparseMatrix structure, Index rank, double log_determinant,
                                        ModelTraits traits);

/// The solver of a model whose log-determinant is a formula.
class ClosedFormSolver : public ModelSolver {
 public:
  ClosedFormSolver(const Model& model, const Options& options, LogDeterminant formula)
      : ModelSolver(model, options), formula_(std::move(formula)) {}

  double log_determinant(ParameterValues theta, std::span<double> gradient) override {
    differentiate(theta, gradient, formula_);
    return formula_(as_numbers(theta)).real();
  }

 private:
  LogDeterminant formula_;
};

}  // namespace gmrf
