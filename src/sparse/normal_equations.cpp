#include "gmrf/sparse/normal_equations.hpp"
#include "support/format.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "gmrf/support/errors.hpp"
#include "sparse/import.hpp"

namespace gmrf {

struct UnknownRange {
  Index size;
  Index offset;  ///< −1 if it is fixed.
};

/// Where JₐᵀWJ_b goes, for two variables of a term.
struct HessianBlock {
  Index first_entry;
  Index stride;  ///< From one of its columns to the next.
  Node rows;
  Node columns;
  Node left;   ///< Jₐ's first column in the term's Jacobian.
  Node right;  ///< J_b's.
};

namespace {

std::vector<UnknownRange> number_unknowns(const IndexView& sizes, const IndexView& fixed) {
  std::vector<UnknownRange> variables(sizes.size, {0, 0});
  for (const Node v : import_nodes(fixed, sizes.size, "the fixed variables"))
    variables[v].offset = -1;
  Index next = 0;
  for (Index v = 0; v < sizes.size; ++v) {
    if (sizes[v] <= 0 || sizes[v] > std::numeric_limits<Node>::max() - next) {
      throw InvalidInput(formatted("variable {{}} has the impossible size {}", sizes[v]), {v});
    }
    variables[v].size = sizes[v];
    if (variables[v].offset == 0) variables[v].offset = std::exchange(next, next + sizes[v]);
  }
  return variables;
}

/// visit(a, b, a's column, b's column) for the pairs of a term's free variables with a ≥ b.
template <class Visit>
void for_each_pair(const std::vector<Index>& term, const std::vector<UnknownRange>& variables,
                   const Visit& visit) {
  Index right = 0;
  for (const Index b : term) {
    Index left = 0;
    for (const Index a : term) {
      if (a >= b && variables[a].offset >= 0 && variables[b].offset >= 0) visit(a, b, left, right);
      left += variables[a].size;
    }
    right += variables[b].size;
  }
}

/// The blocks on and below the diagonal, whole, so that a variable's columns are all alike.
Pattern block_pattern(const std::vector<UnknownRange>& variables,
                      const std::vector<std::vector<Index>>& terms) {
  const auto count = static_cast<Node>(variables.size());
  Buffer<Triplet> pairs;
  for (Node v = 0; v < count; ++v) {
    if (variables[v].offset >= 0) pairs.push_back({v, v, 0});
  }
  for (Index t = 0; t < std::ssize(terms); ++t) {
    for (const Index v : terms[t]) {
      if (v >= 0 && v < count) continue;
      throw InvalidInput(formatted("term {{}} depends on variable {{}}, but there are {}", count),
                         {t, v});
    }
    for_each_pair(terms[t], variables, [&](Index a, Index b, Index /*left*/, Index /*right*/) {
      pairs.push_back({static_cast<Node>(a), static_cast<Node>(b), 0});
    });
  }
  const SparseMatrix blocks = from_triplets(count, count, pairs);
  Pattern pattern;
  for (Node b = 0; b < count; ++b) {
    for (Index j = 0; variables[b].offset >= 0 && j < variables[b].size; ++j) {
      for (const Node a : blocks.pattern->column(b)) {
        pattern.indices.resize(pattern.indices.size() + variables[a].size);
        std::iota(pattern.indices.end() - variables[a].size, pattern.indices.end(),
                  variables[a].offset);
      }
      pattern.starts.push_back(std::ssize(pattern.indices));
      pattern.rows = ++pattern.columns;
    }
  }
  return pattern;
}

double dot(const double* first, const double* second, Index count) {
  return std::inner_product(first, first + count, second, 0.0);
}

}  // namespace

struct NormalEquations::Sums {
  std::vector<UnknownRange> variables;
  std::vector<Index> block_starts{0};  ///< For each term.
  std::vector<HessianBlock> blocks;
  std::vector<Index> column_starts{0};  ///< For each term.
  std::vector<Index> unknowns;          ///< For each column of a term's Jacobian, or −1.
  std::shared_ptr<SparseMatrix> hessian;
  std::vector<double> gradient;
  double chi_squared = 0;
  std::vector<double> weighted;  ///< WJ of the term being added.
};

NormalEquations::NormalEquations(const IndexView& variable_sizes,
                                 const std::vector<std::vector<Index>>& terms,
                                 const IndexView& fixed)
    : sums_(std::make_unique<Sums>()) {
  Sums& sums = *sums_;
  const std::vector<UnknownRange>& variables = sums.variables =
      number_unknowns(variable_sizes, fixed);
  const auto pattern = std::make_shared<const Pattern>(block_pattern(variables, terms));
  for (const std::vector<Index>& term : terms) {
    for_each_pair(term, variables, [&](Index a, Index b, Index left, Index right) {
      const Index column = variables[b].offset;
      sums.blocks.push_back({pattern->find(static_cast<Node>(variables[a].offset), column),
                             std::ssize(pattern->column(column)),
                             static_cast<Node>(variables[a].size),
                             static_cast<Node>(variables[b].size), static_cast<Node>(left),
                             static_cast<Node>(right)});
    });
    for (const Index v : term) {
      const auto [size, offset] = variables[v];
      for (Index j = 0; j < size; ++j) sums.unknowns.push_back(offset < 0 ? -1 : offset + j);
    }
    sums.block_starts.push_back(std::ssize(sums.blocks));
    sums.column_starts.push_back(std::ssize(sums.unknowns));
  }
  sums.hessian = std::make_shared<SparseMatrix>(
      SparseMatrix{pattern, Buffer<double>(pattern->entries(), 0.0)});
  sums.gradient.resize(pattern->rows);
}

NormalEquations::NormalEquations(NormalEquations&& other) noexcept = default;
NormalEquations& NormalEquations::operator=(NormalEquations&& other) noexcept = default;
NormalEquations::~NormalEquations() = default;

Index NormalEquations::size() const { return std::ssize(sums_->gradient); }

Index NormalEquations::offset(Index variable) const {
  if (variable < 0 || variable >= std::ssize(sums_->variables)) {
    throw InvalidInput("there is no variable {}", {variable});
  }
  return sums_->variables[variable].offset;
}

void NormalEquations::clear() {
  std::ranges::fill(sums_->hessian->values, 0.0);
  std::ranges::fill(sums_->gradient, 0.0);
  sums_->chi_squared = 0;
}

void NormalEquations::add(Index term, const MatrixView& jacobian, const MatrixView& weight,
                          const VectorView& residual) {
  Sums& sums = *sums_;
  if (term < 0 || term + 1 >= std::ssize(sums.block_starts))
    throw InvalidInput("there is no term {}", {term});
  const Index rows = residual.rows;
  const Index columns = sums.column_starts[term + 1] - sums.column_starts[term];
  if (jacobian.rows != rows || jacobian.columns != columns || weight.rows != rows ||
      weight.columns != rows || residual.columns != 1) {
    const std::string height = std::to_string(rows);
    throw InvalidInput(formatted("term {{}} has a residual of {} values, so it needs a Jacobian "
                                 "of {} by {} and a weight of {} by {}",
                                 height, height, columns, height, height),
                       {term});
  }
  if (std::ssize(sums.weighted) < rows * columns) sums.weighted.resize(rows * columns);
  const MatrixSpan weighted(sums.weighted.data(), rows, columns, rows);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < columns; ++j)
      weighted(i, j) = dot(weight.column(i), jacobian.column(j), rows);
    sums.chi_squared += residual(i) * dot(weight.column(i), residual.data, rows);
  }
  for (Index j = 0; j < columns; ++j) {
    const Index unknown = sums.unknowns[sums.column_starts[term] + j];
    if (unknown >= 0) sums.gradient[unknown] += dot(weighted.column(j), residual.data, rows);
  }
  for (Index b = sums.block_starts[term]; b < sums.block_starts[term + 1]; ++b) {
    const HessianBlock& block = sums.blocks[b];
    const MatrixSpan target(&sums.hessian->values[block.first_entry], block.rows, block.columns,
                            block.stride);
    for (Index j = 0; j < block.columns; ++j) {
      for (Index i = 0; i < block.rows; ++i) {
        target(i, j) +=
            dot(jacobian.column(block.left + i), weighted.column(block.right + j), rows);
      }
    }
  }
}

SymmetricView NormalEquations::hessian() const { return lower(view_of(sums_->hessian)); }

VectorView NormalEquations::gradient_view() const { return sums_->gradient; }

double NormalEquations::chi_squared() const { return sums_->chi_squared; }

}  // namespace gmrf
