#include <cmath>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/estimates.hpp"
#include "cli/monitor.hpp"
#include "io/matrices/graph_file.hpp"
#include "io/numbers.hpp"
#include "io/tables/table.hpp"
#include "io/tables/text_writers.hpp"
#include "support/messages.hpp"

namespace gmrf::cli {
namespace {

Family family_of(const ArealArguments& arguments) {
  const bool has_expected = !arguments.expected.empty();
  const bool has_trials = !arguments.trials.empty();
  const Family implied = has_expected ? Family::poisson
                         : has_trials ? Family::binomial
                                      : Family::gaussian;
  const Family family = arguments.family.value_or(implied);
  if (has_expected && family != Family::poisson)
    throw InvalidInput("--expected needs --family poisson");
  if (has_trials && family != Family::binomial)
    throw InvalidInput("--trials needs --family binomial");
  return family;
}

std::vector<std::string> ids_in(const io::Table& table, const std::string& column) {
  const std::size_t position = table.position(column);
  std::vector<std::string> ids;
  io::Cells cells;
  for (Index row = 0; row < table.rows(); ++row) {
    table.split(row, cells);
    if (cells[position].empty())
      table.refuse(row, "the column " + io::excerpt(column) + " has no id");
    ids.emplace_back(cells[position]);
  }
  return ids;
}

/// The region of each row; empty if the rows are the regions, in order.
std::vector<Index> join(const io::GraphFile& graph, const io::Table& table,
                        const ArealArguments& arguments) {
  const std::string graph_name = io::InputFile::name_of(arguments.graph);
  if (arguments.id.empty()) {
    if (table.rows() == graph.size()) return {};
    table.file().refuse("there are " + std::to_string(table.rows()) + " rows, but " + graph_name +
                        " has " + std::to_string(graph.size()) +
                        " regions; name the column that joins them with --id");
  }
  const std::vector<std::string> ids = ids_in(table, arguments.id);
  std::vector<Index> regions(ids.size());
  std::ranges::transform(ids, regions.begin(),
                         [&](const std::string& id) { return graph.find(id); });
  // As in R-INLA, a graph that counts from 0 may go with data that count from 1.
  const auto is_last = [&](const std::string& id) {
    return io::parse_whole_number(id) == graph.size();
  };
  const bool may_count_from_one = graph.counts_from_zero() && std::ranges::count(regions, 0) == 0;
  const bool counts_from_one = may_count_from_one && std::ranges::any_of(ids, is_last);
  for (Index row = 0; row < table.rows(); ++row) {
    if (counts_from_one) regions[row] = is_last(ids[row]) ? graph.size() - 1 : regions[row] - 1;
    if (regions[row] < 0)
      table.refuse(row, "the id " + io::excerpt(ids[row]) + " is not a region of " + graph_name);
  }
  if (may_count_from_one) {
    std::cerr << "gmrf: note: " << graph_name
              << " counts its regions from 0, and the ids are taken to count from "
              << (counts_from_one ? 1 : 0) << '\n';
  }
  return regions;
}

/// The value, any column of sizes, and the covariates.
std::vector<std::string> numeric_columns(const ArealArguments& arguments) {
  std::vector<std::string> names{arguments.value};
  for (const std::string& sizes : {arguments.expected, arguments.trials}) {
    if (!sizes.empty()) names.push_back(sizes);
  }
  names.insert(names.end(), arguments.covariates.begin(), arguments.covariates.end());
  return names;
}

/// A row that is only predicted needs its covariates, but no size.
void check_complete(const io::Table& table, const std::vector<Buffer<double>>& columns,
                    const std::vector<std::string>& names, std::size_t first_covariate) {
  for (Index row = 0; row < table.rows(); ++row) {
    for (std::size_t k = std::isnan(columns[0][row]) ? first_covariate : 1; k < names.size(); ++k) {
      if (std::isnan(columns[k][row])) {
        table.refuse(row, "the column " + io::excerpt(names[k]) +
                              " has no value; fill it in or remove the row");
      }
    }
  }
}

ArealResult fit_table(const Graph& graph, const std::vector<Index>& regions, const io::Table& table,
                      const ArealArguments& arguments, const ArealSettings& settings,
                      Monitor& monitor) {
  const std::vector<std::string> names = numeric_columns(arguments);
  std::vector<Buffer<double>> columns;
  for (const std::string& name : names) columns.push_back(table.numbers(name));
  const std::size_t first_covariate = names.size() - arguments.covariates.size();
  check_complete(table, columns, names, first_covariate);
  if (settings.family != Family::gaussian && std::ranges::count(columns[0], 0.0) > 0 &&
      std::ranges::all_of(columns[0],
                          [](double count) { return count == 0 || std::isnan(count); })) {
    table.file().refuse("every count in the column " + io::excerpt(arguments.value) +
                        " is 0, so there is no rate to estimate");
  }
  std::vector<double> covariates;
  for (std::size_t k = first_covariate; k < names.size(); ++k)
    covariates.insert(covariates.end(), columns[k].begin(), columns[k].end());
  const ArealData data{
      columns[0],
      regions,
      first_covariate > 1 ? VectorView(columns[1]) : VectorView(),
      {covariates.data(), table.rows(), std::ssize(arguments.covariates), table.rows()},
      arguments.covariates};
  try {
    return areal(graph, data, settings, [&](int evaluations, double value) {
      return monitor.show_fit(evaluations, value);
    });
  } catch (const InvalidInput& error) {
    if (error.places().empty()) table.file().refuse(error.what());
    table.refuse(error.places().front(), error.message(1));
  }
}

void print_summary(std::ostream& stream, const ArealResult& result, const Graph& graph,
                   const ArealSettings& settings) {
  constexpr std::array models{"BYM2", "ICAR", "Leroux", "CAR", "SAR"};
  constexpr std::array methods{"maximum likelihood", "REML", "integration over its parameters"};
  const char* family = settings.family == Family::poisson    ? "Poisson"
                       : settings.family == Family::binomial ? "Binomial"
                                                             : "Gaussian";
  stream << family << ' ' << models.at(static_cast<std::size_t>(settings.model))
         << " model, fitted by " << methods.at(static_cast<std::size_t>(settings.method))
         << "\nRows: " << result.mean.size() << "   Regions: " << graph.size()
         << "   Links: " << graph.edges() << "   Connected parts: " << graph.components() << '\n';
  print_estimates(stream, "Coefficients", result.fit.coefficients());
  print_estimates(stream, "Parameters", result.parameters);
  stream << '\n'
         << (settings.method == Method::ml ? "Log-likelihood: " : "Restricted log-likelihood: ")
         << number_text(result.fit.log_likelihood(), 7)
         << "   Leave-one-out log score: " << number_text(result.log_score, 4) << '\n';
}

}  // namespace

void run_areal(const ArealArguments& arguments, const Options& options) {
  const ArealSettings settings{arguments.model, family_of(arguments), arguments.method, options};
  Monitor monitor;
  io::Outputs outputs({arguments.graph, arguments.data});
  io::OutputFile& output = outputs.add(arguments.output);
  io::OutputFile* report = arguments.report.empty() ? nullptr : &outputs.add(arguments.report);

  const io::TextFile graph_text(arguments.graph);
  const io::GraphFile graph_file(graph_text);
  const Graph graph(graph_file.neighbours());
  if (graph.edges() == 0) graph_text.refuse("no region has a neighbour");
  Tasks tasks(options);
  const io::Table table = io::Table::of_data(io::TextFile(arguments.data),
                                             {arguments.value,
                                              numeric_columns(arguments),
                                              {arguments.id},
                                              arguments.missing,
                                              arguments.id.empty() ? graph.size() : 0},
                                             tasks);
  const ArealResult result =
      fit_table(graph, join(graph_file, table, arguments), table, arguments, settings, monitor);

  monitor.enter(Stage::write);
  std::vector<io::NamedColumn> columns{{"mean", result.mean.data()},
                                       {"sd", result.sd.data()},
                                       {"lower", result.lower.data()},
                                       {"upper", result.upper.data()}};
  if (settings.family == Family::poisson) {
    columns.insert(columns.end(),
                   {{"risk", result.risk.data()}, {"p_exceed", result.p_exceed.data()}});
  }
  io::write_extended_table(output, table, columns, tasks);
  if (report != nullptr) {
    write_report(*report, {result.fit.log_likelihood(),
                           result.parameters,
                           result.fit.coefficients(),
                           {{"rows", table.rows()},
                            {"regions", graph.size()},
                            {"evaluations", result.fit.evaluations()}}});
  }
  outputs.commit();
  print_summary(summary_stream({arguments.output, arguments.report}), result, graph, settings);
}

}  // namespace gmrf::cli
