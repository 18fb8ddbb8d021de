#pragma once

#include <memory>

#include "field/engine.hpp"

namespace gmrf {

/// What the copies of a Field share: its definition, and what has been computed from that so far.
class FieldState {
 public:
  explicit FieldState(Definition definition);

  /// For a definition whose precision is on the pattern of `structure`.
  FieldState(Definition definition, std::shared_ptr<const Structure> structure);

  /// The state of a definition made from this one. They share an analysis if they share a pattern.
  [[nodiscard]] std::shared_ptr<FieldState> derive(Definition definition) const;

  /// The same for this definition with `observations`, which `definition` has only the channels of.
  /// If they are few and this state has an engine, the new one starts from that, and so keeps its
  /// factor. A state never keeps another state, and at most one factor besides its own.
  [[nodiscard]] std::shared_ptr<const FieldState> observe(Definition definition,
                                                          const Contributions& observations,
                                                          Tasks& tasks) const;

  /// This state, or one whose precision holds the dense blocks of its wide contributions, if it has
  /// any.
  [[nodiscard]] const FieldState& summed(Tasks& tasks) const;

  [[nodiscard]] const Definition& definition() const { return definition_; }
  [[nodiscard]] const std::shared_ptr<const Structure>& structure(Tasks& tasks) const;
  [[nodiscard]] const Engine& engine(Engine::Need need, Tasks& tasks) const;

  /// An engine on the definition's own factor. Seeded samples need it, or they would depend on
  /// which questions had been put to an earlier field.
  [[nodiscard]] const Engine& factored_engine(Engine::Need need, Tasks& tasks) const;

  /// Makes the engine that moments() needs, unless one is at hand. It may keep only the top of L.
  void find_moments(Tasks& tasks) const;

  /// That engine if there is one, for questions that it answers without a sweep. Else engine().
  [[nodiscard]] const Engine& summary_engine(Engine::Need need, Tasks& tasks) const;

 private:
  /// An earlier field's engine, and the observations that lead from it to this definition.
  struct Shortcut {
    std::shared_ptr<const Engine> engine;
    Contributions observations;
  };

  /// The cheapest known way to this state's engine; empty if there is none.
  [[nodiscard]] Shortcut shortcut() const;
  Shortcut take_shortcut() const;

  Definition definition_;
  std::shared_ptr<const Lazy<std::shared_ptr<const Structure>>> structure_;
  Lazy<std::shared_ptr<const Engine>> factored_;
  Lazy<std::shared_ptr<const Engine>> updated_;  ///< Null if the shortcut is absent or unsafe.
  Lazy<std::shared_ptr<const Engine>> for_moments_;
  Lazy<std::shared_ptr<const FieldState>> summed_;
  mutable Mutex shortcut_mutex_;
  mutable Shortcut shortcut_;  ///< Dropped once tried, or once `factored_` is made.
};

}  // namespace gmrf
