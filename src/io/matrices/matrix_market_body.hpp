// The entries of a Matrix Market file, in pieces that threads or processes read side by side.
#pragma once

#include <cmath>
#include <vector>

#include "io/matrices/matrix_market_header.hpp"
#include "io/numbers.hpp"
#include "io/words.hpp"
#include "sparse/matrix.hpp"
#include "support/format.hpp"

namespace gmrf::io {

/// An index of up to this many digits cannot overflow a Node; longer ones take the careful path.
constexpr Index quick_digits = 9;

/// Whole lines of the body, and what reading them found.
struct BodyPiece {
  std::string_view text;
  Index first_entry = 0;
  Index entries = 0;
  const char* first_below = nullptr;  ///< The first line with an entry below the diagonal.
  const char* first_above = nullptr;
  bool has_comma = false;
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
    if (header_.pattern || !parse_quickly(line, entry)) parse_carefully(line, entry);
    if (header_.array) skip_in_array(1);
    return entry;
  }

  /// Whether a value so far had a comma.
  [[nodiscard]] bool has_seen_comma() const { return has_seen_comma_; }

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
  void parse_carefully(std::string_view line, Triplet& entry) {
    std::string_view rest = line;
    const std::string_view row = header_.array ? "" : take_word(rest);
    const std::string_view column = header_.array ? "" : take_word(rest);
    const std::string_view value = header_.pattern ? "1" : take_word(rest);
    if (value.empty() || (header_.pattern && column.empty()) || !take_word(rest).empty()) {
      const char* const wanted =
          header_.pattern ? "a row and a column" : "a row, a column and a value";
      file_.refuse_at(line.data(), formatted("expected {} but found {}",
                                             header_.array ? "one value" : wanted, excerpt(line)));
    }
    if (!header_.array) {
      entry.row = parse_index(row, header_.rows, "row");
      entry.column = parse_index(column, header_.columns, "column");
    }
    entry.value = parse_number(value).value_or(NAN);
    has_seen_comma_ |= value.find(',') != std::string_view::npos;
    if (!std::isfinite(entry.value)) {
      file_.refuse_at(line.data(),
                      formatted("the value {} is not a finite number", excerpt(value)));
    }
  }

  Node parse_index(std::string_view word, Index size, std::string_view noun) const {
    const std::optional<Index> index = parse_whole_number(word);
    if (!index) {
      file_.refuse_at(word.data(),
                      formatted("the {} {} is not a whole number", noun, excerpt(word)));
    }
    if (*index < 1 || *index > size) {
      file_.refuse_at(word.data(), formatted("{0} {1} is out of range: {0}s count from 1 to {2}",
                                             noun, word, size));
    }
    return static_cast<Node>(*index) - 1;
  }

  const TextFile& file_;
  const MatrixHeader& header_;
  Index row_ = 0;
  Index column_ = 0;
  bool has_seen_comma_ = false;
};

/// Sets the piece's `entries`.
void count_entries(const TextFile& file, BodyPiece& piece);

/// Sets each counted piece's `first_entry`.
/// @throws InvalidInput unless they have as many entries as the header announces.
void number_entries(const TextFile& file, const MatrixHeader& header,
                    std::vector<BodyPiece>& pieces);

/// Calls emit(Triplet) for each entry of a numbered piece, and notes its sides of the diagonal.
template <class Emit>
void parse_piece(const TextFile& file, const MatrixHeader& header, BodyPiece& piece,
                 const Emit& emit) {
  EntryParser parse(file, header, piece.first_entry);
  for_each_entry_line(file, piece.text, [&](std::string_view line) {
    const Triplet entry = parse(line);
    if (piece.first_below == nullptr && entry.row > entry.column) piece.first_below = line.data();
    if (piece.first_above == nullptr && entry.row < entry.column) piece.first_above = line.data();
    emit(entry);
  });
  piece.has_comma = parse.has_seen_comma();
}

/// Reads the whole body again if one of the parsed pieces has a comma.
/// @throws InvalidInput unless its commas are decimal.
void check_commas(const TextFile& file, const MatrixHeader& header,
                  const std::vector<BodyPiece>& pieces);

/// The triangle that the parsed pieces of a symmetric file list. @throws InvalidInput if both.
[[nodiscard]] Triangle listed_triangle(const TextFile& file, const std::vector<BodyPiece>& pieces);

}  // namespace gmrf::io
