#include "gmrf/solver/analysis.hpp"

#include "gmrf/support/errors.hpp"
#include "solver/symbolic/analyse.hpp"
#include "solver/symbolic/memory_plan.hpp"
#include "sparse/import.hpp"

namespace gmrf {
namespace {

Buffer<Node> import_permutation(const NodeSpan& order, Index size) {
  if (order.size != size) {
    throw InvalidInput("the ordering has " + std::to_string(order.size) +
                       " nodes, but the pattern has " + std::to_string(size));
  }
  return import_distinct_nodes(order, size, "the ordering");
}

}  // namespace

Analysis::Analysis(const SymmetricView& pattern, const Options& options, const Progress& progress)
    : options_(options) {
  Tasks tasks(options, &progress);
  structure_ = analyse(import_pattern(pattern, "the pattern", tasks), options, tasks);
}

Analysis::Analysis(const SymmetricView& pattern, const NodeSpan& order, const Options& options,
                   const Progress& progress)
    : options_(options) {
  Tasks tasks(options, &progress);
  const std::shared_ptr<const Pattern> imported = import_pattern(pattern, "the pattern", tasks);
  structure_ = analyse_in_order(imported, import_permutation(order, imported->rows), tasks);
}

Analysis::Analysis(std::shared_ptr<const Structure> structure, const Options& options)
    : structure_(std::move(structure)), options_(options) {}

Index Analysis::size() const { return structure_->size(); }

Index Analysis::factor_nonzeros() const { return structure_->nonzeros; }

double Analysis::flops() const { return structure_->flops; }

double Analysis::peak_memory() const {
  return peak_bytes(*structure_, options_.backend, usable_threads(options_.threads));
}

}  // namespace gmrf
