#include "io/text_writers.hpp"

#include "io/numbers.hpp"
#include "support/memory.hpp"

namespace gmrf::io {
namespace {

/// The room for one task's text: small enough to stay in the cache until it is written.
constexpr Index block_bytes = Index{1} << 18;

/// Enough blocks in a batch that no thread waits long at its end.
constexpr Index blocks_per_thread = 8;

struct Block {
  Buffer<char> text;
  std::size_t size = 0;
};

/// Writes `count` items in order. format(begin, end, out) puts those items, each of at most
/// `item_bytes`, at `out` and returns their end. One task writes a batch of blocks while the others
/// format the next.
void write_items(OutputFile& file, Index count, Index item_bytes,
                 FunctionRef<char*(Index, Index, char*)> format, Tasks& tasks) {
  const Index grain = std::max<Index>(1, block_bytes / item_bytes);
  std::vector<Block> formatted;
  std::vector<Block> next;
  for (Index first = 0; first < count || !formatted.empty(); formatted.swap(next)) {
    next.resize(std::min(blocks_per_thread * tasks.threads(), (count - first + grain - 1) / grain));
    tasks.for_each(std::ssize(next) + 1, [&](Index task) {
      if (task == 0) {
        for (const Block& block : formatted) file.write({block.text.data(), block.size});
        return;
      }
      Block& block = next[task - 1];
      const Index begin = first + (task - 1) * grain;
      block.text.resize(grain * item_bytes);
      block.size =
          format(begin, std::min(count, begin + grain), block.text.data()) - block.text.data();
    });
    first = std::min(count, first + std::ssize(next) * grain);
  }
}

}  // namespace

std::string node_table_header(const std::vector<NamedColumn>& columns) {
  std::string header = "node";
  for (const NamedColumn& column : columns) header += "," + column.name;
  return header + "\n";
}

Index longest_node_row(const std::vector<NamedColumn>& columns) {
  return (std::ssize(columns) + 1) * (longest_number + 1);
}

char* put_node_row(char* out, Index node, const std::vector<NamedColumn>& columns, Index row) {
  out = put_integer(out, node + 1);
  for (const NamedColumn& column : columns) {
    *out++ = ',';
    out = put_number(out, column.values[row] + 0.0);  // −0 becomes 0
  }
  *out++ = '\n';
  return out;
}

void write_node_table(OutputFile& file, Index rows, const std::vector<NamedColumn>& columns,
                      Tasks& tasks) {
  file.write(node_table_header(columns));
  const auto format = [&](Index begin, Index end, char* out) {
    for (Index row = begin; row < end; ++row) out = put_node_row(out, row, columns, row);
    return out;
  };
  write_items(file, rows, longest_node_row(columns), format, tasks);
}

void write_symmetric_matrix(OutputFile& file, const SparseView& matrix, Tasks& tasks) {
  Index listed = 0;
  for (Index j = 0; j < matrix.columns; ++j) {
    for (Index e = matrix.starts[j]; e < matrix.starts[j + 1]; ++e)
      listed += matrix.indices[e] >= j ? 1 : 0;
  }
  file.write("%%MatrixMarket matrix coordinate real symmetric\n" + std::to_string(matrix.rows) +
             " " + std::to_string(matrix.columns) + " " + std::to_string(listed) + "\n");
  const auto format = [&](Index begin, Index end, char* out) {
    Index j = 0;  // The last column that starts at or before `begin`, by bisection.
    for (Index past = matrix.columns; past - j > 1;) {
      const Index middle = (j + past) / 2;
      (matrix.starts[middle] <= begin ? j : past) = middle;
    }
    for (Index e = begin; e < end; ++e) {
      while (matrix.starts[j + 1] <= e) ++j;
      if (matrix.indices[e] < j) continue;
      out = put_integer(out, matrix.indices[e] + 1);
      *out++ = ' ';
      out = put_integer(out, j + 1);
      *out++ = ' ';
      out = put_number(out, matrix.values[e]);
      *out++ = '\n';
    }
    return out;
  };
  write_items(file, matrix.indices.size, 3 * (longest_number + 1), format, tasks);
}

}  // namespace gmrf::io
