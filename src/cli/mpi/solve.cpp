#include "cli/mpi/solve.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>

#include "cli/monitor.hpp"
#include "cli/mpi/matrix_files.hpp"
#include "cli/mpi/node_tables.hpp"
#include "support/format.hpp"

namespace gmrf::distributed {
namespace {

using cli::Stage;

/// What a value takes until it is written: itself and its text.
constexpr double bytes_per_value = 32;

/// What a sample takes on each rank besides its values: a PETSc vector's own records.
constexpr double bytes_per_vector = 2048;

struct Answers {
  std::vector<NamedVector> columns;
  nlohmann::ordered_json report;
  std::string remark;
};

/// make(), with the file's name before the message of any InvalidInput.
DistributedField blaming(const std::string& path, FunctionRef<DistributedField()> make) {
  try {
    return make();
  } catch (const InvalidInput& error) {
    throw InvalidInput(path + ": " + error.message(1));
  }
}

DistributedField read_field(const Ranks& ranks, const SolveArguments& arguments) {
  const Handle<Mat> precision = read_matrix(ranks, arguments.precision);
  if (row_count(precision) != column_count(precision)) {
    throw InvalidInput(formatted("{}: the precision is not square: it is {} by {}",
                                 arguments.precision, row_count(precision),
                                 column_count(precision)));
  }
  const cli::NodeReader reader{row_count(precision), arguments.variances.tiles, arguments.missing,
                               share_of(ranks)};
  Handle<Vec> mean;
  Handle<Vec> linear;
  if (!arguments.mean.empty()) mean = read_values(precision, arguments.mean, "mean", reader);
  if (!arguments.linear.empty()) {
    linear = read_values(precision, arguments.linear, "linear", reader);
  }
  DistributedField field = blaming(arguments.precision, [&] {
    return linear != nullptr ? DistributedField::canonical(precision, linear, arguments.solver)
                             : DistributedField(precision, mean, arguments.solver);
  });
  if (!arguments.root.empty()) {
    const Handle<Mat> root = read_matrix(ranks, arguments.root);
    field = blaming(arguments.root, [&] { return field.with_root(root); });
  }
  if (!arguments.fix.empty()) field = with_fixes(ranks, field, arguments.fix, reader);
  if (arguments.observe.empty()) return field;
  return with_observations(ranks, field, arguments.observe, reader);
}

void add_deviations(const DistributedField& field, const SolveArguments& arguments,
                    Answers& answers) {
  VarianceSettings settings = arguments.variances;
  settings.seed = arguments.seed;
  const EstimatedVariances variances = field.variances(settings);
  const Writing values(variances.values);
  const Writing errors(variances.errors);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = std::sqrt(values[i]);
    if (values[i] > 0) errors[i] /= 2 * values[i];  // d√v = dv / 2√v
  }
  answers.columns.push_back({"sd", variances.values});
  answers.columns.push_back({"sd_error", variances.errors});
  answers.report["variances"] = {{"relative_error", variances.relative_error},
                                 {"samples", variances.samples},
                                 {"core_nodes", variances.core_nodes},
                                 {"halo", variances.halo}};
  if (variances.relative_error <= settings.relative_error) return;
  answers.remark = formatted(
      "--most-samples ended the sampling when the variances had a relative error of {:.2g}",
      variances.relative_error);
}

Answers answer(const Ranks& ranks, const DistributedField& field, const SolveArguments& arguments,
               cli::Monitor& monitor) {
  monitor.enter(Stage::analyse);
  Answers answers;
  const auto obstacle = arguments.mean_only ? std::nullopt : field.obstacle_to_sampling();
  if (obstacle) {
    const std::string cause = obstacle->message(1) + "; supply B with --root";
    if (arguments.samples > 0) throw InvalidInput(arguments.precision + ": " + cause);
    answers.remark = "only the mean was written: " + cause;
  }
  ranks.together([&] {
    require_memory(
        formatted("drawing {} samples", arguments.samples),
        (bytes_per_value * field.size() / ranks.count() + bytes_per_vector) * arguments.samples,
        arguments.variances.tiles);
  });

  monitor.enter(Stage::solve);
  answers.columns.push_back({"mean", field.mean()});
  const SolverReport solver = field.solver_report();
  answers.report = {{"nodes", field.size()},
                    {"ranks", ranks.count()},
                    {"preconditioner", solver.preconditioner},
                    {"iterations", solver.iterations}};
  monitor.enter(Stage::variances);
  if (!arguments.mean_only && !obstacle) add_deviations(field, arguments, answers);
  monitor.enter(Stage::solve);
  for (Index s = 0; s < arguments.samples; ++s) {
    answers.columns.push_back({formatted("sample_{}", s + 1), field.sample(arguments.seed, s)});
  }
  return answers;
}

void write_report(io::OutputFile& file, nlohmann::ordered_json report, cli::Monitor& monitor) {
  const auto seconds = monitor.seconds();
  for (const Stage stage :
       {Stage::read, Stage::analyse, Stage::solve, Stage::variances, Stage::write}) {
    const auto index = static_cast<std::size_t>(stage);
    report["seconds"][std::string(cli::stage_names[index])] = seconds[index];
  }
  file.write(report.dump(2) + "\n");
}

}  // namespace

std::string run_solve(const Ranks& ranks, const SolveArguments& arguments) {
  if (arguments.sum_to_zero) {
    throw InvalidInput(
        "--sum-to-zero is a constraint, and those need a factor: use gmrf solve, or fix or observe "
        "a node of each component");
  }
  cli::Monitor monitor;
  const std::vector<std::string> inputs{arguments.precision, arguments.root, arguments.mean,
                                        arguments.linear,    arguments.fix,  arguments.observe};
  for (const std::string& path : inputs) {
    if (!path.empty()) require_shared_file(ranks, path);
  }
  std::optional<io::Outputs> outputs;  // on the first rank only
  io::OutputFile* table = nullptr;
  io::OutputFile* report = nullptr;
  ranks.together([&] {
    if (ranks.rank() != 0) return;
    table = &outputs.emplace(inputs).add(arguments.output);
    if (!arguments.report.empty()) report = &outputs->add(arguments.report);
  });

  Answers answers;
  try {
    answers = answer(ranks, read_field(ranks, arguments), arguments, monitor);
  } catch (const NotPositiveDefinite& error) {
    const bool is_singular = error.cause() == NotPositiveDefinite::Cause::singular;
    throw InvalidInput(arguments.precision + ": " + error.message(1) +
                       (is_singular ? ". Fix or observe more nodes, or use gmrf solve." : ""));
  }
  monitor.enter(Stage::write);
  write_node_table(ranks, table, answers.columns);
  ranks.together([&] {
    if (report != nullptr) write_report(*report, answers.report, monitor);
    if (outputs) outputs->commit();
  });
  return answers.remark;
}

}  // namespace gmrf::distributed
