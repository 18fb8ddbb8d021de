#pragma once

#include <algorithm>
#include <string_view>

#include "gmrf/support/options.hpp"
#include "io/input_file.hpp"

namespace gmrf::io {

/// A "pattern" file lists where entries are, but no values. That can be a graph, but not a
/// precision.
enum class PatternFiles { refuse, read_as_ones };

/// What the banner and the size line of a Matrix Market file say.
struct MatrixHeader {
  bool array = false;  ///< Every value is listed, column by column, without its indices.
  bool symmetric = false;
  bool pattern = false;
  Index rows = 0;
  Index columns = 0;
  Index entries = 0;
  std::string_view size_line;
  std::string_view body;  ///< The text after the size line.
};

[[nodiscard]] bool is_matrix_market(const TextFile& file);

/// @throws InvalidInput if the header is malformed, describes no real matrix, or gives a size that
/// is beyond the memory limit.
[[nodiscard]] MatrixHeader read_matrix_header(const TextFile& file, const Options& options,
                                              PatternFiles patterns = PatternFiles::refuse);

/// Whether the line is neither blank nor a comment.
[[nodiscard]] inline bool has_content(std::string_view line) {
  const auto first =
      std::ranges::find_if(line, [](char c) { return !is_blank(c) && c != ';' && c != '"'; });
  return first != line.end() && *first != '%';
}

}  // namespace gmrf::io
