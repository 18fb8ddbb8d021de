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
  /// If they are few and this state has an engine, the new one starts from that. If they are
  /// few but wide, it will have an engine made for this definition to start from.
  [[nodiscard]] std::shared_ptr<const FieldState> observe(Definition definition,
                                                          Observations observations,
                                                          Tasks& tasks) const;

  [[nodiscard]] const Definition& definition() const { return definition_; }
  [[nodiscard]] const std::shared_ptr<const Structure>& structure(Tasks& tasks) const;
  [[nodiscard]] const Engine& engine(Engine::Need need, Tasks& tasks) const;

  /// An engine on the definition's own factor. Seeded samples need it, or they would depend on
  /// which questions had been put to an earlier field.
  [[nodiscard]] const Engine& factored_engine(Engine::Need need, Tasks& tasks) const;

 private:
  /// An earlier field's engine, and the observations that lead from it to this definition.
  struct Shortcut {
    std::shared_ptr<const Engine> engine;
    std::vector<Observations> observations;
    /// Without `engine`, the state that will make it.
    std::shared_ptr<const FieldState> origin = {};
    bool is_wide = false;  ///< Whether any of the observations are.

    /// Null if the origin is singular, or the update would lose digits.
    [[nodiscard]] std::shared_ptr<const Engine> follow(const Definition& target,
                                                       Tasks& tasks) const;
  };

  /// The cheapest known way to this state's engine; empty if there is none.
  [[nodiscard]] Shortcut shortcut() const;

  Definition definition_;
  std::shared_ptr<const Lazy<std::shared_ptr<const Structure>>> structure_;
  Lazy<std::shared_ptr<const Engine>> factored_;
  Lazy<std::shared_ptr<const Engine>> updated_;  ///< Null if the shortcut is absent or unsafe.
  mutable Mutex shortcut_mutex_;
  mutable Shortcut shortcut_;  ///< Dropped once tried.
};

}  // namespace gmrf
