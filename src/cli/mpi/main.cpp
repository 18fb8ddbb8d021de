// The command line of gmrf-mpi, and how its ranks end together.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>
#include <thread>

#include "cli/grammar.hpp"
#include "cli/mpi/solve.hpp"

namespace gmrf::distributed {
namespace {

/// Ranks that fail together all get here within this many seconds of one another.
constexpr double patience = 5;

void add_fraction(CLI::App& command, const std::string& name, double& value,
                  const std::string& description) {
  const auto is_fraction = [](const std::string& text) -> std::string {
    const double number = std::strtod(text.c_str(), nullptr);
    return number > 0 && number < 1 ? "" : "\"" + text + "\" is not between 0 and 1";
  };
  command.add_option(name, value, description)->type_name("X")->check(is_fraction);
}

void add_solve(CLI::App& app, SolveArguments& arguments) {
  CLI::App& command = *app.add_subcommand(
      "solve", "The mean, the sd and its standard error at every node of a field, and samples");
  cli::add_solve_options(command, arguments);
  command.get_option("precision")
      ->description("The precision matrix, in Matrix Market or PETSc's binary format");
  command.get_option("--output")
      ->description("CSV of node,mean,sd,sd_error[,sample_1...]; - is standard output");
  command.get_option("--seed")->description("The seed of the samples and the sd (default: 0)");
  command.get_option("--sum-to-zero")->group("");  // It is accepted in order to be explained.
  cli::add_file(command, "--root", arguments.root,
                "B with B'B = precision, for the sd and samples unless the precision is "
                "diagonally dominant");
  command.add_flag("--mean-only", arguments.mean_only, "Leave out the sd")->excludes("--samples");
  add_fraction(command, "--tolerance", arguments.solver.tolerance,
               "The relative error of the mean and samples (default: 1e-10)");
  add_fraction(command, "--variance-error", arguments.variances.relative_error,
               "The root mean square relative error of the variances (default: 0.01)");
  cli::add_count(command, "--most-samples", arguments.variances.most_samples,
                 "Stop sampling for the sd here, whatever its error (default: no limit)");
  cli::add_count(command, "--core-nodes", arguments.variances.core_nodes,
                 "The size of a tile without its halo (default: the fastest)");
  cli::add_file(command, "--report", arguments.report, "JSON of sizes, iterations and times");
  cli::add_shared_options(command, arguments.variances.tiles);
  command.get_option("--threads")->description("Threads for each rank's tiles (default: 1)");
  command.get_option("--memory-limit")->description("Refuse tiles or samples that need more");
  command.footer(
      "Nodes count from 1. PETSc's options follow --. Example:\n"
      "  mpirun -n 4 gmrf-mpi solve Q.mtx --observe data.csv -o posterior.csv -- -ksp_monitor");
}

void tell(const std::string& message) { std::cerr << "gmrf-mpi: " + message + "\n"; }

/// Whether every rank has failed. Higher ranks wait longer, so that the lowest of those that fail
/// alone ends the job before the others speak.
bool have_all_failed(const Ranks& ranks) {
  MPI_Request barrier = MPI_REQUEST_NULL;
  MPI_Ibarrier(ranks, &barrier);
  const double deadline = MPI_Wtime() + patience + 2 * std::log2(1 + ranks.rank());
  int is_complete = 0;
  while (is_complete == 0 && MPI_Wtime() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    MPI_Test(&barrier, &is_complete, MPI_STATUS_IGNORE);
  }
  return is_complete != 0;
}

int run(int count, char** words) {
  const Ranks ranks(PETSC_COMM_WORLD);
  // Failures meet on a communicator of their own, whatever the other ranks are in the middle of.
  MPI_Comm failures = MPI_COMM_NULL;
  MPI_Comm_dup(ranks, &failures);
  SolveArguments arguments;
  CLI::App app("Gaussian Markov random fields too large for a Cholesky factor", "gmrf-mpi");
  app.set_version_flag("--version", "gmrf-mpi " GMRF_VERSION);
  app.require_subcommand(1);
  add_solve(app, arguments);
  int status = 0;
  try {
    app.parse(count, words);
    const std::string remark = run_solve(ranks, arguments);
    if (ranks.rank() == 0 && !remark.empty()) tell(remark);
  } catch (const CLI::Success& request) {
    if (ranks.rank() == 0) app.exit(request);
  } catch (...) {
    const cli::Failure failure = cli::current_failure(app);
    const bool is_shared = have_all_failed(Ranks(failures));
    if (!is_shared || ranks.rank() == 0) tell(failure.message);
    if (!is_shared) MPI_Abort(ranks, failure.status);
    status = failure.status;
  }
  MPI_Comm_free(&failures);
  return status;
}

}  // namespace
}  // namespace gmrf::distributed

int main(int count, char** words) {
  char** const divider = std::find(words + 1, words + count, std::string_view("--"));
  std::vector<char*> options{words[0]};
  if (divider != words + count) options.insert(options.end(), divider + 1, words + count);
  auto option_count = static_cast<int>(options.size());
  options.push_back(nullptr);
  char** option_words = options.data();
  if (PetscInitialize(&option_count, &option_words, nullptr, nullptr) != 0) return 1;
  // PETSc's own handlers would print a trace on every rank.
  PetscPopSignalHandler();
  PetscPushErrorHandler(PetscReturnErrorHandler, nullptr);
  const int status = gmrf::distributed::run(static_cast<int>(divider - words), words);
  PetscFinalize();
  return status;
}
