#pragma once

#include <memory>
#include <span>

#include "sparse/matrix.hpp"
#include "support/tasks.hpp"

namespace gmrf {

struct Structure;

/// Orders a symmetric pattern and lays out its factor. Nothing of the factor's size is allocated.
[[nodiscard]] std::shared_ptr<const Structure> analyse(std::shared_ptr<const Pattern> pattern,
                                                       const Options& options, Tasks& tasks);

/// The same for a given ordering. Nodes that it leaves out are not eliminated.
[[nodiscard]] std::shared_ptr<const Structure> analyse_in_order(
    std::shared_ptr<const Pattern> pattern, std::span<const Node> order, Tasks& tasks);

[[nodiscard]] const std::shared_ptr<const Pattern>& analysed_pattern(const Structure& structure);

/// Whether selected inversion yields Σ_ij: it does on the pattern of L + Lᵀ, which contains Λ's.
[[nodiscard]] bool is_in_fill(const Structure& structure, Node i, Node j);

/// The entries of L on the path from `node` to the root: what a solve for that node alone reads.
[[nodiscard]] double path_entries(const Structure& structure, Node node);

/// Where `node` comes in the elimination. Nodes that come close together share most of their paths.
[[nodiscard]] Node elimination_position(const Structure& structure, Node node);

}  // namespace gmrf
