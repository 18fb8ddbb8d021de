#include "distributed/multigrid.hpp"

#include <memory>

namespace gmrf::distributed {
namespace {

/// PETSc's default options for hypre suit 2-D problems and fill the coarse levels of 3-D ones. The
/// ℓ₁ smoothers converge however the rows are spread, which keeps the cycle positive definite.
std::string default_options([[maybe_unused]] Cycle cycle) {
#ifdef PETSC_HAVE_HYPRE
  const std::string shared =
      "-pc_type hypre -pc_hypre_boomeramg_coarsen_type HMIS -pc_hypre_boomeramg_interp_type ext+i "
      "-pc_hypre_boomeramg_P_max 4 -pc_hypre_boomeramg_no_CF ";
  if (cycle == Cycle::thorough) {
    return shared +
           "-pc_hypre_boomeramg_relax_type_down l1scaled-SOR/Jacobi "
           "-pc_hypre_boomeramg_relax_type_up l1scaled-SOR/Jacobi";
  }
  return shared +
         "-pc_hypre_boomeramg_agg_nl 1 -pc_hypre_boomeramg_relax_type_down l1-Gauss-Seidel "
         "-pc_hypre_boomeramg_relax_type_up backward-l1-Gauss-Seidel";
#else
  return "-pc_type gamg";
#endif
}

/// hypre is tuned through options only. A database of our own leaves the host's untouched.
void apply_options(const Handle<PC>& preconditioner, const std::string& text) {
  PetscOptions options = nullptr;
  check(PetscOptionsCreate(&options));
  const std::unique_ptr<PetscOptions, decltype(&PetscOptionsDestroy)> owner(&options,
                                                                            PetscOptionsDestroy);
  check(PetscOptionsInsertString(options, text.c_str()));
  check(PetscObjectSetOptions(preconditioner.base(), options));
  check(PCSetFromOptions(preconditioner));
  check(PetscObjectSetOptions(preconditioner.base(), nullptr));
}

Handle<PC> with_defaults(Mat matrix, const std::string& defaults, const std::string& prefix) {
  Handle<PC> preconditioner;
  check(PCCreate(Ranks::of(matrix), preconditioner.receive()));
  check(PCSetOperators(preconditioner, matrix, matrix));
  apply_options(preconditioner, defaults);
  check(PCSetOptionsPrefix(preconditioner, prefix.c_str()));
  check(PCSetFromOptions(preconditioner));
  return preconditioner;
}

}  // namespace

Handle<PC> multigrid(Mat matrix, Cycle cycle, const std::string& prefix) {
  return with_defaults(matrix, default_options(cycle), prefix);
}

Handle<PC> incomplete_factors(Mat matrix, const std::string& prefix) {
  Handle<PC> preconditioner = with_defaults(matrix, "-pc_type asm -pc_asm_overlap 2", prefix);
  PetscBool is_schwarz = PETSC_FALSE;
  check(PetscObjectTypeCompare(preconditioner.base(), PCASM, &is_schwarz));
  if (is_schwarz == PETSC_FALSE) return preconditioner;
  check(PCSetUp(preconditioner));
  KSP* blocks = nullptr;
  PC block = nullptr;
  check(PCASMGetSubKSP(preconditioner, nullptr, nullptr, &blocks));
  check(KSPGetPC(blocks[0], &block));
  check(PCFactorSetLevels(block, 1));  // It halves the iterations, for little more work in each.
  check(PCSetFromOptions(block));
  return preconditioner;
}

Handle<KSP> conjugate_gradients(Mat matrix, PC preconditioner, double tolerance,
                                PetscInt most_iterations) {
  Handle<KSP> solver;
  check(KSPCreate(Ranks::of(matrix), solver.receive()));
  check(KSPSetPC(solver, preconditioner));
  check(KSPSetOperators(solver, matrix, matrix));
  check(KSPSetType(solver, KSPCG));
  check(KSPSetTolerances(solver, tolerance, 0, PETSC_DEFAULT, most_iterations));
  return solver;
}

}  // namespace gmrf::distributed
