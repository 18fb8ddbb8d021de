// Means, samples and covariances: from the caller's numbering to the engine's, and back.

#include "field/state.hpp"
#include "gmrf/field/field.hpp"
#include "sparse/algebra.hpp"
#include "sparse/import.hpp"
#include "sparse/results.hpp"
#include "support/format.hpp"
#include "support/random.hpp"

namespace gmrf {
namespace {

using Need = Engine::Need;

MatrixSpan free_rows(const Definition& definition, const MatrixSpan& result) {
  return {result.data, definition.free_size(), result.columns, result.stride};
}

/// Moves the free nodes' values from the top of each column to their own rows, and zeroes the rest.
void spread(const Definition& definition, const MatrixSpan& result, Tasks& tasks) {
  if (!definition.numbering) return;
  const Buffer<Node>& positions = definition.numbering->positions;
  tasks.for_ranges(result.columns, 1 + rows_per_task / definition.size,
                   [&](Index begin, Index end) {
                     for (Index c = begin; c < end; ++c) {
                       double* column = result.column(c);
                       for (Index i = definition.size - 1; i >= 0; --i) {
                         const double value = column[std::max(positions[i], 0)];
                         column[i] = positions[i] < 0 ? 0 : value;
                       }
                     }
                   });
}

/// Adds to each column of `result` that of `terms` for its channel.
void add_channels(const Columns& terms, const MatrixSpan& result, Tasks& tasks) {
  if (terms.is_zero()) return;
  for_each_stretch(result.rows, result.columns, tasks, [&](Index c, Index begin, Index end) {
    const double* term = terms.column(c % terms.columns);
    double* column = result.column(c);
    for (Index i = begin; i < end; ++i) column[i] += term[i];
  });
}

/// Turns standard normals in the free rows into samples in all.
void finish_samples(const Engine& engine, const MatrixSpan& result, Tasks& tasks) {
  const Definition& definition = engine.definition();
  engine.correlate(free_rows(definition, result), tasks);
  add_channels(engine.mean(), free_rows(definition, result), tasks);
  spread(definition, result, tasks);
  add_channels(engine.centre(), result, tasks);
  check_overflow(result, "a sample of node {}", tasks);
}

void check_whole_samples(Index columns, Index channels) {
  if (columns % channels == 0) return;
  throw InvalidInput(
      formatted("samples take a column for each of {} channels, but there are {} columns", channels,
                columns));
}

void append_set(NodeSets& sets, const Definition& definition, const NodeSpan& nodes) {
  for (const Node node : import_nodes(nodes, definition.size, "the request")) {
    sets.nodes.push_back(definition.position_of(node));
  }
  sets.starts.push_back(std::ssize(sets.nodes));
}

/// The engine, if no free direction moves the nodes at these positions.
const Engine& engine_for(const FieldState& state, std::span<const Node> positions, Tasks& tasks) {
  const Engine& engine = state.engine(Need::any, tasks);
  if (engine.is_proper()) return engine;
  Buffer<Node> nodes(positions.begin(), positions.end());
  std::erase(nodes, -1);
  engine.require_gauge_free(unit_columns(state.definition().free_size(), nodes), tasks);
  return engine;
}

}  // namespace

void Field::means_into(const MatrixSpan& result, const Progress& progress) const {
  if (result.columns == 1 && channels() > 1) {
    throw InvalidInput(formatted("the field has {} channels: ask for means()", channels()));
  }
  prepare_result(result, size(), channels());
  Tasks tasks(options(), &progress);
  const Definition& definition = state_->definition();
  const Engine& engine = state_->summary_engine(Need::proper, tasks);
  copy_columns(engine.mean(), free_rows(definition, result), tasks);
  spread(definition, result, tasks);
  add_channels(engine.centre(), result, tasks);
  check_overflow(result, "the mean of node {}", tasks);
}

void Field::moments_into(const MatrixSpan& means, const MatrixSpan& variances,
                         const Progress& progress) const {
  prepare_result(means, size(), channels());
  prepare_result(variances, size(), 1);
  Tasks tasks(options(), &progress);
  state_->find_moments(tasks);
  means_into(means, progress);
  variances_into(variances, progress);
}

void Field::means_into(const SparseView& rows, const MatrixSpan& result,
                       const Progress& progress) const {
  prepare_result(result, rows.rows, channels());
  Tasks tasks(options(), &progress);
  const Definition& definition = state_->definition();
  const SparseMatrix columns = import_rows(rows, definition, "the matrix of combinations", tasks);
  const Engine& engine = state_->engine(Need::any, tasks);
  if (!engine.is_proper())
    engine.require_gauge_free(definition.on_free_nodes(columns, tasks), tasks);
  engine.require_level();
  // In extended precision, since a contrast may be known far better than a double holds its terms.
  for_each_stretch(result.rows, result.columns, tasks, [&](Index c, Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      Extended sum;
      for_column(columns, k, [&](Node i, double weight) { sum += weight * engine.mean_of(i, c); });
      result(k, c) = sum.high;
    }
  });
  check_overflow(result, "the mean of combination {}", tasks);
}

Index Field::sample_columns(Index count) const {
  if (count < 0) throw InvalidInput(formatted("the number of samples is {}", count));
  require_memory(
      "drawing " + std::to_string(count) + " samples",
      static_cast<double>(count) * sizeof(double) * channels() * std::max<Index>(size(), 1),
      options());
  return count * channels();
}

void Field::sample_into(std::uint64_t seed, const MatrixSpan& result,
                        const Progress& progress) const {
  prepare_result(result, size(), result.columns);
  check_whole_samples(result.columns, channels());
  Tasks tasks(options(), &progress);
  const Engine& engine = state_->factored_engine(Need::proper, tasks);
  for_each_stretch(
      engine.definition().free_size(), result.columns, tasks, [&](Index c, Index begin, Index end) {
        fill_normals(seed, c, begin, {result.column(c) + begin, result.column(c) + end});
      });
  finish_samples(engine, result, tasks);
}

void Field::sample_into(const MatrixView& normals, const MatrixSpan& result,
                        const Progress& progress) const {
  Tasks tasks(options(), &progress);
  check_dense(normals, size(), "the matrix of normals", tasks);
  prepare_result(result, size(), normals.columns);
  check_whole_samples(result.columns, channels());
  const Definition& definition = state_->definition();
  const Engine& engine = state_->factored_engine(Need::proper, tasks);
  // Serial within a column, since the two may be the same storage.
  tasks.for_ranges(result.columns, 1 + rows_per_task / (size() + 1), [&](Index begin, Index end) {
    for (Index c = begin; c < end; ++c) {
      for (Node k = 0; k < definition.free_size(); ++k)
        result(k, c) = normals(definition.node_at(k), c);
    }
  });
  finish_samples(engine, result, tasks);
}

void Field::variances_into(const MatrixSpan& result, const Progress& progress) const {
  prepare_result(result, size(), 1);
  Tasks tasks(options(), &progress);
  const Definition& definition = state_->definition();
  state_->summary_engine(Need::proper, tasks)
      .variances({result.data, result.data + definition.free_size()}, tasks);
  spread(definition, result, tasks);
  check_overflow(result, "the variance of node {}", tasks);
}

void Field::variances_into(const SparseView& rows, const MatrixSpan& result,
                           const Progress& progress) const {
  prepare_result(result, rows.rows, 1);
  Tasks tasks(options(), &progress);
  const Definition& definition = state_->definition();
  SparseMatrix columns = definition.on_free_nodes(
      import_rows(rows, definition, "the matrix of combinations", tasks), tasks);
  const Engine& engine = state_->engine(Need::any, tasks);
  engine.require_gauge_free(columns, tasks);
  engine.variances(std::move(columns), {result.data, result.data + rows.rows}, tasks);
  check_overflow(result, "the variance of combination {}", tasks);
}

void Field::covariances_into(const NodeSpan& first, const NodeSpan& second,
                             const MatrixSpan& result, const Progress& progress) const {
  if (first.size != second.size) {
    throw InvalidInput(
        formatted("the pairs have {} first nodes and {} second ones", first.size, second.size));
  }
  prepare_result(result, first.size, 1);
  Tasks tasks(options(), &progress);
  NodeSets sides;
  append_set(sides, state_->definition(), first);
  append_set(sides, state_->definition(), second);
  const auto is_free = [&](Index k) { return sides[0][k] >= 0 && sides[1][k] >= 0; };
  Buffer<NodePair> pairs;
  pairs.reserve(first.size);
  for (Index k = 0; k < first.size; ++k) {
    if (is_free(k)) pairs.push_back({sides[0][k], sides[1][k]});
  }
  const Buffer<double> values = engine_for(*state_, sides.nodes, tasks).covariances(pairs, tasks);
  for (Index k = 0, next = 0; k < first.size; ++k) result(k) = is_free(k) ? values[next++] : 0;
  check_overflow(result, "the covariance of pair {}", tasks);
}

Index Field::checked_block_size(Index block_size) const {
  if (block_size < 1 || size() % block_size != 0) {
    throw InvalidInput(formatted("blocks of {} nodes do not divide {}", block_size, size()));
  }
  require_memory("the covariance blocks", static_cast<double>(block_size) * sizeof(double) * size(),
                 options());
  return block_size;
}

Index Field::checked_dense_size(Index nodes) const {
  const double bytes = 3.0 * sizeof(double) * nodes * nodes;  // The result, and two to compute it.
  constexpr double small = 1 << 12;
  if (bytes > small) {
    require_memory("the dense covariance of " + std::to_string(nodes) + " nodes", bytes, options());
  }
  return nodes;
}

void Field::covariance_blocks_into(const MatrixSpan& result, const Progress& progress) const {
  const Index block = checked_block_size(result.rows);
  prepare_result(result, block, size());
  Tasks tasks(options(), &progress);
  NodeSets sets{Buffer<Index>(size() / block + 1), Buffer<Node>(size())};
  for (Index k = 0; k <= sets.count(); ++k) sets.starts[k] = k * block;
  for (Index i = 0; i < size(); ++i) sets.nodes[i] = state_->definition().position_of(i);
  const auto block_at = [&](Index k) {
    return MatrixSpan(result.column(k * block), block, block, result.stride);
  };
  state_->engine(Need::proper, tasks).covariance_blocks(sets, block_at, tasks);
  const auto node_of = [](Index /*row*/, Index column) { return column; };
  check_overflow(result, "a covariance of node {}", node_of, tasks);
}

void Field::covariance_blocks_into(const std::vector<NodeSpan>& groups,
                                   const std::vector<MatrixSpan>& results,
                                   const Progress& progress) const {
  if (groups.size() != results.size()) throw InvalidInput("each group needs its own result");
  Tasks tasks(options(), &progress);
  NodeSets sets;
  for (std::size_t k = 0; k < groups.size(); ++k) {
    prepare_result(results[k], groups[k].size, groups[k].size);
    append_set(sets, state_->definition(), groups[k]);
  }
  engine_for(*state_, sets.nodes, tasks)
      .covariance_blocks(sets, [&](Index k) { return results[k]; }, tasks);
  for (std::size_t k = 0; k < groups.size(); ++k) {
    const auto node_of = [&](Index row, Index /*column*/) { return groups[k][row]; };
    check_overflow(results[k], "a covariance of node {}", node_of, tasks);
  }
}

void Field::joint_into(const NodeSpan& nodes, const MatrixSpan& means, const MatrixSpan& covariance,
                       const Progress& progress) const {
  if (means.columns == 1 && channels() > 1) {
    throw InvalidInput(formatted("a joint is for one channel, but the field has {}", channels()));
  }
  prepare_result(means, nodes.size, channels());
  covariance_blocks_into({nodes}, {covariance}, progress);
  Tasks tasks(options());
  const Engine& engine = state_->engine(Need::any, tasks);
  engine.require_level();
  for (Index c = 0; c < channels(); ++c) {
    for (Index k = 0; k < nodes.size; ++k) means(k, c) = engine.mean_of(nodes[k], c).high;
  }
  check_overflow(means, "the mean at position {} of the request", tasks);
}

SparseView Field::selected_inverse_view(const Progress& progress) const {
  Tasks tasks(options(), &progress);
  const Definition& definition = state_->definition();
  SparseMatrix inverse =
      state_->engine(Need::proper, tasks)
          .covariance_on(state_->summed(tasks).definition().precision->pattern, tasks);
  const auto in_all_nodes = [&](Node j, const auto& emit) {
    if (definition.position_of(j) < 0) return;
    for_column(inverse, definition.position_of(j),
               [&](Node i, double value) { emit(definition.node_at(i), value); });
  };
  if (definition.numbering) inverse = build_columns(size(), size(), tasks, in_all_nodes);
  check_overflow(inverse, "a covariance of node {}", tasks);
  return owning_view(std::move(inverse));
}

}  // namespace gmrf
