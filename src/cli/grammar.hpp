// The kinds of option and the exit statuses that the programs share.
#pragma once

#include <CLI/CLI.hpp>
#include <limits>
#include <map>

#include "cli/commands.hpp"
#include "gmrf/support/errors.hpp"

namespace gmrf::cli {

/// Decimal digits only: CLI11 alone would wrap -1 round and read 010 as octal.
inline const CLI::Validator whole_number(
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

inline CLI::Option* add_file(CLI::App& command, const std::string& name, std::string& path,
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

inline void add_shared_options(CLI::App& command, Options& options) {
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

inline void add_solve_options(CLI::App& command, SolveArguments& arguments) {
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
}

struct Failure {
  static constexpr int other = 1;
  static constexpr int bad_input = 2;

  std::string message;
  int status;
};

/// Describes the exception that is being handled.
inline Failure current_failure(const CLI::App& app) {
  try {
    throw;
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    const std::string command = chosen.empty() ? "" : " " + chosen.front()->get_name();
    return {std::string(error.what()) + " (see " + app.get_name() + command + " --help)",
            Failure::bad_input};
  } catch (const InvalidInput& error) {
    return {error.message(1), Failure::bad_input};
  } catch (const Error& error) {
    return {error.message(1), Failure::other};
  } catch (const std::bad_alloc&) {
    return {"out of memory", Failure::other};
  } catch (const std::exception& error) {
    return {error.what(), Failure::other};
  }
}

}  // namespace gmrf::cli
