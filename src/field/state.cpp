#include "field/state.hpp"

namespace gmrf {
namespace {

/// Each observation that is taken as an update costs a dense column, now and in every later
/// question. Beyond this many, factoring again is cheaper.
constexpr Index most_updates = 32;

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
  if (!way.engine || observations.precision || observations.rows.values.empty()) return next;
  way.observations.push_back(std::move(observations));
  Index count = way.engine->updates();
  for (const Observations& batch : way.observations) count += batch.rows.columns();
  if (count <= most_updates) next->shortcut_ = std::move(way);
  return next;
}

const std::shared_ptr<const Structure>& FieldState::structure(Tasks& tasks) const {
  return structure_->get(
      [&] { return analyse(definition_.precision->pattern, definition_.options, tasks); });
}

const Engine& FieldState::engine(Engine::Need need, Tasks& tasks) const {
  const auto& updated = updated_.get([&]() -> std::shared_ptr<const Engine> {
    // Only this computation changes the shortcut, so it may read it without the lock.
    if (!shortcut_.engine) return nullptr;
    auto result = shortcut_.engine->updated(definition_, shortcut_.observations, tasks);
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
