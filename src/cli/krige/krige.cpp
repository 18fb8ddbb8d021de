#include <cmath>
#include <filesystem>
#include <iostream>
#include <optional>

#include "cli/commands.hpp"
#include "cli/estimates.hpp"
#include "cli/krige/given_mesh.hpp"
#include "cli/krige/map.hpp"
#include "cli/monitor.hpp"
#include "io/numbers.hpp"
#include "io/pictures/png.hpp"
#include "io/tables/table.hpp"
#include "io/tables/text_writers.hpp"
#include "support/messages.hpp"

namespace gmrf::cli {
namespace {

/// Coordinates that could be degrees get a hint if they span this much of the globe.
constexpr double wide_longitude = 90;
constexpr double wide_latitude = 30;

/// A grid's coordinates are rounded to this many digits, so that 3 × 0.1 is written as 0.3.
constexpr int grid_digits = 14;

/// What a prediction holds for each row at its peak, roughly.
constexpr double bytes_per_prediction = 400;

/// The columns of a place: x, y, any time, and the covariates.
std::vector<std::string> place_columns(const KrigeArguments& arguments) {
  std::vector<std::string> names{arguments.x, arguments.y};
  if (!arguments.time.empty()) names.push_back(arguments.time);
  names.insert(names.end(), arguments.covariates.begin(), arguments.covariates.end());
  return names;
}

Domain domain_of(const KrigeArguments& arguments) {
  return arguments.sphere ? Domain::sphere : Domain::plane;
}

void check_arguments(const KrigeArguments& arguments) {
  if (arguments.x == arguments.y) throw InvalidInput("--x and --y name the same column");
  if (arguments.grid && (*arguments.grid <= 0 || !std::isfinite(*arguments.grid)))
    throw InvalidInput("the step of --grid must be positive");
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

/// A file of places, which may have values too.
struct Input {
  io::Table table;
  Sites sites;
  Buffer<double> values;
};

/// @throws InvalidInput if a row lies outside the mesh, unless it is among the `unused`.
void check_covered(const Input& input, const std::vector<Index>& unused, const Mesh& mesh,
                   const Options& options) {
  const std::vector<Index> strays = outside(mesh, input.sites.without(unused), options);
  if (strays.empty()) return;
  Index row = strays.front();
  for (const Index skipped : unused) row += skipped <= row ? 1 : 0;
  input.table.refuse(row, "this place lies outside the mesh");
}

Input read_input(const std::string& path, const KrigeArguments& arguments, bool has_values,
                 const std::optional<Mesh>& mesh, const Options& options) {
  Tasks tasks(options);
  std::vector<std::string> names = place_columns(arguments);
  if (has_values) names.push_back(arguments.value);
  Input input{io::Table::with_header(io::TextFile(path), names), {}, {}};
  std::vector<Buffer<double>> columns = input.table.numbers(names, tasks);
  if (has_values) {
    input.values = std::move(columns.back());
    columns.pop_back();
  }
  for (std::size_t k = 0; k < columns.size(); ++k) {
    std::vector<double>& target = k < 2                               ? input.sites.points
                                  : k == 2 && !arguments.time.empty() ? input.sites.times
                                                                      : input.sites.covariates;
    target.insert(target.end(), columns[k].begin(), columns[k].end());
  }
  // Checked before the fit, which may be long. A row that is neither measured nor predicted is
  // unused.
  const bool is_predicted = !has_values || (arguments.at.empty() && !arguments.grid);
  std::vector<Index> unused;
  for (Index row = 0; row < input.table.rows(); ++row) {
    if (!is_predicted && std::isnan(input.values[row])) {
      unused.push_back(row);
      continue;
    }
    for (std::size_t k = 0; k < columns.size(); ++k) {
      if (std::isnan(columns[k][row]))
        input.table.refuse(row, "the column " + io::excerpt(names[k]) +
                                    " has no value; fill it in or remove the row");
    }
    if (arguments.sphere && std::abs(columns[1][row]) > 90) {
      input.table.refuse(row, "the latitude " + number_text(columns[1][row]) +
                                  " is beyond the pole; with --sphere, --x is the longitude and "
                                  "--y the latitude, in degrees");
    }
  }
  if (mesh) check_covered(input, unused, *mesh, options);
  return input;
}

void hint_at_degrees(const Sites& sites) {
  const Extent x(sites.axis(0));
  const Extent y(sites.axis(1));
  const bool could_be_degrees = x.low >= -180 && x.high <= 360 && y.low >= -90 && y.high <= 90;
  if (!could_be_degrees || x.width() < wide_longitude || y.width() < wide_latitude) return;
  std::cerr << "gmrf: note: the coordinates are taken as planar; if they are degrees of longitude "
               "and latitude, use --sphere\n";
}

/// The multiples of the step that enclose `extent`, as far as `limit` from 0.
std::vector<double> multiples_over(const Extent& extent, double step, double limit) {
  const double first = std::floor(extent.low / step);
  const Index steps = std::lround(std::ceil(extent.high / step) - first);
  std::vector<double> places;
  for (Index k = 0; k <= steps; ++k) {
    const double place =
        io::parse_number(number_text((first + k) * step, grid_digits)).value_or(NAN);
    if (std::abs(place) <= limit) places.push_back(place);
  }
  return places;
}

Sites grid_over(const Sites& data, const KrigeArguments& arguments, double step,
                const std::vector<double>& times, const std::optional<Mesh>& mesh,
                const Options& options) {
  const Extent x(data.in_one_piece(domain_of(arguments)).axis(0));
  const Extent y(data.axis(1));
  const double count =
      (x.width() / step + 2) * (y.width() / step + 2) * std::max<double>(times.size(), 1);
  if (count * bytes_per_prediction > memory_limit(options)) {
    throw InvalidInput("--grid " + number_text(step) + " makes " + number_text(count, 3) +
                       " rows, too many for the memory; the data span " + number_text(x.width()) +
                       " by " + number_text(y.width()));
  }
  Sites grid = all_combinations(multiples_over(x, step, HUGE_VAL),
                                multiples_over(y, step, arguments.sphere ? 90 : HUGE_VAL), times);
  if (mesh) grid = grid.without(outside(*mesh, grid, options));
  if (grid.size() == 0)
    throw InvalidInput("no point of --grid lies on the mesh; make its step smaller");
  return grid;
}

/// The corners of the sites' extent, and its ends in time. A map may fill all of it.
Sites corners_of(const Sites& sites) {
  const auto ends = [](std::span<const double> values) {
    const Extent extent(values);
    return values.empty() ? std::vector<double>{} : std::vector{extent.low, extent.high};
  };
  return all_combinations(ends(sites.axis(0)), ends(sites.axis(1)), ends(sites.times));
}

Kriging fit(const Input& data, const Sites& targets, const KrigeArguments& arguments,
            const std::optional<Mesh>& mesh, const Options& options, Monitor& monitor) {
  const Sites corners = corners_of(targets.in_one_piece(domain_of(arguments)));
  const KrigingSettings settings{domain_of(arguments),
                                 arguments.covariates,
                                 corners.view(),
                                 arguments.nodes,
                                 !arguments.no_trend,
                                 options,
                                 mesh};
  try {
    return {data.sites.view(), data.values, settings, [&](int evaluations, double log_likelihood) {
              return monitor.show_fit(evaluations, log_likelihood);
            }};
  } catch (const InvalidInput& error) {
    data.table.file().refuse(error.message(1));
  }
}

void print_summary(std::ostream& stream, const KrigingSummary& summary,
                   const KrigeArguments& arguments) {
  stream << "Kriging of " << arguments.value << ": " << summary.observations << " values, "
         << summary.nodes << " nodes of a " << (summary.is_on_lattice ? "lattice" : "mesh")
         << ", about " << number_text(summary.resolution, 3) << " apart";
  if (!summary.times.empty())
    stream << ", at " << summary.times.size() << " times "
           << number_text(Extent(summary.times).width() / (summary.times.size() - 1), 3)
           << " apart";
  stream << (arguments.sphere ? "\nLengths are in degrees of arc.\n" : "\n");
  print_estimates(stream, "Coefficients", summary.coefficients);
  print_estimates(stream, "Parameters", summary.parameters);
  stream << "\nRestricted log-likelihood: " << number_text(summary.log_likelihood, 8) << '\n';
  for (const Trial& trial : summary.trials) {
    stream << (trial.is_kept() ? "  with " : "  without ") << trial.name;
    if (std::isnan(trial.gain)) {
      stream << ", whose fit did not converge\n";
      continue;
    }
    stream << ": gains " << number_text(std::max(0.0, std::round(10 * trial.gain) / 10), 8)
           << ", needs " << number_text(trial.needed, 2);
    if (trial.observations < summary.observations)
      stream << ", on a window of " << trial.observations << " values";
    stream << '\n';
  }
}

void write_predictions(io::OutputFile& file, const io::Table* table, const Sites& sites,
                       const Prediction& prediction, const KrigeArguments& arguments,
                       Tasks& tasks) {
  const std::vector<io::NamedColumn> added{{"mean", prediction.mean.data()},
                                           {"sd", prediction.sd.data()},
                                           {"predictive_sd", prediction.predictive_sd.data()}};
  if (table != nullptr) return io::write_extended_table(file, *table, added, tasks);
  std::vector<io::NamedColumn> columns{{arguments.x, sites.axis(0).data()},
                                       {arguments.y, sites.axis(1).data()}};
  if (!sites.times.empty()) columns.push_back({arguments.time, sites.times.data()});
  columns.insert(columns.end(), added.begin(), added.end());
  io::write_table(file, sites.size(), columns, tasks);
}

}  // namespace

void run_krige(const KrigeArguments& arguments, const Options& options) {
  Monitor monitor;
  Tasks tasks(options);
  check_arguments(arguments);
  io::Outputs outputs({arguments.data, arguments.at, arguments.mesh});
  io::OutputFile& output = outputs.add(arguments.output);
  io::OutputFile* map = arguments.map.empty() ? nullptr : &outputs.add(arguments.map);
  io::OutputFile* report = arguments.report.empty() ? nullptr : &outputs.add(arguments.report);
  std::optional<Mesh> mesh;
  if (!arguments.mesh.empty()) mesh = read_mesh(arguments.mesh, domain_of(arguments));
  const Input data = read_input(arguments.data, arguments, true, mesh, options);
  std::optional<Input> elsewhere;
  if (!arguments.at.empty())
    elsewhere.emplace(read_input(arguments.at, arguments, false, mesh, options));
  const Input& listed = elsewhere ? *elsewhere : data;
  if (!arguments.sphere) hint_at_degrees(data.sites);
  Sites grid;
  if (arguments.grid) grid = grid_over(data.sites, arguments, *arguments.grid, {}, mesh, options);
  const Sites& targets = arguments.grid ? grid : listed.sites;

  const Kriging kriging = fit(data, targets, arguments, mesh, options, monitor);
  const KrigingSummary& summary = kriging.summary();
  if (arguments.grid && !summary.times.empty())
    grid = grid_over(data.sites, arguments, *arguments.grid, summary.times, mesh, options);
  const Prediction prediction = kriging.predict(targets.view());

  monitor.enter(Stage::write);
  write_predictions(output, arguments.grid ? nullptr : &listed.table, targets, prediction,
                    arguments, tasks);
  if (map != nullptr) {
    const Sites drawn = targets.in_one_piece(domain_of(arguments));
    io::write_png(*map, draw_map(kriging, drawn, prediction, mesh, options));
  }
  if (report != nullptr) {
    write_report(*report,
                 FitReport{summary.log_likelihood,
                           summary.parameters,
                           summary.coefficients,
                           {{"observations", summary.observations}, {"nodes", summary.nodes}}});
  }
  outputs.commit();
  print_summary(summary_stream({arguments.output, arguments.map, arguments.report}), summary,
                arguments);
}

}  // namespace gmrf::cli
