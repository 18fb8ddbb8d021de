// The command line's grammar and the exit status.
#include <CLI/CLI.hpp>
#include <iostream>
#include <limits>
#include <map>

#include "cli/commands.hpp"
#include "gmrf/support/errors.hpp"

namespace gmrf::cli {
namespace {

constexpr int failure = 1;
constexpr int bad_input = 2;

/// Decimal digits only: CLI11 alone would wrap -1 round and read 010 as octal.
const CLI::Validator whole_number(
    [](std::string& text) -> std::string {
      constexpr std::size_t most_digits = std::numeric_limits<std::uint64_t>::digits10;
      if (text.empty() || text.size() > most_digits ||
          text.find_first_not_of("0123456789") != std::string::npos) {
        return "\"" + text + "\" is not a whole number of at most " + std::to_string(most_digits) +
               " digits";
      }
      text.erase(0, std::min(text.find_first_not_of('0'), text.size() - 1));
      return "";
    },
    "");

CLI::Option* add_file(CLI::App& command, const std::string& name, std::string& path,
                      const std::string& description) {
  const auto is_named = [](const std::string& text) {
    return text.empty() ? "the file name is empty" : "";
  };
  return command.add_option(name, path, description)->type_name("FILE")->check(is_named);
}

template <class Integer>
void add_count(CLI::App& command, const std::string& name, Integer& count,
               const std::string& description) {
  command.add_option(name, count, description)->type_name("N")->transform(whole_number);
}

template <class Choice>
void add_choice(CLI::App& command, const std::string& name, Choice& choice,
                const std::map<std::string, Choice>& choices, const std::string& description) {
  const auto choose = [&choice, choices](const std::string& word) { choice = choices.at(word); };
  command.add_option_function<std::string>(name, choose, description)
      ->type_name("NAME")
      ->check(CLI::IsMember(choices));
}

void add_shared_options(CLI::App& command, Options& options) {
  add_choice(command, "--backend", options.backend,
             {{"native", Backend::native}, {"cholmod", Backend::cholmod}},
             "Who computes the factor (default: native)");
  add_count(command, "--threads", options.threads, "The most threads to use (default: every core)");
  command
      .add_option("--memory-limit", options.memory_limit,
                  "Refuse work that needs more, e.g. 8GB (default: what the machine has)")
      ->transform(CLI::AsSizeValue(true).description(""))
      ->type_name("SIZE");
}

void add_solve(CLI::App& app, SolveArguments& arguments, Options& options) {
  CLI::App& command =
      *app.add_subcommand("solve", "The mean and sd of every node of a field, and samples");
  add_file(command, "precision", arguments.precision,
           "The precision matrix, in Matrix Market format")
      ->required();
  add_file(command, "-o,--output", arguments.output,
           "CSV of node,mean,sd[,sample_1...]; - is standard output")
      ->required();
  CLI::Option* mean =
      add_file(command, "--mean", arguments.mean, "The prior mean, a value a row (default: 0)");
  add_file(command, "--linear", arguments.linear,
           "The linear term, precision times mean, a value a row")
      ->excludes(mean);
  add_file(command, "--fix", arguments.fix, "Rows of node,value: nodes that are known exactly");
  add_file(command, "--observe", arguments.observe, "Rows of node,value,sd: noisy measurements");
  command.add_flag("--sum-to-zero", arguments.sum_to_zero,
                   "Each connected component of the matrix sums to zero");
  add_count(command, "--samples", arguments.samples, "Draw this many samples");
  add_count(command, "--seed", arguments.seed, "The samples' seed (default: 0)");
  add_file(command, "--report", arguments.report,
           "JSON of sizes, the error estimate, the log-determinant and times");
  add_shared_options(command, options);
  command.footer(
      "Nodes count from 1. Example:\n"
      "  gmrf solve Q.mtx --observe data.csv -o posterior.csv --report report.json");
  command.callback([&] { run_solve(arguments, options); });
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

void add_inpaint(CLI::App& app, InpaintArguments& arguments, Options& options) {
  CLI::App& command =
      *app.add_subcommand("inpaint", "Fill the holes of an image, and say how sure the fill is");
  add_file(command, "image", arguments.image, "A PNG image")->required();
  CLI::Option* mask =
      add_file(command, "mask", arguments.mask,
               "A PNG that is not zero in the holes (default: the transparent pixels)");
  add_file(command, "-o,--output", arguments.output, "The filled PNG; - is standard output")
      ->required();
  command.add_flag("--invert-mask", arguments.invert_mask, "The mask is zero in the holes")
      ->needs(mask);
  add_choice(command, "--prior", arguments.settings.prior,
             {{"thin-plate", InpaintPrior::thin_plate}, {"membrane", InpaintPrior::membrane}},
             "How smooth the fill is (default: thin-plate)");
  add_file(command, "--sd", arguments.sd,
           "Each pixel's sd: numbers in a .tif, or a colour-scaled .png");
  add_count(command, "--samples", arguments.settings.samples,
            "Draw this many other fills, as OUTPUT_sample_1.png...");
  add_count(command, "--seed", arguments.settings.seed, "The samples' seed (default: 0)");
  add_shared_options(command, options);
  command.footer("Example:\n  gmrf inpaint photo.png scratches.png -o filled.png --sd sd.png");
  command.callback([&] { run_inpaint(arguments, options); });
}

int complain(const std::string& message, int status) {
  std::cerr << "gmrf: " << message << '\n';
  return status;
}

int run(int count, char** words) {
  Options options;
  SolveArguments solve;
  MarginalArguments marginal;
  InpaintArguments inpaint;
  CLI::App app("Means, variances and samples of sparse Gaussian Markov random fields", "gmrf");
  app.set_version_flag("--version", "gmrf " GMRF_VERSION);
  app.require_subcommand(0, 1);
  add_solve(app, solve, options);
  add_marginal(app, marginal, options);
  add_inpaint(app, inpaint, options);
  app.footer("Each command has its own --help. Example:\n  gmrf solve Q.mtx -o -");
  try {
    app.parse(count, words);
    if (app.get_subcommands().empty()) throw CLI::RequiredError("A command");
    return 0;
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    const std::string command = chosen.empty() ? "" : chosen.front()->get_name() + " ";
    return complain(std::string(error.what()) + " (see gmrf " + command + "--help)", bad_input);
  } catch (const InvalidInput& error) {
    return complain(error.message(1), bad_input);
  } catch (const MemoryLimitExceeded& error) {
    return complain(error.message(1), failure);
  } catch (const std::bad_alloc&) {
    return complain("out of memory", failure);
  } catch (const std::exception& error) {
    return complain(error.what(), failure);
  }
}

}  // namespace
}  // namespace gmrf::cli

int main(int count, char** words) { return gmrf::cli::run(count, words); }
