#include "io/matrices/matrix_market_body.hpp"

#include "io/tables/decimal_marks.hpp"

namespace gmrf::io {

void count_entries(const TextFile& file, BodyPiece& piece) {
  Index count = 0;
  for_each_entry_line(file, piece.text, [&](std::string_view) { ++count; });
  piece.entries = count;
}

void number_entries(const TextFile& file, const MatrixHeader& header,
                    std::vector<BodyPiece>& pieces) {
  const std::string promise = formatted("{} entries that line {} announces", header.entries,
                                        file.line_of(header.size_line.data()));
  Index total = 0;
  for (BodyPiece& piece : pieces) {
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
                   formatted("the file ends after {} of the {}", total, promise));
  }
}

void check_commas(const TextFile& file, const MatrixHeader& header,
                  const std::vector<BodyPiece>& pieces) {
  if (std::ranges::none_of(pieces, &BodyPiece::has_comma)) return;
  DecimalMarks marks;
  for_each_entry_line(file, header.body, [&](std::string_view line) {
    for (int index = header.array ? 2 : 0; index < 2; ++index) static_cast<void>(take_word(line));
    marks.note(take_word(line));
  });
  marks.require_thousands(file, header.size_line.find(';') == std::string_view::npos ? ' ' : ';');
}

Triangle listed_triangle(const TextFile& file, const std::vector<BodyPiece>& pieces) {
  const char* below = nullptr;
  const char* above = nullptr;
  for (const BodyPiece& piece : pieces) {
    if (below == nullptr) below = piece.first_below;
    if (above == nullptr) above = piece.first_above;
  }
  if (below != nullptr && above != nullptr) {
    file.refuse_at(std::max(below, above),
                   formatted("a symmetric file lists one triangle, but this entry and that on "
                             "line {} lie on opposite sides of the diagonal; if both triangles "
                             "are listed, write \"general\" in the first line",
                             file.line_of(std::min(below, above))));
  }
  return above != nullptr ? Triangle::upper : Triangle::lower;
}

}  // namespace gmrf::io
