#include <cmath>

#include "cli/commands.hpp"
#include "cli/node_files.hpp"
#include "cli/precision_file.hpp"
#include "cli/report.hpp"
#include "io/tables/text_writers.hpp"
#include "support/format.hpp"

namespace gmrf::cli {
namespace {

/// What a sample takes besides its values: its heading and its share of the text buffers.
constexpr double bytes_per_sample = 1024;

struct Answers {
  Buffer<double> values;  ///< A column each for the mean, the sd and the samples.
  SolveReport report;
};

/// Every file is read, and so checked, before any work is done on the field.
Field read_field(const SolveArguments& arguments, const Options& options, Monitor& monitor) {
  const io::MatrixFile file = read_precision(arguments.precision, options);
  const NodeReader read{file.entries().rows, options, arguments.missing};
  Buffer<double> vector;
  NodeData fixes;
  NodeData data;
  if (!arguments.mean.empty()) vector = read.values(arguments.mean, "mean");
  if (!arguments.linear.empty()) vector = read.values(arguments.linear, "linear");
  if (!arguments.fix.empty()) fixes = read.fixes(arguments.fix);
  if (!arguments.observe.empty()) data = read.observations(arguments.observe);

  monitor.enter(Stage::analyse);
  Field field = file.convert([&](const SymmetricView& precision) {
    if (!arguments.linear.empty()) return Field::canonical(precision, vector, options);
    return arguments.mean.empty() ? Field(precision, options) : Field(precision, vector, options);
  });
  if (arguments.sum_to_zero) field = field.sum_to_zero();
  try {
    if (!fixes.nodes.empty()) field = field.condition(fixes.nodes, fixes.values);
  } catch (const InvalidInput& error) {
    throw InvalidInput(io::InputFile::name_of(arguments.fix) + ": " + error.message(1));
  }
  if (data.nodes.empty()) return field;
  return field.observe(data.nodes, data.values, Noise::sd(data.deviations));
}

Answers answer(const Field& field, const SolveArguments& arguments, Monitor& monitor) {
  const Index size = field.size();
  const Progress& progress = monitor.progress();
  Answers answers{Buffer<double>(size * (2 + arguments.samples)), {}};
  const auto columns = [&](Index first, Index count) {
    return MatrixSpan(answers.values.data() + first * size, size, count, size);
  };
  // Samples need the whole factor, which then serves the moments too.
  if (arguments.samples > 0)
    field.sample_into(arguments.seed, columns(2, arguments.samples), progress);
  const MatrixSpan deviations = columns(1, 1);
  field.moments_into(columns(0, 1), deviations, progress);
  for (Index node = 0; node < size; ++node) deviations(node) = std::sqrt(deviations(node));

  monitor.enter(Stage::solve);
  answers.report.nodes = size;
  if (!arguments.report.empty()) {
    const Analysis analysis = field.analysis(progress);
    answers.report = {size, analysis.factor_nonzeros(), analysis.flops(),
                      field.error_estimate(progress), field.log_determinant(progress)};
  }
  return answers;
}

void write_answers(io::OutputFile& file, const Answers& answers, Index samples,
                   const Options& options) {
  const Index size = answers.report.nodes;
  const double* values = answers.values.data();
  std::vector<io::NamedColumn> columns{{"mean", values}, {"sd", values + size}};
  for (Index s = 1; s <= samples; ++s)
    columns.push_back({formatted("sample_{}", s), values + (s + 1) * size});
  Tasks tasks(options);
  io::write_node_table(file, size, columns, tasks);
  file.close();
}

}  // namespace

void run_solve(const SolveArguments& arguments, const Options& options) {
  Monitor monitor;
  io::Outputs outputs(
      {arguments.precision, arguments.mean, arguments.linear, arguments.fix, arguments.observe});
  io::OutputFile& table = outputs.add(arguments.output);
  io::OutputFile* report = arguments.report.empty() ? nullptr : &outputs.add(arguments.report);
  try {
    const Field field = read_field(arguments, options, monitor);
    require_memory(formatted("drawing {} samples", arguments.samples),
                   (field.size() * sizeof(double) + bytes_per_sample) * arguments.samples, options);
    const Answers answers = answer(field, arguments, monitor);
    monitor.enter(Stage::write);
    write_answers(table, answers, arguments.samples, options);
    if (report != nullptr) write_report(*report, answers.report, monitor);
  } catch (const NotPositiveDefinite& error) {
    refuse_precision(arguments.precision, error,
                     std::string(". Fix or observe one of them") +
                         (arguments.sum_to_zero ? "." : ", or use --sum-to-zero."));
  } catch (const MemoryLimitExceeded& error) {
    throw Error(error.message(1) +
                ". For a field that is too large for one machine, use gmrf-mpi solve");
  }
  outputs.commit();
}

}  // namespace gmrf::cli
