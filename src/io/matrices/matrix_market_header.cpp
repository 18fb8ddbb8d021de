#include "io/matrices/matrix_market_header.hpp"

#include <limits>

#include "io/numbers.hpp"
#include "io/words.hpp"
#include "sparse/matrix.hpp"
#include "support/format.hpp"
#include "support/memory.hpp"

namespace gmrf::io {
namespace {

/// Any computation takes more than this for each row, so larger sizes can be refused at once.
constexpr double least_bytes_per_row = 64;

/// A spreadsheet may have put the whole banner in quotation marks, and a web page no-break spaces
/// between its words, so those separate too.
std::string take_banner_word(std::string_view& banner) {
  return lower_case(take_word(banner, " \t\r;,\"\u00A0"));
}

/// Removes the lines up to the banner from `rest`, and returns what follows "%%MatrixMarket" in it.
/// Some writers put one % sign.
std::optional<std::string_view> take_banner(const TextFile& file, std::string_view& rest) {
  for (int count = 0; count < longest_title && !rest.empty(); ++count) {
    std::string_view line = file.take_line(rest);
    const std::string word = take_banner_word(line);
    if (word == "%%matrixmarket" || word == "%matrixmarket") return line;
  }
  return {};
}

void read_banner(const TextFile& file, std::string_view banner, PatternFiles patterns,
                 MatrixHeader& header) {
  const auto refuse = [&, place = banner.data()](const std::string& cause) {
    file.refuse_at(place, cause);
  };
  const std::string object = take_banner_word(banner);
  const std::string format = take_banner_word(banner);
  const std::string field = take_banner_word(banner);
  const std::string symmetry = take_banner_word(banner);
  if (object != "matrix") refuse("expected \"matrix\" but found " + excerpt(object));
  if (format != "coordinate" && format != "array") {
    refuse("the format must be coordinate or array, not " + excerpt(format));
  }
  header.array = format == "array";
  header.pattern = field == "pattern";
  if (header.pattern && (header.array || patterns == PatternFiles::refuse))
    refuse("a pattern file has no values, so it can only give a graph's links, by coordinates");
  constexpr std::array fields{"real", "double", "integer", "unsigned-integer", "pattern"};
  if (!std::ranges::contains(fields, field))
    refuse("the values must be real or integer, not " + excerpt(field));
  if (symmetry != "general" && symmetry != "symmetric" && symmetry != "hermitian") {
    refuse("the symmetry must be general or symmetric, not " + excerpt(symmetry));
  }
  header.symmetric = symmetry != "general";
}

void read_sizes(const TextFile& file, const Options& options, MatrixHeader& header) {
  const auto refuse = [&](const std::string& cause) {
    file.refuse_at(header.size_line.data(), cause);
  };
  const std::string malformed = formatted(
      "expected the numbers of {} but found {}",
      header.array ? "rows and columns" : "rows, columns and entries", excerpt(header.size_line));
  std::string_view rest = header.size_line;
  const auto take_count = [&] {
    const Index count = parse_whole_number(take_word(rest)).value_or(-1);
    if (count < 0) refuse(malformed);
    return count;
  };
  header.rows = take_count();
  header.columns = take_count();
  if (!header.array) header.entries = take_count();
  if (!take_word(rest).empty()) refuse(malformed);

  const std::string shape = formatted("{} by {}", header.rows, header.columns);
  const Index side = std::max(header.rows, header.columns);
  if (side > std::numeric_limits<Node>::max()) {
    refuse(formatted("the matrix is {}, but the most rows or columns is {}", shape,
                     std::numeric_limits<Node>::max()));
  }
  if (side * least_bytes_per_row > memory_limit(options)) {
    refuse(formatted("a matrix of {} does not fit in the memory limit", shape));
  }
  if (header.symmetric && header.rows != header.columns) {
    refuse("a symmetric matrix must be square, but this is " + shape);
  }
  if (header.array) {
    header.entries = header.symmetric ? side * (side + 1) / 2 : header.rows * header.columns;
  }
}

}  // namespace

bool is_matrix_market(const TextFile& file) {
  std::string_view rest = file.text();
  return take_banner(file, rest).has_value();
}

MatrixHeader read_matrix_header(const TextFile& file, const Options& options,
                                PatternFiles patterns) {
  MatrixHeader header;
  header.body = file.text();
  if (file.text().find_first_not_of(" \t\r\n") == std::string_view::npos) {
    file.refuse("the file is empty");
  }
  const std::optional<std::string_view> banner = take_banner(file, header.body);
  if (!banner) {
    file.refuse_at(file.text().data(),
                   "this is not a Matrix Market file, whose first line is like "
                   "\"%%MatrixMarket matrix coordinate real symmetric\"");
  }
  read_banner(file, *banner, patterns, header);
  header.size_line = banner->substr(0, 0);
  while (!has_content(header.size_line)) {
    if (header.body.empty()) {
      file.refuse_at(header.size_line.data(), "the file ends before the matrix's size");
    }
    header.size_line = file.take_line(header.body);
  }
  read_sizes(file, options, header);
  return header;
}

}  // namespace gmrf::io
