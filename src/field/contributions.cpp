#include "field/contributions.hpp"

#include <ranges>

namespace gmrf {
namespace {

/// Contributions are summed once they are this many, or once the observations among them have this
/// many entries for each of the precision's, and more than a few megabytes' worth.
constexpr std::size_t most_contributions = 256;
constexpr Index most_contribution_entries_per_entry = 2;
constexpr Index few_contribution_entries = 1 << 17;

/// The contribution that has this precision and linear term about the definition's centre.
std::shared_ptr<const Contribution> prior_contribution(
    const Definition& definition, std::shared_ptr<const SparseMatrix> precision, Columns linear) {
  Contribution prior{{}, definition.centre, std::move(precision), {}, std::move(linear)};
  if (definition.numbering) {
    prior.rows = unit_columns(definition.size, definition.numbering->free_nodes);
    prior.data = select_rows(definition.centre, definition.numbering->free_nodes);
  }
  return std::make_shared<const Contribution>(std::move(prior));
}

/// visit(k, e_k, (Re)_k) for each row of the contribution, in order.
void for_each_error(const Contribution& contribution, std::span<const Extended> x,
                    std::optional<Index> channel, Tasks& tasks,
                    FunctionRef<void(Index, Extended, Extended)> visit) {
  ExtendedVector errors(contribution.count());
  ExtendedVector weighed(contribution.count());
  tasks.for_ranges(contribution.count(), columns_per_task, [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      errors[k] = channel ? contribution.data.at(k, *channel) : 0;
      contribution.for_row(k, [&](Node i, double weight) { errors[k] -= weight * x[i]; });
    }
  });
  tasks.for_ranges(contribution.count(), columns_per_task, [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      weighed[k] = contribution.precision
                       ? dot(*contribution.precision, k, errors)
                       : errors[k] / contribution.deviations[k] / contribution.deviations[k];
    }
  });
  for (Index k = 0; k < contribution.count(); ++k) visit(k, errors[k], weighed[k]);
}

}  // namespace

Extended dot(const SparseMatrix& matrix, Index j, std::span<const Extended> vector) {
  Extended sum;
  for_column(matrix, j, [&](Node i, double value) { sum += value * vector[i]; });
  return sum;
}

Contributions contributions_of(const Definition& definition) {
  if (!definition.contributions.empty()) return definition.contributions;
  return {prior_contribution(definition, definition.precision, definition.linear)};
}

Contributions bounded_contributions(const Definition& definition, Tasks& tasks) {
  Contributions summed;
  Contributions kept;
  Index entries = 0;
  for (const auto& contribution : contributions_of(definition)) {
    (contribution->is_wide ? kept : summed).push_back(contribution);
    if (contribution->is_wide) continue;
    entries += std::ssize(contribution->rows.values) +
               (contribution->precision ? std::ssize(contribution->precision->values) : 0);
  }
  // The sum itself is two matrices, with at most as many entries again in their rows.
  const Index own = definition.precision->pattern->entries();
  const Index allowed =
      std::max(few_contribution_entries, (4 + most_contribution_entries_per_entry) * own);
  if (summed.size() < most_contributions && entries <= allowed) return contributions_of(definition);

  const ExtendedVector precision = summed_precision(definition, summed);
  std::vector<ExtendedVector> gradients;
  for (Index c = 0; c < definition.channels; ++c) {
    ExtendedVector centre(definition.size);
    for (Node i = 0; i < definition.size; ++i) centre[i] = definition.centre.at(i, c);
    gradients.push_back(gradient_at(definition, summed, centre, c, tasks));
  }
  for (const auto part : {&Extended::low, &Extended::high}) {
    const Columns linear(definition.free_size(), definition.channels);
    for (Index c = 0; c < linear.columns; ++c) {
      std::ranges::transform(gradients[c], linear.column(c), part);
    }
    auto matrix =
        std::make_shared<SparseMatrix>(definition.precision->pattern, Buffer<double>(own));
    std::ranges::transform(precision, matrix->values.begin(), part);
    kept.insert(kept.begin(), prior_contribution(definition, std::move(matrix), linear));
  }
  return kept;
}

ExtendedVector gradient_at(const Definition& definition, const Contributions& contributions,
                           std::span<const Extended> x, std::optional<Index> channel,
                           Tasks& tasks) {
  ExtendedVector gradient(definition.free_size());
  for (const auto& contribution : contributions) {
    for_each_error(*contribution, x, channel, tasks,
                   [&](Index k, Extended /*error*/, Extended pull) {
                     if (channel) pull += contribution->linear.at(k, *channel);
                     contribution->for_row(k, [&](Node i, double weight) {
                       if (const Node at = definition.position_of(i); at >= 0)
                         gradient[at] += weight * pull;
                     });
                   });
  }
  return gradient;
}

double energy_at(const Contributions& contributions, std::span<const Extended> x,
                 std::optional<Index> channel, Tasks& tasks) {
  Extended energy;
  for (const auto& contribution : contributions) {
    for_each_error(*contribution, x, channel, tasks,
                   [&](Index /*k*/, Extended error, Extended pull) { energy += error * pull; });
  }
  return energy.high;
}

ExtendedVector summed_precision(const Definition& definition, const Contributions& contributions) {
  const Pattern& pattern = *definition.precision->pattern;
  ExtendedVector values(pattern.entries());
  for (const auto& contribution : contributions) {
    // Adds a_k R_kl a_lᵀ.
    const auto add_block = [&](Index k, Index l, Extended precision) {
      contribution->for_row(l, [&](Node j, double right) {
        contribution->for_row(k, [&](Node i, double left) {
          const Node row = definition.position_of(i);
          const Node column = definition.position_of(j);
          const Index entry = row < 0 || column < 0 ? -1 : pattern.find(row, column);
          if (entry >= 0) values[entry] += precision * left * right;
        });
      });
    };
    if (contribution->is_wide) continue;
    if (contribution->precision) for_each_entry(*contribution->precision, add_block);
    for (const auto [k, deviation] : std::views::enumerate(contribution->deviations)) {
      add_block(k, k, Extended(1) / deviation / deviation);
    }
  }
  return values;
}

Buffer<double> prior_diagonal(const Definition& definition) {
  Buffer<double> diagonal(definition.free_size(), 0.0);
  for (const auto& contribution : contributions_of(definition)) {
    for (Node k = 0; contribution->precision && k < contribution->count(); ++k) {
      contribution->for_row(k, [&](Node i, double weight) {
        const Node at = definition.position_of(i);
        if (at >= 0) diagonal[at] += weight * weight * diagonal_entry(*contribution->precision, k);
      });
    }
  }
  return diagonal;
}

Buffer<double> without_flat_nodes(Buffer<double> diagonal) {
  double mean = 0;
  for (const double entry : diagonal) mean += entry / std::ssize(diagonal);
  std::ranges::replace_if(diagonal, [](double entry) { return entry <= 0; }, mean > 0 ? mean : 1);
  return diagonal;
}

Contributions balanced_contributions(const Definition& definition, double ratio) {
  if (definition.contributions.size() < 2) return {};
  const Buffer<double> diagonal = without_flat_nodes(prior_diagonal(definition));
  Contributions balanced = definition.contributions;
  for (auto& contribution : balanced) {
    std::shared_ptr<Contribution> changed;
    for (const auto [k, deviation] : std::views::enumerate(contribution->deviations)) {
      double variance = 0;  // Of the row under the prior, were its nodes independent.
      contribution->for_row(k, [&](Node i, double weight) {
        const Node at = definition.position_of(i);
        if (at >= 0) variance += weight * weight / diagonal[at];
      });
      const double share = deviation * deviation / variance;
      if (!std::isnormal(variance) || (share <= ratio && share * ratio >= 1)) continue;
      if (!changed) changed = std::make_shared<Contribution>(*contribution);
      changed->deviations[k] = std::sqrt(variance * std::clamp(share, 1 / ratio, ratio));
    }
    if (changed) contribution = std::move(changed);
  }
  return balanced == definition.contributions ? Contributions() : balanced;
}

}  // namespace gmrf
