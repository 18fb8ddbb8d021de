#include "cli/commands.hpp"
#include "cli/monitor.hpp"
#include "cli/node_files.hpp"
#include "cli/precision_file.hpp"
#include "io/tables/text_writers.hpp"

namespace gmrf::cli {

void run_marginal(const MarginalArguments& arguments, const Options& options) {
  Monitor monitor;
  io::Outputs outputs({arguments.precision, arguments.keep});
  io::OutputFile& output = outputs.add(arguments.output);
  const Field field =
      read_precision(arguments.precision, options).convert([&](const SymmetricView& precision) {
        return Field(precision, options);
      });
  const Buffer<Index> keep = NodeReader{field.size(), options}.nodes(arguments.keep);
  try {
    const SparseView schur = field.marginal(keep, monitor.progress()).precision_view();
    monitor.enter(Stage::write);
    Tasks tasks(options);
    io::write_symmetric_matrix(output, schur, tasks);
  } catch (const NotPositiveDefinite& error) {
    refuse_precision(arguments.precision, error, ". Keep one of them.");
  }
  outputs.commit();
}

}  // namespace gmrf::cli
