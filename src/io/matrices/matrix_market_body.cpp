#include "io/matrices/matrix_market_body.hpp"

#include "io/tables/decimal_marks.hpp"

namespace gmrf::io {

void count_entries(const TextFile& file, Piece& piece) {
  Index count = 0;
  for_each_entry_line(file, piece.text, [&](std::string_view) { ++count; });
  piece.entries = count;
}

void number_entries(const TextFile& file, const MatrixHeader& header, std::vector<Piece>& pieces) {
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
}

void check_commas(const TextFile& file, const MatrixHeader& header,
                  const std::vector<Piece>& pieces) {
  if (std::ranges::none_of(pieces, &Piece::has_comma)) return;
  DecimalMarks marks;
  for_each_entry_line(file, header.body, [&](std::string_view line) {
    for (int index = header.array ? 2 : 0; index < 2; ++index) static_cast<void>(take_word(line));
    marks.note(take_word(line));
  });
  marks.require_thousands(file, header.size_line.find(';') == std::string_view::npos ? ' ' : ';');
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

}  // namespace gmrf::io
