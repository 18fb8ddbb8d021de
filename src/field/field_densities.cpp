// Determinants, densities and what follows from them, and the diagnostics.
#include <cmath>
#include <functional>

#include "field/state.hpp"
#include "gmrf/field/field.hpp"
#include "sparse/algebra.hpp"
#include "sparse/import.hpp"
#include "support/constants.hpp"
#include "support/format.hpp"

namespace gmrf {
namespace {

using Need = Engine::Need;

/// A point meets a fix or a constraint if it misses by less than this fraction of their terms.
constexpr double support_tolerance = 1e-8;

/// The engine of a field that is proper, or whose free directions were all declared.
const Engine& engine_with_density(const FieldState& state, Tasks& tasks) {
  const Engine& engine =
      state.summary_engine(state.definition().null_space ? Need::any : Need::proper, tasks);
  engine.require_declared();
  return engine;
}

bool meets_fixes(const Definition& definition, const MatrixView& point) {
  for (Index c = 0; definition.numbering && c < definition.channels; ++c) {
    for (Node node = 0; node < definition.size; ++node) {
      if (definition.position_of(node) >= 0) continue;
      const double value = definition.centre.at(node, c);
      const double gap = point(node, point.columns == 1 ? 0 : c) - value;
      if (std::abs(gap) > support_tolerance * std::abs(value)) return false;
    }
  }
  return true;
}

bool meets_constraints(const Definition& definition, const MatrixView& point) {
  for (Index c = 0; c < definition.channels; ++c) {
    for (Node row = 0; row < definition.independent_constraints(); ++row) {
      double gap = -definition.constraints->basis_values.at(row, c);
      double size = 0;
      for_column(definition.constraints->basis, row, [&](Node i, double weight) {
        // A node's own deviation gives the scale where the point itself is all rounding.
        const double stiffness = diagonal_entry(*definition.precision, i);
        const double value = point(definition.node_at(i), point.columns == 1 ? 0 : c);
        gap += weight * value;
        size += std::abs(weight) *
                (std::abs(value) + std::abs(definition.centre.at(definition.node_at(i), c)) +
                 (stiffness > 0 ? 1 / std::sqrt(stiffness) : 0));
      });
      if (std::abs(gap) > support_tolerance * size) return false;
    }
  }
  return true;
}

/// log p(y | x) over all channels, at the engine's mean.
double log_likelihood(const Observations& observations, const Engine& engine, Tasks& tasks) {
  double constant = observations.log_determinant;
  for (const auto& contribution : observations.contributions)
    constant -= contribution->count() * log_two_pi;
  double sum = 0;
  ExtendedVector mean(engine.definition().size);
  for (Index c = 0; c < engine.definition().channels; ++c) {
    for (Node node = 0; node < std::ssize(mean); ++node) mean[node] = engine.mean_of(node, c);
    sum += (constant - energy_at(observations.contributions, mean, c, tasks)) / 2;
  }
  return sum;
}

bool have_same_support(const Definition& first, const Definition& second, Tasks& tasks) {
  if (first.dimension() != second.dimension()) return false;
  if (first.dimension() == first.size) return true;
  try {
    return multiply_definitions(first, second, first_nodes(first.size), tasks).dimension() ==
           first.dimension();
  } catch (const InvalidInput&) {
    return false;  // Their fixes or constraints contradict.
  }
}

/// tr(Λ Σ) for the precision of `definition` and the covariance of `engine`.
double trace_of_product(const Definition& definition, const Engine& engine, Tasks& tasks) {
  Buffer<NodePair> pairs;
  Buffer<double> weights;
  for_each_entry(*definition.precision, [&](Node i, Node j, double value) {
    const NodePair pair{engine.definition().position_of(definition.node_at(i)),
                        engine.definition().position_of(definition.node_at(j))};
    if (i < j || value == 0 || pair.row < 0 || pair.column < 0) return;
    pairs.push_back(pair);
    weights.push_back(i == j ? value : 2 * value);
  });
  const Buffer<double> covariances = engine.covariances(pairs, tasks);
  return sum_over(std::ssize(pairs), tasks, [&](Index k) { return weights[k] * covariances[k]; });
}

}  // namespace

double Field::log_determinant(const Progress& progress) const {
  Tasks tasks(options(), &progress);
  return engine_with_density(*state_, tasks).log_determinant(tasks);
}

double Field::log_density(const MatrixView& point, const Progress& progress) const {
  Tasks tasks(options(), &progress);
  const Definition& definition = state_->definition();
  check_dense(point, size(), "the point", tasks);
  if (point.columns != 1 && point.columns != channels()) {
    throw InvalidInput(formatted("the point has {} columns, but needs one, or one for each channel",
                                 point.columns));
  }
  const Engine& engine = engine_with_density(*state_, tasks);
  engine.require_level();
  if (!meets_fixes(definition, point) || !meets_constraints(definition, point)) return -infinity;
  const auto value = [&](Node node, Index c) { return point(node, point.columns == 1 ? 0 : c); };
  return engine.log_density(value, definition.channels, tasks);
}

// p(y) = p(x) p(y | x) / p(x | y) for any x. At the posterior mean, no term is large.
double Field::log_evidence(const SparseView& design, const MatrixView& data, const Noise& noise,
                           const Progress& progress) const {
  Tasks tasks(options(), &progress);
  Definition definition = state_->definition();
  const Observations observations = import_observations(
      definition, import_rows(design, definition, "the design matrix", tasks), data, noise, tasks);
  const Engine& prior = engine_with_density(*state_, tasks);
  prior.require_level();
  const auto observed = state_->observe(definition, observations.contributions, tasks);
  const Engine& posterior = engine_with_density(*observed, tasks);
  posterior.require_level();
  const auto mean = std::bind_front(&Engine::mean_of, &posterior);
  return prior.log_density(mean, definition.channels, tasks) +
         log_likelihood(observations, posterior, tasks) -
         posterior.log_density(mean, definition.channels, tasks);
}

double Field::entropy(const Progress& progress) const {
  Tasks tasks(options(), &progress);
  const Engine& engine = engine_with_density(*state_, tasks);
  return channels() * (engine.rank() * (1 + log_two_pi) - engine.log_determinant(tasks)) / 2;
}

// E_p log q = log q(μ_p) − ½ tr(Λ_q Σ_p).
double Field::kl_divergence(const Field& other, const Progress& progress) const {
  if (size() != other.size() || channels() != other.channels()) {
    throw InvalidInput("a divergence needs two fields with the same nodes and channels");
  }
  Tasks tasks(options(), &progress);
  const Engine& own = state_->engine(Need::proper, tasks);
  const Engine& theirs = other.state_->summed(tasks).engine(Need::proper, tasks);
  if (!have_same_support(own.definition(), theirs.definition(), tasks)) return infinity;
  own.require_double_precision(tasks);
  theirs.require_double_precision(tasks);
  const double expected =
      theirs.log_density(std::bind_front(&Engine::mean_of, &own), channels(), tasks) -
      channels() * trace_of_product(theirs.definition(), own, tasks) / 2;
  return std::max(0.0, -entropy() - expected);
}

Index Field::rank(const Progress& progress) const {
  Tasks tasks(options(), &progress);
  return state_->summary_engine(Need::any, tasks).rank();
}

SparseView Field::null_space_view(const Progress& progress) const {
  Tasks tasks(options(), &progress);
  const SparseMatrix& directions = state_->engine(Need::any, tasks).free_directions();
  return owning_view(state_->definition().on_all_nodes(directions, tasks));
}

double Field::error_estimate(const Progress& progress) const {
  Tasks tasks(options(), &progress);
  return state_->summary_engine(Need::any, tasks).error_estimate(tasks);
}

}  // namespace gmrf
