#pragma once

#include <memory>

#include "distributed/root_preconditioner.hpp"

namespace gmrf::distributed {

/// Solves with the precision of a field's free nodes. Vectors are in the system's numbering.
class Engine {
 public:
  /// Chooses the preconditioner. `field` is borrowed.
  /// @throws NotPositiveDefinite, SolverNotConverged
  explicit Engine(const Definition& field);

  [[nodiscard]] const System& system() const { return system_; }
  [[nodiscard]] const SolverReport& report() const { return report_; }

  /// That of the settings, unless PETSc's options give another.
  [[nodiscard]] double tolerance() const { return tolerance_; }

  /// Λ⁻¹b. @throws SolverNotConverged
  [[nodiscard]] Handle<Vec> solve(Vec right_hand_side, double tolerance);

  /// A draw from N(0, Λ⁻¹) that depends on the seed and the index alone.
  [[nodiscard]] Handle<Vec> draw(std::uint64_t seed, Index index, double tolerance);

  /// The entries of Λ times the V-cycles of the latest solve, each counted by its cost.
  [[nodiscard]] double work() const { return entries_ * cycles_ * (report_.iterations + 1); }

 private:
  void check_diagonal() const;
  void choose_by_probing(bool is_dominant);
  [[nodiscard]] bool try_root(Vec probe, Vec solution);
  void use(PC preconditioner, const std::string& name, double cycles);
  [[nodiscard]] bool iterate(Vec right_hand_side, Vec solution, double tolerance, PetscInt limit);
  [[noreturn]] void refuse_unconverged() const;
  void refuse_if_flat(Vec direction) const;

  const Definition& field_;
  System system_;
  double entries_;
  int diagonal_exponent_ = 0;  ///< Of the largest entry.
  std::unique_ptr<RootPreconditioner> root_;
  Handle<KSP> solver_;
  double tolerance_ = 0;
  PetscInt most_iterations_ = 0;
  double cycles_ = 1;
  SolverReport report_;
};

}  // namespace gmrf::distributed
