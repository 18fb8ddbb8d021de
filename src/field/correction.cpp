#include "field/correction.hpp"

#include <cmath>

#include "field/group_products.hpp"
#include "sparse/algebra.hpp"
#include "support/constants.hpp"

namespace gmrf {
namespace {

constexpr Index groups_per_task = 512;
/// A pin stays if rounding could be this fraction of its pivot: the field is then free to move.
constexpr double most_widening_error = 0.05;
/// The same for constraints and observations, which must keep four digits.
constexpr double most_narrowing_error = 1e-4;
/// What is left beyond this many times its rounding cannot be zero.
constexpr double clearly = 100;

Partition rows_by_group(const Partition& groups, const Pattern& rows) {
  Buffer<Node> labels(rows.columns, 0);
  for (Node j = 0; j < rows.columns; ++j) {
    if (!rows.column(j).empty()) labels[j] = groups.part_of(rows.column(j).front());
  }
  return {std::move(labels), groups.parts()};
}

void swap_columns(const MatrixSpan& matrix, Index first, Index second) {
  std::swap_ranges(matrix.column(first), matrix.column(first) + matrix.rows, matrix.column(second));
}

void swap_symmetric(const MatrixSpan& matrix, Index first, Index second) {
  swap_columns(matrix, first, second);
  for (Index j = 0; j < matrix.columns; ++j) std::swap(matrix(first, j), matrix(second, j));
}

/// One step of Cholesky's method on `gram`. Each later row loses a multiple of row t, in
/// `transform` and in the quadratic form `rounding` as well.
void eliminate(Index t, const MatrixSpan& gram, const MatrixSpan& rounding,
               const MatrixSpan& transform) {
  const Index size = gram.rows;
  const double root = std::sqrt(gram(t, t));
  for (Index i = t; i < size; ++i) gram(i, t) /= root;
  for (Index i = 0; i < size; ++i) transform(i, t) /= root;
  // In terms of the scaled row, rounding loses l vᵀ + v lᵀ.
  const double* multiples = gram.column(t);
  double* half = rounding.column(t);
  const double own = rounding(t, t) / root / root;
  for (Index i = t + 1; i < size; ++i) half[i] = half[i] / root - multiples[i] * own / 2;
  for (Index j = t + 1; j < size; ++j) {
    const double multiple = multiples[j];
    for (Index i = t + 1; i < size; ++i) gram(i, j) -= multiples[i] * multiple;
    for (Index i = t + 1; i < size; ++i)
      rounding(i, j) -= multiples[i] * half[j] + half[i] * multiple;
    for (Index i = 0; i < size; ++i) transform(i, j) -= transform(i, t) * multiple;
  }
}

}  // namespace

struct Correction::Outcome {
  double log_determinant = 0;
  double error = 0;
  Index negative = -1;  ///< The slot of a row whose pivot is clearly negative.
};

Correction::Correction(std::shared_ptr<const Partition> groups, Statements statements)
    : groups_(std::move(groups)),
      statements_(std::move(statements)),
      sign_(statements_.variances.front() < 0 ? -1 : 1),
      slots_(rows_by_group(*groups_, *statements_.rows.pattern)),
      order_(statements_.variances.size()),
      offsets_(slots_.parts() + 1, 0),
      ranks_(slots_.parts(), 0) {
  for (Index k = 0; k < statements_.rows.columns(); ++k) order_[k] = slots_.item(k);
  for (Node g = 0; g < slots_.parts(); ++g) {
    width_ = std::max(width_, slots_.size(g));
    offsets_[g + 1] = offsets_[g] + slots_.size(g) * slots_.size(g);
  }
}

void Correction::write_rows(const MatrixSpan& columns) const {
  for (Node g = 0; g < slots_.parts(); ++g) {
    for (Index t = 0; t < slots_.size(g); ++t) {
      for_column(statements_.rows, rows_of(g)[t],
                 [&](Node i, double value) { columns(i, t) = value; });
    }
  }
}

Buffer<double> Correction::row_variances(const MatrixSpan& solved) const {
  Buffer<double> variances(statements_.rows.columns());
  for (Node g = 0; g < slots_.parts(); ++g) {
    for (Index t = 0; t < slots_.size(g); ++t) {
      variances[rows_of(g)[t]] = dot(statements_.rows, rows_of(g)[t], solved.column(t));
    }
  }
  return variances;
}

Buffer<double> Correction::row_sizes(const MatrixSpan& solved,
                                     const SparseMatrix& precision) const {
  Buffer<double> sizes(statements_.rows.columns(), 0.0);
  for (Node i = 0; i < precision.rows(); ++i) {
    const Node g = groups_->part_of(i);
    for (Index t = 0; t < slots_.size(g); ++t) {
      sizes[rows_of(g)[t]] += diagonal_entry(precision, i) * solved(i, t) * solved(i, t);
    }
  }
  return sizes;
}

// A pivoted Cholesky factorisation that takes the best determined row first, and stops when
// rounding could account for what is left.
Correction::Outcome Correction::factor_group(Index group, const MatrixSpan& transform,
                                             const MatrixSpan& rounding) {
  const Index size = transform.rows;
  const MatrixSpan gram(&triangles_[offsets_[group]], size, size, size);
  Node* rows = &order_[slots_.start(group)];
  for (Index t = 0; t < size; ++t) {
    for (Index s = 0; s <= t; ++s) {
      gram(s, t) = gram(t, s) = sign_ * dot(statements_.rows, rows[s], vectors_.column(t));
    }
    gram(t, t) += sign_ * statements_.variances[rows[t]];
    transform(t, t) = 1;
    if (!widens()) rounding(t, t) = std::abs(gram(t, t));
  }
  const auto error = [&](Index t) {
    return gram(t, t) > 0 ? epsilon * std::abs(rounding(t, t)) / gram(t, t) : 1;
  };
  Outcome outcome;
  Node& rank = ranks_[group];
  for (; rank < size; ++rank) {
    Index best = rank;
    for (Index t = rank + 1; t < size; ++t) best = error(t) < error(best) ? t : best;
    if (!(error(best) < (widens() ? most_widening_error : most_narrowing_error))) break;
    const double variance = std::abs(statements_.variances[rows[best]]);
    outcome.error += error(best);
    outcome.log_determinant += std::log(gram(best, best) / (variance > 0 ? variance : 1));
    if (best != rank) {
      swap_symmetric(gram, rank, best);
      swap_symmetric(rounding, rank, best);
      swap_columns(transform, rank, best);
      std::swap(rows[rank], rows[best]);
    }
    eliminate(rank, gram, rounding, transform);
  }
  for (Index t = rank; t < size; ++t) {
    for (Index s = rank; s <= t; ++s) {
      const double noise = epsilon * std::sqrt(rounding(s, s)) * std::sqrt(rounding(t, t));
      if (std::abs(gram(s, t)) > clearly * noise) outcome.negative = t;
    }
  }
  return outcome;
}

Correction::Leftover Correction::absorb(Columns solved, std::span<const double> scales,
                                        Tasks& tasks) {
  vectors_ = std::move(solved);
  triangles_.resize(offsets_.back());
  Buffer<double> transforms(offsets_.back(), 0.0);
  const auto transform_of = [&](Index g) {
    return MatrixSpan(transforms.data() + offsets_[g], slots_.size(g), slots_.size(g),
                      slots_.size(g));
  };
  std::vector<Outcome> outcomes(slots_.parts());
  tasks.for_ranges(slots_.parts(), groups_per_task, [&](Index begin, Index end) {
    std::vector<double> scratch;
    for (Index g = begin; g < end; ++g) {
      const Index size = slots_.size(g);
      if (size == 0) continue;
      scratch.assign(size * size, 0);
      const MatrixSpan rounding(scratch.data(), size, size, size);
      if (widens()) group_gram(*groups_, g, vectors_, scales, rounding, tasks);
      outcomes[g] = factor_group(g, transform_of(g), rounding);
    }
  });
  for (const Outcome& outcome : outcomes) {
    log_determinant_ += outcome.log_determinant;
    error_ = std::max(error_, outcome.error);
  }
  multiply_by_group(*groups_, vectors_, transform_of, vectors_, Store::overwrite, tasks);
  return take_leftover(scales, outcomes);
}

Correction::Leftover Correction::take_leftover(std::span<const double> scales,
                                               std::span<const Outcome> outcomes) {
  Leftover leftover;
  Buffer<Triplet> entries;
  for (Node g = 0; g < slots_.parts(); ++g) {
    for (Index t = ranks_[g]; t < slots_.size(g); ++t) {
      const auto column = static_cast<Node>(leftover.rows.size());
      if (leftover.negative < 0 && outcomes[g].negative == t) leftover.negative = column;
      leftover.rows.push_back(rows_of(g)[t]);
      if (!widens()) continue;
      double largest = 0;
      for (Index k = groups_->start(g); k < groups_->start(g + 1); ++k) {
        const Node i = groups_->item(k);
        largest = std::max(largest, scales[i] * std::abs(vectors_(i, t)));
      }
      for (Index k = groups_->start(g); k < groups_->start(g + 1); ++k) {
        const Node i = groups_->item(k);
        const double step = std::exchange(vectors_(i, t), 0);
        if (scales[i] * std::abs(step) > negligible_movement * largest) {
          entries.push_back({i, column, step});
        }
      }
    }
  }
  const auto size = static_cast<Node>(vectors_.rows);
  const auto count = static_cast<Node>(leftover.rows.size());
  leftover.directions = count == 0 ? no_columns(size) : from_triplets(size, count, entries);
  normalise_columns(leftover.directions);
  return leftover;
}

// Row by row this is Kalman's update, and with the deviations added to the pivots it is Potter's.
void Correction::apply(const MatrixSpan& columns, Subject subject, Tasks& tasks) const {
  Buffer<double> weights(statements_.rows.columns() * columns.columns);
  const auto weights_of = [&](Index g) {
    return MatrixSpan(weights.data() + slots_.start(g) * columns.columns, ranks_[g],
                      columns.columns, ranks_[g]);
  };
  const Index ranges = (slots_.parts() + groups_per_task - 1) / groups_per_task;
  const Index grain = std::max<Index>(1, rows_per_task / (statements_.rows.pattern->entries() + 1));
  tasks.for_ranges(ranges * columns.columns, grain, [&](Index first, Index last) {
    for (Index task = first; task < last; ++task) {
      const Index c = task / ranges;
      const Index begin = task % ranges * groups_per_task;
      for (Index g = begin; g < std::min<Index>(begin + groups_per_task, slots_.parts()); ++g) {
        solve_for_weights(g, columns, c, subject, weights_of(g).column(c));
      }
    }
  });
  multiply_by_group(*groups_, vectors_, weights_of, columns, Store::add, tasks);
}

void Correction::solve_for_weights(Index group, const MatrixSpan& columns, Index c, Subject subject,
                                   double* weights) const {
  const Node* rows = rows_of(group);
  for (Index t = 0; t < ranks_[group]; ++t) {
    const double target = subject == Subject::mean ? statements_.targets.at(rows[t], c) : 0;
    weights[t] = sign_ * (target - dot(statements_.rows, rows[t], columns.column(c)));
  }
  for (Index t = 0; t < ranks_[group]; ++t) {
    const double* lower = &triangles_[offsets_[group] + t * slots_.size(group)];
    const double variance = subject == Subject::sample ? statements_.variances[rows[t]] : 0;
    weights[t] /= lower[t] + std::sqrt(std::abs(variance));
    for (Index s = t + 1; s < ranks_[group]; ++s) weights[s] -= lower[s] * weights[t];
  }
}

void Correction::add_variances(Index first, std::span<double> variances) const {
  for (Index t = 0; t < width_; ++t) {
    const double* vector = vectors_.column(t) + first;
    for (std::size_t k = 0; k < variances.size(); ++k)
      variances[k] -= sign_ * vector[k] * vector[k];
  }
}

double Correction::covariance(Node i, Node j) const {
  const Node group = groups_->part_of(i);
  if (group != groups_->part_of(j)) return 0;
  double sum = 0;
  for (Index t = 0; t < ranks_[group]; ++t) sum += vectors_(i, t) * vectors_(j, t);
  return -sign_ * sum;
}

double Correction::form(const SparseMatrix& columns, Index k) const {
  const std::span<const Node> nodes = columns.pattern->column(k);
  const auto group_of = [&](Node i) { return groups_->part_of(i); };
  const auto differ = [&](Node i, Node j) { return group_of(i) != group_of(j); };
  double sum = 0;
  if (std::ranges::adjacent_find(nodes, differ) == nodes.end()) {
    for (Index t = 0; t < width_; ++t) sum += std::pow(dot(columns, k, vectors_.column(t)), 2);
    return -sign_ * sum;
  }
  std::vector<std::pair<Node, double>> terms;
  for_column(columns, k, [&](Node i, double value) { terms.emplace_back(i, value); });
  std::ranges::stable_sort(terms, {}, [&](const auto& term) { return group_of(term.first); });
  for (Index t = 0; t < width_; ++t) {
    for (auto term = terms.begin(); term != terms.end();) {
      double product = 0;
      for (const Node first = term->first; term != terms.end() && !differ(first, term->first);
           ++term) {
        product += term->second * vectors_(term->first, t);
      }
      sum += product * product;
    }
  }
  return -sign_ * sum;
}

}  // namespace gmrf
