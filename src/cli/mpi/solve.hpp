#pragma once

#include "cli/commands.hpp"
#include "distributed/ranks.hpp"
#include "gmrf/distributed/field.hpp"

namespace gmrf::distributed {

struct SolveArguments : cli::SolveArguments {
  std::string root;
  bool mean_only = false;
  SolverSettings solver{.prefix = ""};
  VarianceSettings variances;
};

/// `gmrf-mpi solve`. Returns a remark for the user, or "".
[[nodiscard]] std::string run_solve(const Ranks& ranks, const SolveArguments& arguments);

}  // namespace gmrf::distributed
