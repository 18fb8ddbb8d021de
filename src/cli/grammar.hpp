// The kinds of option and the exit statuses that the programs share.
#pragma once

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <map>

#include "cli/commands.hpp"
#include "gmrf/support/errors.hpp"
#include "support/format.hpp"

namespace gmrf::cli {

/// Decimal digits only: CLI11 alone would wrap -1 round and read 010 as octal.
inline const CLI::Validator whole_number(
    [](std::string& text) -> std::string {
      std::uint64_t value = 0;
      const char* last = text.data() + text.size();
      const auto [end, error] = std::from_chars(text.data(), last, value);
      if (error != std::errc() || end != last)
        return formatted("\"{}\" is not a whole number in range", text);
      text = std::to_string(value);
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
CLI::Option* add_count(CLI::App& command, const std::string& name, Integer& count,
                       const std::string& description) {
  return command.add_option(name, count, description)->type_name("N")->transform(whole_number);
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
  const std::map<std::string, double> units{
      {"b", 1},        {"kb", 1e3},     {"mb", 1e6},    {"gb", 1e9}, {"tb", 1e12},
      {"k", 1e3},      {"m", 1e6},      {"g", 1e9},     {"t", 1e12}, {"kib", 0x1p10},
      {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
  const auto set_limit = [&options](double bytes) {
    if (std::isnan(bytes) || bytes < 1 || bytes > 0x1p63)
      throw CLI::ValidationError("--memory-limit", "the size is out of range");
    options.memory_limit = static_cast<std::size_t>(bytes);
  };
  command
      .add_option_function<double>(
          "--memory-limit", set_limit,
          "Refuse work that needs more, e.g. 1.5GB (default: what the machine has)")
      ->transform(CLI::AsNumberWithUnit(units).description(""))
      ->type_name("SIZE");
}

inline void add_missing(CLI::App& command, std::vector<std::string>& codes) {
  command
      .add_option("--missing", codes,
                  "What stands for a missing value, such as -9999; none says that such numbers "
                  "are real")
      ->type_name("CODE")
      ->allow_extra_args(false);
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
  add_missing(command, arguments.missing);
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
    return {formatted("{} (see {}{} --help)", error.what(), app.get_name(), command),
            Failure::bad_input};
  } catch (const InvalidInput& error) {
    return {error.message(1), Failure::bad_input};
  } catch (const Error& error) {
    return {error.message(1), Failure::other};
  } catch (const std::nested_exception& wrapper) {  // As operator new reports the memory limit.
    try {
      wrapper.rethrow_nested();
    } catch (...) {
      return current_failure(app);
    }
  } catch (const std::bad_alloc&) {
    return {"out of memory", Failure::other};
  } catch (const std::exception& error) {
    return {error.what(), Failure::other};
  }
}

}  // namespace gmrf::cli
