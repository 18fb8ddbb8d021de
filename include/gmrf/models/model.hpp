#pragma once

#include <memory>
#include <span>
#include <vector>

#include "gmrf/models/parameter.hpp"
#include "gmrf/sparse/eigen.hpp"
#include "gmrf/support/options.hpp"

namespace gmrf {

class ModelSolver;
struct Pattern;

/// A value for each parameter of a model, in order and on the parameter's own scale.
using ParameterValues = std::span<const double>;

/// What does not change with the parameters, besides the pattern. A matrix left empty is absent.
struct ModelTraits {
  std::vector<Parameter> parameters = {};
  /// Columns that span the v with Λ(θ)v = 0, which must be the same for every θ.
  SparseView null_space = {};
  /// Columns c in the span of the null space for which a fit imposes cᵀx = 0. The rest of the
  /// null space has a flat prior.
  SparseView constraints = {};
  /// The effect at each site (rows) in terms of the nodes, for a model with auxiliary nodes.
  /// Otherwise the sites are the nodes.
  SparseView loadings = {};
};

/// A family of precisions Λ(θ) on one pattern. Immutable and safe to share between threads.
///
/// Most models are a LinearModel. Any other derives from this class and gives its values and
/// their derivatives; it may also give a solver() that is cheaper than factoring Λ.
class GMRF_API Model {
 public:
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model();

  /// The number of nodes.
  [[nodiscard]] Index size() const;
  /// The number of places that have an effect: the columns of a projection.
  [[nodiscard]] Index sites() const;
  [[nodiscard]] const std::vector<Parameter>& parameters() const { return traits_.parameters; }
  [[nodiscard]] const ModelTraits& traits() const { return traits_; }

  /// Both triangles and the whole diagonal in sorted columns, without values. "Each entry" below
  /// means these, in this order.
  [[nodiscard]] SparseView pattern() const;

  /// Writes each entry of Λ(θ). θ is not checked.
  virtual void values(ParameterValues theta, std::span<double> result,
                      const Options& options) const = 0;

  /// Writes Σₑ weightsₑ ∂Λₑ/∂θₖ for each parameter k. `weights` is symmetric, with a value for
  /// each entry; with Λ⁻¹ there, the result is the gradient of log |Λ|.
  virtual void gradient(ParameterValues theta, std::span<const double> weights,
                        std::span<double> result, const Options& options) const = 0;

  /// A workspace for determinants and solves, which borrows this model.
  [[nodiscard]] virtual std::unique_ptr<ModelSolver> solver(const Options& options) const;

  /// Λ(θ), both triangles. Without θ, at the parameters' own values.
  /// @throws InvalidInput unless θ has a value within the limits of each parameter.
  [[nodiscard]] SparseView precision_view(const VectorView& theta = {},
                                          const Options& options = {}) const;
  [[nodiscard]] Eigen::SparseMatrix<double> precision(const VectorView& theta = {},
                                                      const Options& options = {}) const {
    return to_eigen(precision_view(theta, options));
  }

  /// For the library's own use.
  [[nodiscard]] const std::shared_ptr<const Pattern>& stored_pattern() const { return pattern_; }

 protected:
  /// Copies its arguments. The pattern's values are not read.
  /// @throws InvalidInput if sizes disagree, or a parameter's value is outside its limits.
  Model(const SymmetricView& pattern, const ModelTraits& traits);

  /// For the library's own use: the pattern must be symmetric, with its whole diagonal.
  Model(std::shared_ptr<const Pattern> pattern, const ModelTraits& traits);

 private:
  std::shared_ptr<const Pattern> pattern_;
  ModelTraits traits_;
};

using ModelPointer = std::shared_ptr<const Model>;

/// Determinants of and solves with Λ(θ), for one thread at a time.
///
/// This class factors Λ when first asked, and again whenever θ changes. A model that knows better,
/// from a spectrum or from smaller factors, overrides either method or both.
class GMRF_API ModelSolver {
 public:
  ModelSolver(const Model& model, const Options& options);
  ModelSolver(const ModelSolver&) = delete;
  ModelSolver& operator=(const ModelSolver&) = delete;
  virtual ~ModelSolver();

  /// The log of the product of Λ(θ)'s eigenvalues outside the null space. Unless `gradient` is
  /// empty, also its derivative by each parameter. A fit asks for this at every evaluation.
  /// @throws NotPositiveDefinite
  [[nodiscard]] virtual double log_determinant(ParameterValues theta, std::span<double> gradient);

  /// B ← Λ(θ)⁺B. A fit asks for this, with a column for each parameter, only when it renews its
  /// estimate of the likelihood's curvature.
  /// @throws NotPositiveDefinite
  virtual void solve(ParameterValues theta, const MatrixSpan& columns);

 private:
  struct State;
  State& factored_at(ParameterValues theta);

  const Model& model_;
  Options options_;
  std::unique_ptr<State> state_;
};

}  // namespace gmrf
