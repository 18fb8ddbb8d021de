// A field's prior and observations as the caller gave them. Summing them into one precision and one
// linear term rounds, so these are what answers are checked against and refined with.
#pragma once

#include <optional>

#include "field/definition.hpp"
#include "sparse/algebra.hpp"
#include "sparse/extended.hpp"

namespace gmrf {

/// One factor exp(−½ eᵀRe − hᵀe) of a density, where e = data − Ax and x holds all nodes, fixed
/// ones too. For a prior, A picks its nodes, the data are its mean and R is its precision.
struct Contribution {
  SparseMatrix rows;  ///< Aᵀ. Without a pattern, A is the identity.
  Columns data{};
  std::shared_ptr<const SparseMatrix> precision{};  ///< R. Null if `deviations` give it.
  Buffer<double> deviations{};                      ///< Of independent errors.
  Columns linear{};                                 ///< h.
  /// Whether the definition's precision and linear term leave it out, since AᵀRA would be dense.
  bool is_wide = false;

  [[nodiscard]] Index count() const {
    return precision ? precision->rows() : std::ssize(deviations);
  }

  /// visit(node, weight) for the entries in row k of A.
  template <class Visit>
  void for_row(Index k, const Visit& visit) const {
    if (!rows.pattern) return static_cast<void>(visit(static_cast<Node>(k), 1.0));
    for_column(rows, k, visit);
  }
};

/// A value for each node, or for each free one.
using ExtendedVector = Buffer<Extended>;

/// Column j times a dense vector.
[[nodiscard]] Extended dot(const SparseMatrix& matrix, Index j, std::span<const Extended> vector);

/// The definition's contributions, or the one that it is, if nothing has been summed yet.
[[nodiscard]] Contributions contributions_of(const Definition& definition);

/// The same, but summed in extended precision once they are many or large, so that a long chain of
/// observations holds a bounded multiple of the precision's memory.
[[nodiscard]] Contributions bounded_contributions(const Definition& definition, Tasks& tasks);

/// Σ Aᵀ(Re + h), the gradient of the log density at x, for the free nodes. Without a channel, the
/// data and h are taken to be zero, which gives −Λx.
[[nodiscard]] ExtendedVector gradient_at(const Definition& definition,
                                         const Contributions& contributions,
                                         std::span<const Extended> x, std::optional<Index> channel,
                                         Tasks& tasks);

/// Σ eᵀRe at x. Without a channel, that is xᵀΛx.
[[nodiscard]] double energy_at(const Contributions& contributions, std::span<const Extended> x,
                               std::optional<Index> channel, Tasks& tasks);

/// Σ AᵀRA over the contributions that are not wide, on the pattern of the definition's precision.
[[nodiscard]] ExtendedVector summed_precision(const Definition& definition,
                                              const Contributions& contributions);

/// For each free node, what the contributions with a precision matrix add to its diagonal entry.
[[nodiscard]] Buffer<double> prior_diagonal(const Definition& definition);

/// The diagonal with its mean in place of the entries that are not positive.
[[nodiscard]] Buffer<double> without_flat_nodes(Buffer<double> diagonal);

/// The contributions, with each observation's precision brought within `ratio` of the prior's at
/// its nodes. That changes no free direction. Empty if all lie within it already.
[[nodiscard]] Contributions balanced_contributions(const Definition& definition, double ratio);

}  // namespace gmrf
