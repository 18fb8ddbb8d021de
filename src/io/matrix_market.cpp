// The body is cut into pieces at line ends. One parallel pass counts each piece's entries, which
// checks the header's claim and tells each piece where its entries go; a second parses them.
#include "io/matrix_market.hpp"

#include <cmath>
#include <utility>
#include <vector>

#include "io/first_fault.hpp"
#include "io/numbers.hpp"
#include "sparse/matrix.hpp"

namespace gmrf::io {
namespace {

/// A task's share of the text: about a millisecond of parsing.
constexpr std::size_t piece_bytes = std::size_t{1} << 19;

/// An index of up to this many digits cannot overflow a Node; longer ones take the careful path.
constexpr Index quick_digits = 9;

struct Piece {
  std::string_view text;
  Index first_entry = 0;
  Index entries = 0;
  const char* first_below = nullptr;  ///< The first line with an entry below the diagonal.
  const char* first_above = nullptr;
};

struct Entries {
  Buffer<Node> rows;
  Buffer<Node> columns;
  Buffer<double> values;
  Buffer<Index> starts;
};

template <class Visit>
void for_each_entry_line(const TextFile& file, std::string_view text, const Visit& visit) {
  while (!text.empty()) {
    const std::string_view line = file.take_line(text);
    if (has_content(line)) visit(line);
  }
}

/// Turns the lines of a body, from its entry number `first` on, into entries.
class EntryParser {
 public:
  EntryParser(const TextFile& file, const MatrixHeader& header, Index first)
      : file_(file), header_(header) {
    if (header.array) skip_in_array(first);
  }

  Triplet operator()(std::string_view line) {
    Triplet entry{static_cast<Node>(row_), static_cast<Node>(column_), 0};
    if (!parse_quickly(line, entry)) parse_carefully(line, entry);
    if (header_.array) skip_in_array(1);
    return entry;
  }

 private:
  void skip_in_array(Index count) {
    row_ += count;
    while (row_ >= header_.rows && column_ < header_.columns) {
      ++column_;
      row_ += (header_.symmetric ? column_ : 0) - header_.rows;
    }
  }

  static const char* skip_blanks(const char* at, const char* end) {
    while (at != end && is_blank(*at)) ++at;
    return at;
  }

  static bool scan_index(const char*& at, const char* end, Index size, Node& index) {
    const char* const stop = at + std::min(end - at, quick_digits);
    Node value = 0;
    for (; at != stop && *at >= '0' && *at <= '9'; ++at) value = 10 * value + (*at - '0');
    index = value - 1;
    if (value < 1 || value > size || at == end || !is_blank(*at)) return false;
    at = skip_blanks(at + 1, end);
    return true;
  }

  /// Succeeds on a valid entry in the usual spelling.
  bool parse_quickly(std::string_view line, Triplet& entry) const {
    const char* const end = line.data() + line.size();
    const char* at = skip_blanks(line.data(), end);
    if (!header_.array && !(scan_index(at, end, header_.rows, entry.row) &&
                            scan_index(at, end, header_.columns, entry.column))) {
      return false;
    }
    return at != end && skip_blanks(scan_number(at, end, entry.value), end) == end &&
           std::isfinite(entry.value);
  }

  /// Accepts every spelling of a number, and says what is wrong otherwise.
  void parse_carefully(std::string_view line, Triplet& entry) const {
    std::string_view rest = line;
    const std::string_view row = header_.array ? "" : take_word(rest);
    const std::string_view column = header_.array ? "" : take_word(rest);
    const std::string_view value = take_word(rest);
    if (value.empty() || !take_word(rest).empty()) {
      file_.refuse_at(line.data(),
                      std::string("expected ") +
                          (header_.array ? "one value" : "a row, a column and a value") +
                          " but found " + excerpt(line));
    }
    if (!header_.array) {
      entry.row = parse_index(row, header_.rows, "row");
      entry.column = parse_index(column, header_.columns, "column");
    }
    entry.value = parse_number(value).value_or(NAN);
    if (!std::isfinite(entry.value) || value.find(',') != std::string_view::npos) {
      file_.refuse_at(line.data(), "the value " + excerpt(value) + " is not a finite number");
    }
  }

  Node parse_index(std::string_view word, Index size, const std::string& noun) const {
    const double index = parse_number(word).value_or(NAN);
    if (index != std::floor(index) || word.find(',') != std::string_view::npos) {
      file_.refuse_at(word.data(), "the " + noun + " " + excerpt(word) + " is not a whole number");
    }
    if (index < 1 || index > size) {
      file_.refuse_at(word.data(), noun + " " + std::string(word) + " is out of range: " + noun +
                                       "s count from 1 to " + std::to_string(size));
    }
    return static_cast<Node>(index) - 1;
  }

  const TextFile& file_;
  const MatrixHeader& header_;
  Index row_ = 0;
  Index column_ = 0;
};

std::vector<Piece> cut_and_count(const TextFile& file, const MatrixHeader& header, Tasks& tasks) {
  std::vector<Piece> pieces;
  for (std::string_view rest = header.body; !rest.empty();) {
    Piece& piece = pieces.emplace_back();
    piece.text = rest.substr(0, rest.find(file.newline(), piece_bytes));
    rest.remove_prefix(piece.text.size());
  }
  tasks.for_each(std::ssize(pieces), [&](Index p) {
    Index count = 0;
    for_each_entry_line(file, pieces[p].text, [&](std::string_view) { ++count; });
    pieces[p].entries = count;
  });

  const std::string promise = std::to_string(header.entries) + " entries that line " +
                              std::to_string(file.line_of(header.size_line.data())) + " announces";
  Index total = 0;
  for (Piece& piece : pieces) {
    piece.first_entry = total;
    total += piece.entries;
    if (total <= header.entries) continue;
    Index entry = piece.first_entry;
    for_each_entry_line(file, piece.text, [&](std::string_view line) {
      if (entry++ == header.entries)
        file.refuse_at(line.data(), "there are more than the " + promise);
    });
  }
  if (total < header.entries) {
    file.refuse_at(&file.text().back(),
                   "the file ends after " + std::to_string(total) + " of the " + promise);
  }
  return pieces;
}

void parse_piece(const TextFile& file, const MatrixHeader& header, Piece& piece, Entries& entries) {
  EntryParser parse(file, header, piece.first_entry);
  Index next = piece.first_entry;
  for_each_entry_line(file, piece.text, [&](std::string_view line) {
    const Triplet entry = parse(line);
    if (piece.first_below == nullptr && entry.row > entry.column) piece.first_below = line.data();
    if (piece.first_above == nullptr && entry.row < entry.column) piece.first_above = line.data();
    entries.rows[next] = entry.row;
    entries.columns[next] = entry.column;
    entries.values[next++] = entry.value;
  });
}

Triangle listed_triangle(const TextFile& file, const std::vector<Piece>& pieces) {
  const char* below = nullptr;
  const char* above = nullptr;
  for (const Piece& piece : pieces) {
    if (below == nullptr) below = piece.first_below;
    if (above == nullptr) above = piece.first_above;
  }
  if (below != nullptr && above != nullptr) {
    file.refuse_at(std::max(below, above),
                   "a symmetric file lists one triangle, but this entry and that on line " +
                       std::to_string(file.line_of(std::min(below, above))) +
                       " lie on opposite sides of the diagonal; if both triangles are listed, "
                       "write \"general\" in the first line");
  }
  return above != nullptr ? Triangle::upper : Triangle::lower;
}

SparseView sort_into_columns(const MatrixHeader& header, Entries entries) {
  Buffer<Triplet> triplets(header.entries);
  for (Index e = 0; e < header.entries; ++e) {
    triplets[e] = {entries.rows[e], entries.columns[e], entries.values[e]};
  }
  entries = {};
  return view_of(std::make_shared<const SparseMatrix>(
      from_triplets(static_cast<Node>(header.rows), static_cast<Node>(header.columns), triplets)));
}

/// Entries that come column by column or row by row, as most do, are used where they lie.
SparseView compress(const MatrixHeader& header, Entries entries) {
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
  const auto stored = std::make_shared<const Entries>(std::move(entries));
  view.starts = stored->starts;
  view.indices = view.row_major ? stored->columns : stored->rows;
  view.values = stored->values.data();
  view.owner = stored;
  return view;
}

}  // namespace

MatrixFile::MatrixFile(TextFile file, const Options& options)
    : file_(std::move(file)), header_(read_matrix_header(file_, options)) {
  Tasks tasks(options);
  std::vector<Piece> pieces = cut_and_count(file_, header_, tasks);
  require_memory("reading " + file_.name(), header_.entries * sizeof(Triplet), options);
  Entries entries{Buffer<Node>(header_.entries),
                  Buffer<Node>(header_.entries),
                  Buffer<double>(header_.entries),
                  {}};
  for_each_with_first_fault(tasks, std::ssize(pieces),
                            [&](Index p) { parse_piece(file_, header_, pieces[p], entries); });
  if (header_.symmetric) triangle_ = listed_triangle(file_, pieces);
  entries_ = compress(header_, std::move(entries));
}

void MatrixFile::refuse_banner(const std::string& cause) const {
  file_.refuse_at(file_.text().data(), cause);
}

void MatrixFile::refuse_size(const std::string& cause) const {
  file_.refuse_at(header_.size_line.data(), cause);
}

void MatrixFile::refuse_entry(Index i, Index j, const std::string& cause) const {
  EntryParser parse(file_, header_, 0);
  for_each_entry_line(file_, header_.body, [&](std::string_view line) {
    const Triplet entry = parse(line);
    if ((entry.row == i && entry.column == j) || (entry.row == j && entry.column == i)) {
      file_.refuse_at(line.data(), cause);
    }
  });
  file_.refuse(cause);
}

}  // namespace gmrf::io
