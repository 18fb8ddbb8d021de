#include "models/product_model.hpp"

#include <cmath>

#include "sparse/algebra.hpp"

namespace gmrf {
namespace {

/// Each task has a dense column as scratch, so there are only enough of them to balance the load.
constexpr Index tasks_per_thread = 4;

/// body(j, scratch) for each column. The scratch has a value for each row, and is not initialised.
template <class Body>
void for_columns_with_scratch(Index size, const Options& options, const Body& body) {
  Tasks tasks(options);
  const Index grain = std::max(rows_per_task / 8, size / (tasks_per_thread * tasks.threads()) + 1);
  tasks.for_ranges(size, grain, [&](Index begin, Index end) {
    Buffer<double> scratch(size);
    for (Index j = begin; j < end; ++j) body(j, scratch.data());
  });
}

/// Appends the nodes within two steps of j. Inside a grid they are those of j − 1, each plus 1.
void append_square(const Pattern& pattern, const Buffer<char>& is_shifted, Index j,
                   Index previous_count, std::vector<Node>& rows) {
  const Index first = std::ssize(rows);
  if (previous_count > 0 &&
      std::ranges::all_of(pattern.column(j), [&](Node k) { return is_shifted[k] != 0; })) {
    rows.resize(first + previous_count);
    for (Index e = first; e < first + previous_count; ++e) rows[e] = rows[e - previous_count] + 1;
    return;
  }
  for (const Node k : pattern.column(j))
    rows.insert(rows.end(), pattern.column(k).begin(), pattern.column(k).end());
  std::sort(rows.begin() + first, rows.end());
  rows.erase(std::unique(rows.begin() + first, rows.end()), rows.end());
}

std::shared_ptr<const Pattern> squared_pattern(const Pattern& pattern, const Options& options) {
  constexpr Index grain = rows_per_task / 4;
  Tasks tasks(options);
  const Node size = pattern.columns;
  Buffer<char> is_shifted(size);
  tasks.for_ranges(size, grain, [&](Index begin, Index end) {
    const auto follows = [](Node before, Node after) { return after == before + 1; };
    for (Index j = begin; j < end; ++j) {
      is_shifted[j] = static_cast<char>(
          j > 0 && std::ranges::equal(pattern.column(j - 1), pattern.column(j), follows));
    }
  });
  Pattern square{size, size, Buffer<Index>(size + 1, 0), {}};
  std::vector<std::vector<Node>> pieces((size + grain - 1) / grain);
  tasks.for_ranges(size, grain, [&](Index begin, Index end) {
    std::vector<Node>& rows = pieces[begin / grain];
    rows.reserve(3 * (pattern.starts[end] - pattern.starts[begin]));
    for (Index j = begin; j < end; ++j) {
      const Index before = std::ssize(rows);
      append_square(pattern, is_shifted, j, j > begin ? square.starts[j] : 0, rows);
      square.starts[j + 1] = std::ssize(rows) - before;
    }
  });
  std::partial_sum(square.starts.begin(), square.starts.end(), square.starts.begin());
  square.indices.resize(square.entries());
  tasks.for_each(std::ssize(pieces), [&](Index p) {
    std::ranges::copy(pieces[p], square.indices.begin() + square.starts[p * grain]);
  });
  return std::make_shared<const Pattern>(std::move(square));
}

SparseMatrix precision_at(const Model& model, ParameterValues theta, const Options& options) {
  SparseMatrix matrix{model.stored_pattern(), Buffer<double>(model.stored_pattern()->entries())};
  model.values(theta, matrix.values, options);
  return matrix;
}

/// (M + Mᵀ)/2 on K's pattern, for M = D⁻¹KW and W the `weights` on `pattern`.
Buffer<double> pulled_back(const SparseMatrix& factor, std::span<const double> inverse_diagonal,
                           const Pattern& pattern, std::span<const double> weights,
                           const Options& options) {
  const Pattern& inner = *factor.pattern;
  SparseMatrix product{factor.pattern, Buffer<double>(inner.entries())};
  for_columns_with_scratch(inner.columns, options, [&](Index j, double* column) {
    for (Index e = pattern.starts[j]; e < pattern.starts[j + 1]; ++e)
      column[pattern.indices[e]] = weights[e];
    for (Index e = inner.starts[j]; e < inner.starts[j + 1]; ++e) {
      product.values[e] =
          inverse_diagonal[inner.indices[e]] * dot(factor, inner.indices[e], column);
    }
  });
  Buffer<double> result(inner.entries());
  Tasks(options).for_ranges(inner.columns, rows_per_task, [&](Index begin, Index end) {
    for (auto j = static_cast<Node>(begin); j < end; ++j) {
      for (Index e = inner.starts[j]; e < inner.starts[j + 1]; ++e)
        result[e] = (product.values[e] + product.at(j, inner.indices[e])) / 2;
    }
  });
  return result;
}

/// The solver for Λ = K D⁻¹ K, which needs only the factor of K: an eighth of the work.
class RootSolver : public ModelSolver {
 public:
  /// `root` is the model K. All are borrowed.
  RootSolver(const Model& model, const Model& root, std::span<const double> inverse_diagonal,
             const Options& options)
      : ModelSolver(model, options),
        root_(root.solver(options)),
        inverse_diagonal_(inverse_diagonal) {
    for (const double entry : inverse_diagonal) of_diagonal_ += std::log(entry);
  }

  double log_determinant(ParameterValues theta, std::span<double> gradient) override {
    const double of_root = root_->log_determinant(theta, gradient);
    for (double& derivative : gradient) derivative *= 2;
    return 2 * of_root + of_diagonal_;
  }

  void solve(ParameterValues theta, const MatrixSpan& columns) override {
    root_->solve(theta, columns);
    for (Index j = 0; j < columns.columns; ++j) {
      for (Index i = 0; i < std::ssize(inverse_diagonal_); ++i)
        columns(i, j) /= inverse_diagonal_[i];
    }
    root_->solve(theta, columns);
  }

 private:
  std::unique_ptr<ModelSolver> root_;
  std::span<const double> inverse_diagonal_;
  double of_diagonal_ = 0;
};

}  // namespace

ProductModel::ProductModel(ModelPointer first, ModelPointer second, Buffer<double> diagonal,
                           const ModelTraits& traits, const Options& options)
    : Model(squared_pattern(*first->stored_pattern(), options), traits),
      first_(std::move(first)),
      second_(std::move(second)),
      inverse_diagonal_(std::move(diagonal)) {
  for (double& entry : inverse_diagonal_) entry = 1 / entry;
}

// Entries (i, j) and (j, i) are the same sum in the same order, so they round alike.
void ProductModel::values(ParameterValues theta, std::span<double> result,
                          const Options& options) const {
  const Pattern& pattern = *stored_pattern();
  const Pattern& inner = *first_->stored_pattern();
  const auto multiply = [&](const auto& term) {
    for_columns_with_scratch(size(), options, [&](Index j, double* sums) {
      for (const Node i : pattern.column(j)) sums[i] = 0;
      for (Index right = inner.starts[j]; right < inner.starts[j + 1]; ++right) {
        const Node k = inner.indices[right];
        const double weight = inverse_diagonal_[k];
        for (Index left = inner.starts[k]; left < inner.starts[k + 1]; ++left)
          sums[inner.indices[left]] += weight * term(left, right);
      }
      for (Index e = pattern.starts[j]; e < pattern.starts[j + 1]; ++e)
        result[e] = sums[pattern.indices[e]];
    });
  };
  const Buffer<double> a = precision_at(*first_, theta, options).values;
  if (first_ == second_)
    return multiply([&](Index left, Index right) { return a[left] * a[right]; });
  const Buffer<double> b = precision_at(*second_, theta, options).values;
  multiply([&](Index left, Index right) { return (a[left] * b[right] + b[left] * a[right]) / 2; });
}

// tr(W ∂Λ) = tr(D⁻¹K₂W ∂K₁) + tr(D⁻¹K₁W ∂K₂).
void ProductModel::gradient(ParameterValues theta, std::span<const double> weights,
                            std::span<double> result, const Options& options) const {
  const auto through = [&](const Model& moving, const Model& still) {
    std::vector<double> part(result.size());
    moving.gradient(theta,
                    pulled_back(precision_at(still, theta, options), inverse_diagonal_,
                                *stored_pattern(), weights, options),
                    part, options);
    return part;
  };
  const std::vector<double> of_first = through(*first_, *second_);
  const std::vector<double> of_second = first_ == second_ ? of_first : through(*second_, *first_);
  for (std::size_t k = 0; k < result.size(); ++k) result[k] = of_first[k] + of_second[k];
}

std::unique_ptr<ModelSolver> ProductModel::solver(const Options& options) const {
  if (first_ != second_ || traits().null_space.columns > 0) return Model::solver(options);
  return std::make_unique<RootSolver>(*this, *first_, inverse_diagonal_, options);
}

}  // namespace gmrf
