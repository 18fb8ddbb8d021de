#include "field/state.hpp"

#include <cmath>

namespace gmrf {
namespace {

/// Each observation that is taken as an update costs a dense column, now and in every later
/// question. Beyond this many, factoring again is cheaper.
constexpr Index most_updates = 32;
/// The same if they are wide, since each then makes a dense block of the matrix.
constexpr Index most_wide_updates = 256;
/// Dense blocks of fewer entries are factored in a few milliseconds.
constexpr double least_wide_entries = 1e5;

/// Whether the rows' dense blocks would outweigh both the matrix and a dense column for each.
bool are_wide(const Pattern& rows, const Pattern& matrix) {
  double entries = 0;
  for (Node k = 0; k < rows.columns; ++k) entries += std::pow(rows.column(k).size(), 2);
  return entries > least_wide_entries &&
         entries > std::max(matrix.entries(), Index{rows.columns} * rows.rows);
}

}  // namespace

FieldState::FieldState(Definition definition)
    : definition_(std::move(definition)),
      structure_(std::make_shared<Lazy<std::shared_ptr<const Structure>>>()) {}

FieldState::FieldState(Definition definition, std::shared_ptr<const Structure> structure)
    : FieldState(std::move(definition)) {
  structure_->get([&] { return std::move(structure); });
}

std::shared_ptr<FieldState> FieldState::derive(Definition definition) const {
  auto next = std::make_shared<FieldState>(std::move(definition));
  if (next->definition_.precision->pattern == definition_.precision->pattern)
    next->structure_ = structure_;
  return next;
}

FieldState::Shortcut FieldState::shortcut() const {
  for (const auto* engine : {updated_.peek(), factored_.peek()}) {
    if (engine != nullptr && *engine && (*engine)->is_proper()) return {*engine, {}};
  }
  const std::lock_guard lock(shortcut_mutex_);
  return shortcut_;
}

std::shared_ptr<const FieldState> FieldState::observe(Definition definition,
                                                      Observations observations,
                                                      Tasks& tasks) const {
  const auto next = derive(add_observations(std::move(definition), observations, tasks));
  Shortcut way = shortcut();
  if (observations.precision || observations.rows.values.empty()) return next;
  const Pattern& plain = *(way.origin ? way.origin->definition_ : definition_).precision->pattern;
  way.is_wide = way.is_wide || are_wide(*observations.rows.pattern, plain);
  if (!way.engine && !way.is_wide) return next;
  if (!way.engine && !way.origin) way.origin = derive(definition_);
  way.observations.push_back(std::move(observations));
  Index count = way.engine ? way.engine->updates() : 0;
  for (const Observations& batch : way.observations) count += batch.rows.columns();
  if (count <= (way.is_wide ? most_wide_updates : most_updates)) next->shortcut_ = std::move(way);
  return next;
}

std::shared_ptr<const Engine> FieldState::Shortcut::follow(const Definition& target,
                                                           Tasks& tasks) const {
  if (engine) return engine->updated(target, observations, tasks);
  try {
    return origin->factored_engine(Engine::Need::proper, tasks)
        .updated(target, observations, tasks);
  } catch (const NotPositiveDefinite&) {
    return nullptr;
  }
}

const std::shared_ptr<const Structure>& FieldState::structure(Tasks& tasks) const {
  return structure_->get(
      [&] { return analyse(definition_.precision->pattern, definition_.options, tasks); });
}

const Engine& FieldState::engine(Engine::Need need, Tasks& tasks) const {
  const auto& updated = updated_.get([&]() -> std::shared_ptr<const Engine> {
    // Only this computation changes the shortcut, so it may read it without the lock.
    if (shortcut_.observations.empty()) return nullptr;
    auto result = shortcut_.follow(definition_, tasks);
    const std::lock_guard lock(shortcut_mutex_);
    shortcut_ = {};
    return result;
  });
  return updated ? *updated : factored_engine(need, tasks);
}

const Engine& FieldState::factored_engine(Engine::Need need, Tasks& tasks) const {
  const Engine& engine = *factored_.get([&] {
    auto factor = std::make_shared<Factor>(structure(tasks), definition_.options);
    return std::make_shared<const Engine>(definition_, std::move(factor), need, tasks);
  });
  if (need == Engine::Need::proper) engine.require_proper();
  return engine;
}

}  // namespace gmrf
