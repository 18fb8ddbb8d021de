#pragma once

#include "gmrf/models/model.hpp"
#include "sparse/matrix.hpp"

namespace gmrf {

/// Λ(θ) = (K₁D⁻¹K₂ + K₂D⁻¹K₁)/2 for models K₁ and K₂ on one pattern, and a fixed positive diagonal
/// D. Only the factors are stored, which have a third of Λ's entries.
class ProductModel : public Model {
 public:
  /// Both factors have the traits' parameters, and they may be one model.
  ProductModel(ModelPointer first, ModelPointer second, Buffer<double> diagonal,
               const ModelTraits& traits, const Options& options);

  void values(ParameterValues theta, std::span<double> result,
              const Options& options) const override;
  void gradient(ParameterValues theta, std::span<const double> weights, std::span<double> result,
                const Options& options) const override;
  [[nodiscard]] std::unique_ptr<ModelSolver> solver(const Options& options) const override;

 private:
  ModelPointer first_;
  ModelPointer second_;
  Buffer<double> inverse_diagonal_;
};

}  // namespace gmrf
