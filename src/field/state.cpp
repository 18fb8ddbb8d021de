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
  for (const auto* engine : {factored_.peek(), updated_.peek()}) {
    if (engine != nullptr && *engine && (*engine)->is_proper()) return {*engine, {}};
  }
  if (const auto* found = for_moments_.peek(); found != nullptr && (*found)->has_whole_factor())
    return {*found, {}};
  const std::lock_guard lock(shortcut_mutex_);
  return shortcut_;
}

std::shared_ptr<const FieldState> FieldState::observe(Definition definition,
                                                      const Contributions& observations,
                                                      Tasks& tasks) const {
  const auto next = derive(add_observations(std::move(definition), observations, tasks));
  Shortcut way = shortcut();
  way.observations.append_range(observations);
  Index count = way.engine ? way.engine->updates() : 0;
  for (const auto& contribution : way.observations) {
    if (contribution->precision || contribution->count() == 0) return next;
    count += contribution->count();
  }
  if (way.engine && count <= most_updates) next->shortcut_ = std::move(way);
  return next;
}

const FieldState& FieldState::summed(Tasks& tasks) const {
  if (!has_wide_contributions(definition_)) return *this;
  return *summed_.get([&] { return derive(with_dense_blocks(definition_, tasks)); });
}

FieldState::Shortcut FieldState::take_shortcut() const {
  const std::lock_guard lock(shortcut_mutex_);
  return std::exchange(shortcut_, {});
}

const std::shared_ptr<const Structure>& FieldState::structure(Tasks& tasks) const {
  return structure_->get(
      [&] { return analyse(definition_.precision->pattern, definition_.options, tasks); });
}

const Engine& FieldState::engine(Engine::Need need, Tasks& tasks) const {
  if (const auto* found = for_moments_.peek(); found != nullptr && (*found)->has_whole_factor())
    return **found;
  const auto& updated = updated_.get([&]() -> std::shared_ptr<const Engine> {
    const Shortcut way = take_shortcut();
    return way.engine ? way.engine->updated(definition_, way.observations, tasks) : nullptr;
  });
  return updated ? *updated : factored_engine(need, tasks);
}

void FieldState::find_moments(Tasks& tasks) const {
  if (factored_.peek() != nullptr || shortcut().engine) return;
  for_moments_.get([&] {
    auto factor = std::make_shared<Factor>(structure(tasks), definition_.options, Keep::top);
    return std::make_shared<const Engine>(definition_, std::move(factor), Engine::Need::moments,
                                          tasks);
  });
}

const Engine& FieldState::summary_engine(Engine::Need need, Tasks& tasks) const {
  const auto* found = for_moments_.peek();
  return found != nullptr ? **found : engine(need, tasks);
}

const Engine& FieldState::factored_engine(Engine::Need need, Tasks& tasks) const {
  const Engine& engine = *factored_.get([&] {
    take_shortcut();  // So that an earlier field's factor is not held beside this one.
    auto factor = std::make_shared<Factor>(structure(tasks), definition_.options, Keep::what_fits);
    return std::make_shared<const Engine>(definition_, std::move(factor), need, tasks);
  });
  if (need == Engine::Need::proper) engine.require_proper();
  return engine;
}

}  // namespace gmrf
