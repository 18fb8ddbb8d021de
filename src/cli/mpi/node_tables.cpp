#include "cli/mpi/node_tables.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <optional>

#include "cli/mpi/matrix_files.hpp"
#include "io/matrices/matrix_market_header.hpp"
#include "io/tables/text_writers.hpp"
#include "support/format.hpp"

namespace gmrf::distributed {
namespace {

/// The most text in one message to the writing rank.
constexpr Index block_bytes = Index{1} << 22;

/// Refuses the last line of all ranks' that has `node`.
[[noreturn]] void refuse_node(const Ranks& ranks, const cli::NodeTable& rows, Index node,
                              const std::string& cause) {
  const auto last = std::ranges::find_last(rows.nodes, node);
  const double line = last.empty() ? 0 : rows.table.line(last.begin() - rows.nodes.begin());
  throw InvalidInput(
      formatted("{}:{:.0f}: {}", rows.table.file().name(), ranks.maximum(line), cause));
}

Handle<Vec> read_table_column(Mat precision, const std::string& path, const std::string& name,
                              const cli::NodeReader& reader) {
  const Ranks ranks = Ranks::of(precision);
  std::optional<cli::NodeTable> rows;
  ranks.together([&] { rows = reader.value_rows(io::TextFile(path), name); });
  const std::vector<Index> counts = ranks.gather(std::ssize(rows->values));
  const Index total = std::reduce(counts.begin(), counts.end());
  if (total != reader.size) rows->table.file().refuse(reader.size_mismatch(total));

  Buffer<PetscInt> places(rows->nodes.begin(), rows->nodes.end());
  if (places.empty()) {
    places.resize(rows->values.size());
    std::iota(places.begin(), places.end(),
              std::reduce(counts.begin(), counts.begin() + ranks.rank()));
  }
  const Handle<PetscSF> links = links_to_owners(precision, places);
  Handle<Vec> result = zeros(precision);
  send_to_owners(links, Buffer<double>(places.size(), 1.0).data(), MPI_SUM, result);
  PetscInt node = 0;
  double listings = 0;
  check(VecMax(result, &node, &listings));
  if (listings > 1) {
    refuse_node(ranks, *rows, node, formatted("node {} is listed twice", node + 1));
  }
  send_to_owners(links, rows->values.data(), MPI_REPLACE, result);
  return result;
}

Handle<Vec> read_matrix_column(const Ranks& ranks, const std::string& path) {
  const Handle<Mat> matrix = read_matrix(ranks, path);
  if (column_count(matrix) != 1) {
    throw InvalidInput(formatted("{}: expected one column, not {}", path, column_count(matrix)));
  }
  Handle<Vec> column = zeros(matrix);
  check(MatGetRowSum(matrix, column));
  return column;
}

std::vector<std::string> format_rows(const std::vector<NamedVector>& columns) {
  std::deque<Reading> readings;
  std::vector<io::NamedColumn> named;
  named.reserve(columns.size());
  for (const NamedVector& column : columns) {
    named.push_back({column.name, readings.emplace_back(column.values).data()});
  }
  const OwnedRows own = own_rows(columns.front().values);
  const Index rows_per_block = std::max<Index>(1, block_bytes / io::longest_node_row(named));
  Buffer<char> text(rows_per_block * io::longest_node_row(named));
  std::vector<std::string> blocks{io::node_table_header(named)};
  for (Index first = 0; first < own.size; first += rows_per_block) {
    char* end = text.data();
    for (Index row = first; row < std::min<Index>(own.size, first + rows_per_block); ++row) {
      end = io::put_node_row(end, own.first + row, named, row);
    }
    blocks.emplace_back(text.data(), end);
  }
  return blocks;
}

std::string receive_block(const Ranks& ranks, int source) {
  MPI_Status status;
  MPI_Probe(source, 0, ranks, &status);
  int size = 0;
  MPI_Get_count(&status, MPI_CHAR, &size);
  std::string block(size, '\0');
  MPI_Recv(block.data(), size, MPI_CHAR, source, 0, ranks, MPI_STATUS_IGNORE);
  return block;
}

}  // namespace

Handle<Vec> read_values(Mat precision, const std::string& path, const std::string& name,
                        const cli::NodeReader& reader) {
  const Ranks ranks = Ranks::of(precision);
  const bool is_binary = is_petsc_binary(path);
  if (!is_binary && !io::is_matrix_market(io::TextFile(path))) {
    return read_table_column(precision, path, name, reader);
  }
  Handle<Vec> values =
      is_binary ? read_binary_vector(ranks, path) : read_matrix_column(ranks, path);
  PetscInt size = 0;
  check(VecGetSize(values, &size));
  if (size != reader.size) throw InvalidInput(path + ": " + reader.size_mismatch(size));
  return values;
}

DistributedField with_fixes(const Ranks& ranks, const DistributedField& field,
                            const std::string& path, const cli::NodeReader& reader) {
  std::optional<cli::NodeTable> rows;
  ranks.together([&] { rows = reader.fix_rows(path); });
  try {
    return field.condition(rows->nodes, rows->values);
  } catch (const InvalidInput& error) {
    refuse_node(ranks, *rows, error.places().at(0), error.message(1));
  }
}

DistributedField with_observations(const Ranks& ranks, const DistributedField& field,
                                   const std::string& path, const cli::NodeReader& reader) {
  cli::NodeData data;
  ranks.together([&] { data = reader.observations(path); });
  return field.observe(data.nodes, data.values, data.deviations);
}

void write_node_table(const Ranks& ranks, io::OutputFile* file,
                      const std::vector<NamedVector>& columns) {
  std::vector<std::string> blocks;  // The header comes first.
  ranks.together([&] { blocks = format_rows(columns); });
  const std::vector<Index> counts = ranks.gather(std::ssize(blocks));
  // After a fault the blocks are still received, or their senders would wait for ever.
  std::exception_ptr fault;
  const auto write = [&](const std::string& block) {
    try {
      if (!fault) file->write(block);
    } catch (...) {
      fault = std::current_exception();
    }
  };
  if (ranks.rank() == 0) {
    for (const std::string& block : blocks) write(block);
    for (int source = 1; source < ranks.count(); ++source) {
      for (Index k = 1; k < counts[source]; ++k) write(receive_block(ranks, source));
    }
  } else {
    for (const std::string& block : std::span(blocks).subspan(1)) {
      MPI_Ssend(block.data(), static_cast<int>(block.size()), MPI_CHAR, 0, 0, ranks);
    }
  }
  ranks.together([&] {
    if (fault) std::rethrow_exception(fault);
  });
}

}  // namespace gmrf::distributed
