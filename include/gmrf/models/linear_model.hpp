#pragma once

#include <functional>

#include "gmrf/models/model.hpp"

namespace gmrf {

struct SparseMatrix;

/// The coefficients cₖ(θ), one for each term.
using Coefficients = std::function<std::vector<Number>(std::span<const Number> theta)>;

/// A closed form for ModelSolver::log_determinant.
using LogDeterminant = std::function<Number(std::span<const Number> theta)>;

/// Λ(θ) = Σ cₖ(θ) Mₖ for fixed symmetric matrices Mₖ.
///
///     LinearModel({identity, laplacian},
///                 [](auto theta) { return std::vector<Number>{theta[0], theta[1]}; },
///                 {.parameters = {Parameter::positive("a", 1), Parameter::positive("b", 1)}});
class GMRF_API LinearModel : public Model {
 public:
  /// Copies the terms. Without `log_determinant`, a fit factors Λ to find it.
  /// @throws InvalidInput if the terms are not symmetric and of one size, if the coefficients are
  /// not one for each term, or if the null space is not that of Λ at the parameters' values.
  LinearModel(const std::vector<SymmetricView>& terms, Coefficients coefficients,
              const ModelTraits& traits, LogDeterminant log_determinant = {});

  /// For the library's own use: terms on symmetric patterns, which are taken over unchecked.
  LinearModel(std::vector<SparseMatrix>&& terms, Coefficients coefficients,
              const ModelTraits& traits, LogDeterminant log_determinant = {});
  ~LinearModel() override;

  void values(ParameterValues theta, std::span<double> result,
              const Options& options) const override;
  void gradient(ParameterValues theta, std::span<const double> weights, std::span<double> result,
                const Options& options) const override;
  [[nodiscard]] std::unique_ptr<ModelSolver> solver(const Options& options) const override;

 private:
  std::vector<SparseMatrix> terms_;  ///< All on the model's pattern.
  Coefficients coefficients_;
  LogDeterminant log_determinant_;
};

}  // namespace gmrf
