#include <filesystem>
#include <iostream>
#include <print>

#include "cli/commands.hpp"
#include "cli/estimates.hpp"
#include "cli/monitor.hpp"
#include "geometry/points.hpp"
#include "io/matrices/mesh_file.hpp"
#include "io/pictures/png.hpp"
#include "io/plots/kriging_map.hpp"
#include "io/tables/text_writers.hpp"
#include "support/format.hpp"

namespace gmrf::cli {
namespace {

void check_krige_arguments(const KrigeArguments& arguments) {
  if (arguments.x == arguments.y) throw InvalidInput("--x and --y name the same column");
  if (arguments.grid && !arguments.covariates.empty()) {
    throw InvalidInput(
        "the covariates are not known on a --grid; give the grid and its covariates in a file, "
        "with --at");
  }
  const std::string format =
      io::lower_case(std::filesystem::path(arguments.map).extension().string());
  if (!format.empty() && format != ".png")
    throw InvalidInput(arguments.map + ": the map is a PNG, so its name must end in .png");
}

/// The mesh in a file. The library's complaints about a vertex or a triangle get its line.
Mesh read_mesh(const std::string& path, Domain domain) {
  const io::TextFile file(path);
  const io::MeshFile mesh = io::read_mesh(file);
  std::vector<double> columns;
  for (int d = 0; d < 3; ++d) {
    for (const Mesh::Vertex& vertex : mesh.vertices) columns.push_back(vertex[d]);
  }
  try {
    return {domain, owning_matrix(std::move(columns), std::ssize(mesh.vertices)), mesh.corners};
  } catch (const InvalidInput& error) {
    const std::vector<Index>& places = error.places();
    if (places.empty()) file.refuse(error.what());
    if (!error.text().starts_with("triangle")) {
      file.refuse_at(mesh.vertex_places[places[0]],
                     formatted("this vertex{}{}", error.text().substr(error.text().find('}') + 1),
                               domain == Domain::plane ? "; for a globe, use --sphere" : ""));
    }
    const char* face = mesh.triangle_places[places[0]];
    if (places.size() == 1) file.refuse_at(face, "this face has a triangle with no area");
    file.refuse_at(face, formatted("this face overlaps that on line {}",
                                   file.line_of(mesh.triangle_places[places[1]])));
  }
}

/// A file of places, which may have values too.
struct PlaceTable {
  PlaceTable(const std::string& path, const KrigeArguments& arguments, const std::string& value,
             Tasks& tasks)
      : table(io::Table::of_data(io::TextFile(path), request(arguments, value), tasks)),
        covariates(table.frame(arguments.covariates)) {
    if (!arguments.time.empty()) times = table.column(arguments.time);
    points.append_range(table.numbers(arguments.x));
    points.append_range(table.numbers(arguments.y));
  }

  static io::TableRequest request(const KrigeArguments& arguments, const std::string& value) {
    io::TableRequest wanted{
        value, {arguments.x, arguments.y, arguments.time}, {}, arguments.missing};
    wanted.columns.append_range(arguments.covariates);
    return wanted;
  }

  /// If `values` are given, the rows without one are not wanted.
  [[nodiscard]] Places places(const CovariateCoding& coding, const VectorView& values = {}) const {
    return {MatrixView(points.data(), table.rows(), 2, table.rows()),
            table.placing_errors([&] { return coding.expand(covariates, values); }), times.values};
  }

  io::Table table;
  DataFrame covariates;
  Column times;
  std::vector<double> points;
};

void print_kriging_summary(std::ostream& stream, const KrigingSummary& summary,
                           const KrigeArguments& arguments, bool has_dates) {
  std::print(stream, "Kriging of {}: {} values, {} nodes of a {}, about {:.3g} apart",
             arguments.value, summary.observations, summary.nodes,
             summary.is_on_lattice ? "lattice" : "mesh", summary.resolution);
  if (!summary.times.empty()) {
    std::print(stream, ", at {} times {:.3g}{} apart", summary.times.size(),
               Extent(summary.times).width() / (summary.times.size() - 1),
               has_dates ? " days" : "");
  }
  std::println(stream, "{}", arguments.sphere ? "\nLengths are in degrees of arc." : "");
  print_estimates(stream, "Coefficients", summary.coefficients);
  print_estimates(stream, "Parameters", summary.parameters);
  std::println(stream, "\nRestricted log-likelihood: {:.8g}", summary.log_likelihood);
  for (const Trial& trial : summary.trials) {
    std::print(stream, "  {} {}", trial.is_kept() ? "with" : "without", trial.name);
    if (std::isnan(trial.gain)) {
      std::println(stream, ", whose fit did not converge");
      continue;
    }
    std::print(stream, ": gains {:.8g}, needs {:.2g}",
               std::max(0.0, std::round(10 * trial.gain) / 10), trial.needed);
    if (trial.observations < summary.observations)
      std::print(stream, ", on a window of {} values", trial.observations);
    std::println(stream);
  }
}

/// The rows of `table`, or with --grid the grid's points, and the predictions beside them.
void write_predictions(io::OutputFile& file, const io::Table& table, const KrigingResult& result,
                       const KrigeArguments& arguments, bool has_dates, Tasks& tasks) {
  const auto& [mean, sd, predictive_sd] = result.prediction;
  const std::vector<io::NamedColumn> added{
      {"mean", mean.data()}, {"sd", sd.data()}, {"predictive_sd", predictive_sd.data()}};
  if (!arguments.grid) return io::write_extended_table(file, table, added, tasks);
  const Places& grid = result.places;
  std::vector<io::NamedColumn> columns{{table.title(arguments.x), grid.points.column(0)},
                                       {table.title(arguments.y), grid.points.column(1)}};
  if (!arguments.time.empty())
    columns.push_back({table.title(arguments.time), grid.times.data, has_dates});
  columns.append_range(added);
  io::write_table(file, grid.points.rows, columns, tasks);
}

}  // namespace

void run_krige(const KrigeArguments& arguments, const Options& options) {
  Monitor monitor;
  Tasks tasks(options);
  check_krige_arguments(arguments);
  io::Outputs outputs({arguments.data, arguments.at, arguments.mesh});
  io::OutputFile& output = outputs.add(arguments.output);
  io::OutputFile* map = arguments.map.empty() ? nullptr : &outputs.add(arguments.map);
  io::OutputFile* report = arguments.report.empty() ? nullptr : &outputs.add(arguments.report);

  KrigingSettings settings{.domain = arguments.sphere ? Domain::sphere : Domain::plane,
                           .nodes = arguments.nodes,
                           .trend = !arguments.no_trend,
                           .options = options};
  if (!arguments.mesh.empty()) settings.mesh = read_mesh(arguments.mesh, settings.domain);
  PlaceTable data(arguments.data, arguments, arguments.value, tasks);
  const VectorView values = data.table.numbers(arguments.value);
  const CovariateCoding coding = data.table.placing_errors([&] {
    data.times = as_times(std::move(data.times));
    return CovariateCoding(data.covariates, values);
  });
  settings.covariate_names = coding.names();
  const bool has_dates = data.times.kind == Column::Kind::dates;

  KrigingRequest request{.grid_step = arguments.grid, .map = map != nullptr};
  std::optional<PlaceTable> at;
  if (!arguments.at.empty()) {
    at.emplace(arguments.at, arguments, "", tasks);
    at->times = at->table.placing_errors([&] { return as_times(at->times, data.times.kind); });
    request.at = at->places(coding);
  }
  const Places places = data.places(coding, at ? values : VectorView());
  const io::Table& targets = at ? at->table : data.table;

  KrigingResult result;
  try {
    result =
        krige(places, values, request, settings, std::bind_front(&Monitor::show_fit, &monitor));
  } catch (const InvalidRow& error) {
    (error.is_target() ? targets : data.table).refuse(error.row(), error.cause());
  } catch (const InvalidInput& error) {
    data.table.file().refuse(error.message(1));
  }
  const KrigingSummary& summary = result.summary;

  monitor.enter(Stage::write);
  if (summary.looks_like_degrees) {
    std::println(std::cerr,
                 "gmrf: note: the coordinates are taken as planar; if they are degrees of "
                 "longitude and latitude, use --sphere");
  }
  write_predictions(output, targets, result, arguments, has_dates, tasks);
  if (map != nullptr) io::write_png(*map, io::draw_map(result.map, has_dates));
  if (report != nullptr) {
    write_report(*report,
                 FitReport{summary.log_likelihood,
                           summary.parameters,
                           summary.coefficients,
                           {{"observations", summary.observations}, {"nodes", summary.nodes}}});
  }
  outputs.commit();
  print_kriging_summary(summary_stream({arguments.output, arguments.map, arguments.report}),
                        summary, arguments, has_dates);
}

}  // namespace gmrf::cli
