#pragma once

#include <Eigen/Core>
#include <memory>
#include <vector>

#include "gmrf/sparse/views.hpp"

namespace gmrf {

/// Sums JᵀWJ and JᵀWr over the terms of a least-squares problem, on a pattern that is found once.
///
/// The unknowns come in variables, such as poses, and each term depends on a few of them. After the
/// first pass, clear() and add() allocate nothing, and a Cholesky reads hessian() where it is.
/// One thread at a time may change it.
class GMRF_API NormalEquations {
 public:
  /// Variable v has variable_sizes[v] coordinates, and term t depends on the variables terms[t].
  /// The `fixed` variables are not among the unknowns: their columns of a Jacobian are skipped.
  /// @throws InvalidInput if a size is not positive or a variable is out of range.
  NormalEquations(const IndexView& variable_sizes, const std::vector<std::vector<Index>>& terms,
                  const IndexView& fixed = {});

  NormalEquations(NormalEquations&& other) noexcept;
  NormalEquations& operator=(NormalEquations&& other) noexcept;
  ~NormalEquations();

  /// The number of unknowns.
  [[nodiscard]] Index size() const;
  /// The first unknown of a variable, or −1 if it is fixed.
  [[nodiscard]] Index offset(Index variable) const;

  /// Sets the sums to zero.
  void clear();

  /// Adds a term with residual r and symmetric weight W. Its Jacobian has the blocks of its
  /// variables side by side, in the order in which the term lists them.
  /// @throws InvalidInput if a shape is wrong. Values are checked when the sum is factored.
  void add(Index term, const MatrixView& jacobian, const MatrixView& weight,
           const VectorView& residual);

  /// ΣJᵀWJ. The view stays valid, and follows the sums, as long as this object lives.
  [[nodiscard]] SymmetricView hessian() const;

  /// ΣJᵀWr: the Gauss–Newton step is −hessian⁻¹ gradient.
  [[nodiscard]] VectorView gradient_view() const;
  [[nodiscard]] Eigen::Map<const Eigen::VectorXd> gradient() const {
    return {gradient_view().data, size()};
  }

  /// ΣrᵀWr.
  [[nodiscard]] double chi_squared() const;

 private:
  struct Sums;
  std::unique_ptr<Sums> sums_;
};

}  // namespace gmrf
