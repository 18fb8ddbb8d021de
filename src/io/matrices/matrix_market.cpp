// The body is cut into pieces at line ends. One parallel pass counts each piece's entries, which
// checks the header's claim and tells each piece where its entries go; a second parses them.
#include "io/matrices/matrix_market.hpp"

#include <utility>
#include <vector>

#include "io/first_fault.hpp"
#include "io/matrices/matrix_market_body.hpp"

namespace gmrf::io {
namespace {

/// A task's share of the text: about a millisecond of parsing.
constexpr std::size_t piece_bytes = std::size_t{1} << 19;

struct ListedEntries {
  Buffer<Node> rows;
  Buffer<Node> columns;
  Buffer<double> values;
  Buffer<Index> starts;
};

std::vector<BodyPiece> cut_and_count(const TextFile& file, const MatrixHeader& header,
                                     Tasks& tasks) {
  std::vector<BodyPiece> pieces;
  for (std::string_view rest = header.body; !rest.empty();) {
    BodyPiece& piece = pieces.emplace_back();
    piece.text = rest.substr(0, rest.find(file.newline(), piece_bytes));
    rest.remove_prefix(piece.text.size());
  }
  tasks.for_each(std::ssize(pieces), [&](Index p) { count_entries(file, pieces[p]); });
  number_entries(file, header, pieces);
  return pieces;
}

SparseView sort_into_columns(const MatrixHeader& header, ListedEntries entries) {
  Buffer<Triplet> triplets(header.entries);
  for (Index e = 0; e < header.entries; ++e) {
    triplets[e] = {entries.rows[e], entries.columns[e], entries.values[e]};
  }
  entries = {};
  return view_of(std::make_shared<const SparseMatrix>(
      from_triplets(static_cast<Node>(header.rows), static_cast<Node>(header.columns), triplets)));
}

/// Entries that come column by column or row by row, as most do, are used where they lie.
SparseView compress(const MatrixHeader& header, ListedEntries entries) {
  SparseView view;
  view.rows = header.rows;
  view.columns = header.columns;
  view.row_major = !std::ranges::is_sorted(entries.columns);
  if (view.row_major && !std::ranges::is_sorted(entries.rows)) {
    return sort_into_columns(header, std::move(entries));
  }
  const Buffer<Node> outer = std::move(view.row_major ? entries.rows : entries.columns);
  entries.starts.resize((view.row_major ? view.rows : view.columns) + 1);
  for (Index j = 0, e = 0; j < std::ssize(entries.starts); ++j) {
    while (e < header.entries && outer[e] < j) ++e;
    entries.starts[j] = e;
  }
  const auto stored = std::make_shared<const ListedEntries>(std::move(entries));
  view.starts = stored->starts;
  view.indices = view.row_major ? stored->columns : stored->rows;
  view.values = stored->values.data();
  view.owner = stored;
  return view;
}

}  // namespace

MatrixFile::MatrixFile(TextFile file, const Options& options, PatternFiles patterns)
    : file_(std::move(file)), header_(read_matrix_header(file_, options, patterns)) {
  Tasks tasks(options);
  std::vector<BodyPiece> pieces = cut_and_count(file_, header_, tasks);
  require_memory("reading " + file_.name(), header_.entries * sizeof(Triplet), options);
  ListedEntries entries{Buffer<Node>(header_.entries),
                        Buffer<Node>(header_.entries),
                        Buffer<double>(header_.entries),
                        {}};
  for_each_with_first_fault(tasks, std::ssize(pieces), [&](Index p) {
    Index next = pieces[p].first_entry;
    parse_piece(file_, header_, pieces[p], [&](const Triplet& entry) {
      entries.rows[next] = entry.row;
      entries.columns[next] = entry.column;
      entries.values[next++] = entry.value;
    });
  });
  check_commas(file_, header_, pieces);
  if (header_.symmetric) triangle_ = listed_triangle(file_, pieces);
  entries_ = compress(header_, std::move(entries));
}

void MatrixFile::refuse_size(const std::string& cause) const {
  file_.refuse_at(header_.size_line.data(), cause);
}

void MatrixFile::refuse(const InvalidInput& error) const {
  if (const std::vector<Index>& places = error.places(); places.size() >= 2) {
    EntryParser parse(file_, header_, 0);
    for_each_entry_line(file_, header_.body, [&](std::string_view line) {
      const Triplet entry = parse(line);
      if (std::minmax<Index>({entry.row, entry.column}) == std::minmax({places[0], places[1]}))
        file_.refuse_at(line.data(), error.message(1));
    });
  }
  file_.refuse_at(file_.text().data(), error.message(1));
}

}  // namespace gmrf::io
