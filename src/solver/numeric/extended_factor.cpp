#include "solver/numeric/extended_factor.hpp"

#include <ranges>

namespace gmrf {

ExtendedFactor::ExtendedFactor(std::shared_ptr<const Structure> structure, const Options& options)
    : structure_(std::move(structure)) {
  require_memory("the factorisation in extended precision",
                 (2.0 * sizeof(Extended) + sizeof(Node)) * structure_->factor_size, options);
  lower_.rows = lower_.columns = structure_->size();
  lower_.indices.reserve(structure_->factor_size);
  for (const Supernode& supernode : structure_->supernodes) {
    const Node end = supernode.first + supernode.pivots;
    for (Node j = supernode.first; j < end; ++j) {
      lower_.indices.append_range(std::views::iota(j, end));
      lower_.indices.append_range(structure_->boundary_of(supernode));
      lower_.starts.push_back(std::ssize(lower_.indices));
    }
  }
  entries_.resize(lower_.entries());
}

/// visit(a, b, ab) for each two entries a ≤ b below the diagonal of column j. Entry ab lies in b's
/// row, and in the column of a's row.
template <class Visit>
void ExtendedFactor::for_pairs_below(Node j, const Visit& visit) const {
  const Buffer<Node>& rows = lower_.indices;
  for (Index a = lower_.starts[j] + 1; a < lower_.starts[j + 1]; ++a) {
    Index ab = lower_.starts[rows[a]];
    for (Index b = a; b < lower_.starts[j + 1]; ++b, ++ab) {
      if (rows[ab] != rows[b]) ab = lower_.find(rows[b], rows[a]);
      visit(a, b, ab);
    }
  }
}

bool ExtendedFactor::factorise(std::span<const Extended> values, ChoosePivot choose, Tasks& tasks) {
  const Pattern& pattern = *structure_->pattern;
  const Buffer<Node>& position = structure_->position;
  for (Node j = 0; j < pattern.columns; ++j) {
    for (Index e = pattern.starts[j]; e < pattern.starts[j + 1]; ++e) {
      const Node row = position[pattern.indices[e]];
      if (row >= position[j]) entries_[lower_.find(row, position[j])] = values[e];
    }
  }
  tasks.begin(Phase::factor, structure_->flops);
  for (Node j = 0; j < lower_.columns; ++j) {
    Extended& pivot = entries_[lower_.starts[j]];
    pivot = choose(structure_->order[j], pivot);
    if (!(pivot.high > 0)) return false;
    // Entry a is divided by the pivot on its first visit, when the later ones are still undivided.
    for_pairs_below(j, [&](Index a, Index b, Index ab) {
      const Extended undivided = entries_[b];
      if (a == b) entries_[a] = undivided / pivot;
      entries_[ab] -= entries_[a] * undivided;
    });
    tasks.advance(std::pow(lower_.column(j).size(), 2));
  }
  invert(tasks);
  return true;
}

// Takahashi's recursion, from the last column: Σ_bj = −Σ_a Σ_ba L_aj, Σ_jj = 1/D_j − Σ_a L_aj Σ_aj.
void ExtendedFactor::invert(Tasks& tasks) {
  inverse_.resize(entries_.size());
  tasks.begin(Phase::variances, structure_->flops);
  for (Node j = lower_.columns - 1; j >= 0; --j) {
    for_pairs_below(j, [&](Index a, Index b, Index ab) {
      inverse_[b] -= inverse_[ab] * entries_[a];
      if (a != b) inverse_[a] -= inverse_[ab] * entries_[b];
    });
    const Index diagonal = lower_.starts[j];
    inverse_[diagonal] = 1 / entries_[diagonal];
    for (Index a = diagonal + 1; a < lower_.starts[j + 1]; ++a) {
      inverse_[diagonal] -= entries_[a] * inverse_[a];
    }
    tasks.advance(std::pow(lower_.column(j).size(), 2));
  }
}

double ExtendedFactor::log_determinant() const {
  double sum = 0;
  for (Node j = 0; j < lower_.columns; ++j) sum += std::log(entries_[lower_.starts[j]].high);
  return sum;
}

void ExtendedFactor::solve(std::span<Extended> vector) const {
  const Buffer<Node>& order = structure_->order;
  for (Node j = 0; j < lower_.columns; ++j) {
    Extended& value = vector[order[j]];
    if (value.high == 0) continue;
    for (Index e = lower_.starts[j] + 1; e < lower_.starts[j + 1]; ++e) {
      vector[order[lower_.indices[e]]] -= entries_[e] * value;
    }
    value = value / entries_[lower_.starts[j]];
  }
  substitute_backwards(vector);
}

void ExtendedFactor::correlate(std::span<Extended> vector) const {
  for (Node j = 0; j < lower_.columns; ++j) {
    Extended& value = vector[structure_->order[j]];
    value = value / std::sqrt(entries_[lower_.starts[j]].high);
  }
  substitute_backwards(vector);
}

void ExtendedFactor::substitute_backwards(std::span<Extended> vector) const {
  const Buffer<Node>& order = structure_->order;
  for (Node j = lower_.columns - 1; j >= 0; --j) {
    for (Index e = lower_.starts[j] + 1; e < lower_.starts[j + 1]; ++e) {
      vector[order[j]] -= entries_[e] * vector[order[lower_.indices[e]]];
    }
  }
}

std::optional<Extended> ExtendedFactor::inverse(Node i, Node j) const {
  const auto [column, row] = std::minmax(structure_->position[i], structure_->position[j]);
  const Index entry = lower_.find(row, column);
  return entry < 0 ? std::nullopt : std::optional(inverse_[entry]);
}

}  // namespace gmrf
