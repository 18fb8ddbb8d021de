// From the caller's views to the library's matrices, with every check on the way. `name` is what
// an error calls the argument: "the precision".
#pragma once

#include <string>
#include <string_view>

#include "sparse/matrix.hpp"
#include "support/tasks.hpp"

namespace gmrf {

/// @throws InvalidInput for a malformed view, an index out of range or a value that is not finite.
[[nodiscard]] SparseMatrix import_matrix(const SparseView& view, const std::string& name,
                                         Tasks& tasks);

/// Its transpose, which for a row-major view is a plain copy.
[[nodiscard]] SparseMatrix import_transposed(const SparseView& view, const std::string& name,
                                             Tasks& tasks);

/// The matrix on a symmetric pattern, exactly symmetric.
/// @throws InvalidInput also if it is not square, or not symmetric to within rounding.
[[nodiscard]] SparseMatrix import_symmetric(const SymmetricView& view, const std::string& name,
                                            Tasks& tasks);

/// The symmetric pattern that holds the view's entries. Values are not read.
[[nodiscard]] std::shared_ptr<const Pattern> import_pattern(const SymmetricView& view,
                                                            const std::string& name, Tasks& tasks);

/// Λ_ij and Λ_ji may differ by this fraction of √(Λ_ii Λ_jj), or of themselves. It allows for the
/// rounding of long sums and of a dense inverse. Entries of fewer digits may differ by their own.
constexpr double symmetry_tolerance = 1e-11;

/// The triangle that `view` names, if its rows and columns are swapped to make it column-major.
[[nodiscard]] Triangle triangle_as_stored(const SymmetricView& view);

/// The values of `matrix` on the larger symmetric `pattern`, with zeros where it has no entry.
/// @throws InvalidInput if the sizes differ or a nonzero lies outside `pattern`.
[[nodiscard]] SparseMatrix embed(SparseMatrix matrix, std::shared_ptr<const Pattern> pattern,
                                 Tasks& tasks);

/// @throws InvalidInput unless `view` has `rows` rows and finite values.
void check_dense(const MatrixView& view, Index rows, std::string_view name, Tasks& tasks);

/// @throws InvalidInput if a node is not in [0, size).
[[nodiscard]] Buffer<Node> import_nodes(const NodeSpan& nodes, Index size, const std::string& name);

/// @throws InvalidInput also if a node is repeated.
[[nodiscard]] Buffer<Node> import_distinct_nodes(const NodeSpan& nodes, Index size,
                                                 const std::string& name);

}  // namespace gmrf
