// The command line's grammar and the exit status.
#include <CLI/CLI.hpp>
#include <iostream>
#include <optional>

#include "cli/commands.hpp"
#include "cli/grammar.hpp"
#include "support/budget.hpp"

namespace gmrf::cli {
namespace {

void add_solve(CLI::App& app, SolveArguments& arguments, Options& options) {
  CLI::App& command =
      *app.add_subcommand("solve", "The mean and sd of every node of a field, and samples");
  add_solve_options(command, arguments);
  add_file(command, "--report", arguments.report,
           "JSON of sizes, the error estimate, the log-determinant and times");
  add_shared_options(command, options);
  command.footer(
      "Nodes count from 1. Example:\n"
      "  gmrf solve Q.mtx --observe data.csv -o posterior.csv --report report.json");
  command.callback([&] { run_solve(arguments, options); });
}

CLI::Option* add_column(CLI::App& command, const std::string& name, std::string& column,
                        const std::string& description) {
  return command.add_option(name, column, description)->type_name("COLUMN");
}

void add_covariates(CLI::App& command, std::vector<std::string>& columns) {
  command.add_option("--covariates", columns, "Columns with a linear effect, as in a,b")
      ->type_name("COLUMNS")
      ->delimiter(',')
      ->allow_extra_args(false);
}

void add_marginal(CLI::App& app, MarginalArguments& arguments, Options& options) {
  CLI::App& command = *app.add_subcommand(
      "marginal", "The precision of some of a field's nodes: a sparse Schur complement");
  add_file(command, "precision", arguments.precision,
           "The precision matrix, in Matrix Market format")
      ->required();
  add_file(command, "--keep", arguments.keep,
           "A node a row, in the order that the result is to have")
      ->required();
  add_file(command, "-o,--output", arguments.output,
           "Their precision, in Matrix Market format; - is standard output")
      ->required();
  add_shared_options(command, options);
  command.footer(
      "Nodes count from 1. Example:\n  gmrf marginal Q.mtx --keep nodes.csv -o schur.mtx");
  command.callback([&] { run_marginal(arguments, options); });
}

void add_areal(CLI::App& app, ArealArguments& arguments, Options& options) {
  CLI::App& command =
      *app.add_subcommand("areal", "Smooth rates or measurements over regions, with uncertainty");
  add_file(command, "graph", arguments.graph,
           "The regions' neighbours, in INLA's, the GAL, the GWT or Matrix Market format")
      ->required();
  add_file(command, "data", arguments.data, "A table; an empty value is predicted")->required();
  add_column(command, "--value", arguments.value, "What was measured or counted")->required();
  add_file(command, "-o,--output", arguments.output,
           "CSV of the rows with mean,sd,lower,upper[,risk,p_exceed]; - is standard output")
      ->required();
  add_column(
      command, "--id", arguments.id,
      "The region of each row, or the word row for their order (default: found from the graph)");
  add_covariates(command, arguments.covariates);
  add_missing(command, arguments.missing);
  add_choice(command, "--model", arguments.model,
             {{"bym2", ArealModel::bym2},
              {"icar", ArealModel::icar},
              {"leroux", ArealModel::leroux},
              {"car", ArealModel::car},
              {"sar", ArealModel::sar}},
             "The spatial effect (default: bym2)");
  add_choice(command, "--family", arguments.family,
             {{"gaussian", Family::gaussian},
              {"poisson", Family::poisson},
              {"binomial", Family::binomial}},
             "How values vary (default: gaussian)");
  CLI::Option* expected =
      add_column(command, "--expected", arguments.expected, "Expected counts; implies poisson");
  CLI::Option* exposure =
      add_column(command, "--exposure", arguments.exposure,
                 "The population, from which expected counts are made; implies poisson")
          ->excludes(expected);
  add_column(command, "--trials", arguments.trials, "Numbers of trials; implies binomial")
      ->excludes(expected, exposure);
  add_choice(command, "--method", arguments.method,
             {{"bayes", Method::bayes}, {"reml", Method::reml}, {"ml", Method::ml}},
             "How parameters are estimated (default: bayes)");
  add_file(command, "--report", arguments.report,
           "JSON of the log-likelihood, parameters and coefficients");
  add_shared_options(command, options);
  command.footer(
      "Example:\n  gmrf areal counties.gal cases.csv --id fips --value cases --expected E -o "
      "risk.csv");
  command.callback([&] { run_areal(arguments, options); });
}

void add_inpaint(CLI::App& app, InpaintArguments& arguments, Options& options) {
  CLI::App& command =
      *app.add_subcommand("inpaint", "Fill the holes of an image, and say how sure the fill is");
  add_file(command, "image", arguments.image,
           "A PNG, JPEG or TIFF image, or a raster that GDAL reads")
      ->required();
  CLI::Option* mask =
      add_file(command, "mask", arguments.mask,
               "An image that is not zero in the holes (default: transparent or no-data pixels)");
  add_file(command, "-o,--output", arguments.output,
           "The filled .png, .jpg or .tif; - is standard output")
      ->required();
  command
      .add_flag("--invert-mask", arguments.invert_mask, "The holes are drawn on white, or erased")
      ->needs(mask);
  add_count(command, "--grow", arguments.grow, "Widen the holes by this many pixels");
  add_choice(command, "--prior", arguments.settings.prior,
             {{"adaptive", InpaintPrior::adaptive},
              {"thin-plate", InpaintPrior::thin_plate},
              {"membrane", InpaintPrior::membrane}},
             "What the fill follows (default: adaptive, which continues edges)");
  command
      .add_option("--denoise", arguments.settings.noise,
                  "Also remove noise of this sd, in the image's units, from the known pixels")
      ->type_name("SD");
  add_file(command, "--sd", arguments.sd,
           "Each pixel's sd: numbers in a .tif, or a colour-scaled .png");
  add_file(command, "--side-by-side", arguments.side_by_side,
           "A picture of the input, the fill and the sd");
  add_count(command, "--samples", arguments.settings.samples,
            "Draw this many other fills, as OUTPUT_sample_1.png...");
  add_count(command, "--seed", arguments.settings.seed, "The samples' seed (default: 0)");
  add_shared_options(command, options);
  command.footer("Example:\n  gmrf inpaint photo.png scratches.png -o filled.png --sd sd.png");
  command.callback([&] { run_inpaint(arguments, options); });
}

void add_krige(CLI::App& app, KrigeArguments& arguments, Options& options) {
  CLI::App& command =
      *app.add_subcommand("krige", "Predict from measurements at points, with uncertainty");
  add_file(command, "data", arguments.data, "A table; an empty value is predicted")->required();
  add_column(command, "--x", arguments.x, "The first coordinate, or the longitude")->required();
  add_column(command, "--y", arguments.y, "The second coordinate, or the latitude")->required();
  add_column(command, "--value", arguments.value, "What was measured")->required();
  add_file(command, "-o,--output", arguments.output,
           "CSV of the rows with mean,sd,predictive_sd; - is standard output")
      ->required();
  add_covariates(command, arguments.covariates);
  add_missing(command, arguments.missing);
  add_column(command, "--time", arguments.time, "When it was measured, as a number or a date");
  command.add_flag("--sphere", arguments.sphere, "The coordinates are degrees on the globe");
  CLI::Option* at =
      add_file(command, "--at", arguments.at, "Predict at these rows (default: those of the data)");
  command.add_option("--grid", arguments.grid, "Predict on a grid of this step over the data")
      ->type_name("STEP")
      ->excludes(at);
  add_file(command, "--map", arguments.map, "A PNG of the mean and the sd");
  add_file(command, "--report", arguments.report,
           "JSON of the log-likelihood, parameters and coefficients");
  command.add_flag("--no-trend", arguments.no_trend, "Leave out the linear trend in x and y");
  CLI::Option* nodes = add_count(command, "--nodes", arguments.nodes,
                                 "The mesh's vertices (default: from the data)");
  add_file(command, "--mesh", arguments.mesh, "Your own mesh, in the OFF or the OBJ format")
      ->excludes(nodes);
  add_shared_options(command, options);
  command.footer(
      "Example:\n  gmrf krige soil.csv --x east --y north --value zinc --grid 40 -o zinc.csv --map "
      "zinc.png");
  command.callback([&] { run_krige(arguments, options); });
}

int run(int count, char** words) {
  Options options;
  SolveArguments solve;
  MarginalArguments marginal;
  ArealArguments areal;
  InpaintArguments inpaint;
  KrigeArguments krige;
  CLI::App app("Means, variances and samples of sparse Gaussian Markov random fields", "gmrf");
  app.set_version_flag("--version", "gmrf " GMRF_VERSION);
  app.require_subcommand(0, 1);
  add_solve(app, solve, options);
  add_marginal(app, marginal, options);
  add_areal(app, areal, options);
  add_inpaint(app, inpaint, options);
  add_krige(app, krige, options);
  app.footer("Each command has its own --help. Example:\n  gmrf solve Q.mtx -o -");
  std::optional<MemoryBudget> budget;
  app.parse_complete_callback([&] { budget.emplace(options, MemoryBudget::Covers::process); });
  try {
    app.parse(count, words);
    if (app.get_subcommands().empty()) throw CLI::RequiredError("A command");
    return 0;
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (...) {
    const Failure failure = current_failure(app);
    std::cerr << "gmrf: " << failure.message << '\n';
    return failure.status;
  }
}

}  // namespace
}  // namespace gmrf::cli

int main(int count, char** words) { return gmrf::cli::run(count, words); }
