#include <functional>
#include <ranges>

#include "cli/commands.hpp"
#include "cli/estimates.hpp"
#include "cli/monitor.hpp"
#include "io/matrices/graph_file.hpp"
#include "io/tables/table.hpp"
#include "io/tables/text_writers.hpp"
#include "support/format.hpp"

namespace gmrf::cli {
namespace {

/// The one column that --expected, --exposure or --trials names, or an empty name.
std::string sizes_column(const ArealArguments& arguments) {
  return arguments.expected + arguments.exposure + arguments.trials;
}

Family family_of(const ArealArguments& arguments) {
  if (sizes_column(arguments).empty()) return arguments.family.value_or(Family::gaussian);
  const Family implied = arguments.trials.empty() ? Family::poisson : Family::binomial;
  if (arguments.family.value_or(implied) == implied) return implied;
  if (implied == Family::binomial) throw InvalidInput("--trials needs --family binomial");
  throw InvalidInput(formatted("--{} needs --family poisson",
                               arguments.expected.empty() ? "exposure" : "expected"));
}

/// The column that --id names, if it names one.
std::string id_column(const ArealArguments& arguments) {
  return arguments.id == "row" ? "" : arguments.id;
}

io::Table read_rows(const ArealArguments& arguments, const Graph& graph, Tasks& tasks) {
  io::TableRequest request{.response = arguments.value,
                           .columns = {sizes_column(arguments)},
                           .labels = {id_column(arguments)},
                           .missing = arguments.missing,
                           .ordered_rows = id_column(arguments).empty() ? graph.size() : 0};
  request.columns.append_range(arguments.covariates);
  return io::Table::of_data(io::TextFile(arguments.data), request, tasks);
}

/// With the column that --id names, or else with all but those of the values and their sizes.
JoinRequest join_request(const io::Table& table, const ArealArguments& arguments) {
  JoinRequest request{.rows = table.rows(), .id = arguments.id, .id_option = "--id "};
  if (!id_column(arguments).empty()) {
    request.columns = {{arguments.id, table.cells(table.position(arguments.id))}};
    return request;
  }
  for (const std::string& heading : table.headings()) request.columns.push_back({heading, {}});
  io::Cells cells;
  for (Index row = 0; row < table.rows(); ++row) {
    table.split(row, cells);
    for (auto&& [column, cell] : std::views::zip(request.columns, cells))
      column.cells.push_back(cell);
  }
  for (const std::string& name : {arguments.value, sizes_column(arguments)}) {
    if (!name.empty()) request.columns[table.position(name)].cells.clear();
  }
  std::erase_if(request.columns, [](const IdColumn& column) { return column.cells.empty(); });
  return request;
}

/// step(), with its notes shown and its refusal placed in the table's file.
template <class Step>
auto on_table(const io::Table& table, const Step& step) {
  auto result = table.placing_errors(step);
  for (const std::string& note : result.notes) table.file().note(note);
  return result;
}

ArealResult fit_table(const Graph& graph, const RegionJoin& join, const io::Table& table,
                      const ArealArguments& arguments, const ArealSettings& settings,
                      Monitor& monitor) {
  ArealData data{table.numbers(arguments.value), join.regions};
  if (const std::string sizes = sizes_column(arguments); !sizes.empty())
    (arguments.exposure.empty() ? data.sizes : data.exposure) = table.numbers(sizes);
  const DataFrame covariates = table.frame(arguments.covariates);
  return on_table(table, [&] {
    const CovariateCoding coding(covariates, data.values);
    data.covariates = coding.expand(covariates);
    data.covariate_names = coding.names();
    return areal(graph, data, settings, std::bind_front(&Monitor::show_fit, &monitor));
  });
}

void print_summary(std::ostream& stream, const ArealResult& result, const Graph& graph,
                   const RegionJoin& join, const ArealSettings& settings) {
  constexpr std::array models{"BYM2", "ICAR", "Leroux", "CAR", "SAR"};
  constexpr std::array methods{"maximum likelihood", "REML", "integration over its parameters"};
  const char* family = settings.family == Family::poisson    ? "Poisson"
                       : settings.family == Family::binomial ? "Binomial"
                                                             : "Gaussian";
  stream << formatted("{} {} model, fitted by {}\n", family,
                      models.at(std::to_underlying(settings.model)),
                      methods.at(std::to_underlying(settings.method)));
  stream << formatted("Rows: {}   Regions: {}   Links: {}   Connected parts: {}\n",
                      result.mean.size(), graph.size(), graph.edges(), graph.components());
  print_estimates(stream, "Coefficients", result.fit.coefficients());
  print_estimates(stream, "Parameters", result.parameters);
  stream << formatted(
      "\n{}: {:.7g}   Leave-one-out log score: {:.4g}\n",
      settings.method == Method::ml ? "Log-likelihood" : "Restricted log-likelihood",
      result.fit.log_likelihood(), result.log_score);
  if (result.overall_rate)
    stream << formatted("Risks are relative to the overall rate, {:.4g}.\n", *result.overall_rate);
  stream << formatted(
      "Rows are joined to regions by {}.\n",
      join.column.empty() ? "row order" : formatted("the column \"{}\"", join.column));
}

}  // namespace

void run_areal(const ArealArguments& arguments, const Options& options) {
  const ArealSettings settings{arguments.model, family_of(arguments), arguments.method, options};
  Monitor monitor;
  io::Outputs outputs({arguments.graph, arguments.data});
  io::OutputFile& output = outputs.add(arguments.output);
  io::OutputFile* report = arguments.report.empty() ? nullptr : &outputs.add(arguments.report);

  const io::TextFile graph_text(arguments.graph);
  const io::GraphFile graph_file = io::read_graph(graph_text, options);
  const Graph& graph = graph_file.graph;
  for (const std::string& note : graph_file.notes) graph_text.note(note);
  if (graph.edges() == 0) graph_text.refuse("no region has a neighbour");
  Tasks tasks(options);
  const io::Table table = read_rows(arguments, graph, tasks);
  const JoinRequest request = join_request(table, arguments);
  const RegionJoin join = on_table(table, [&] { return join_regions(graph, request); });
  const ArealResult result = fit_table(graph, join, table, arguments, settings, monitor);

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
  print_summary(summary_stream({arguments.output, arguments.report}), result, graph, join,
                settings);
}

}  // namespace gmrf::cli
