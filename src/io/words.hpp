// The formats whose lines are words, with no columns: matrices, graphs and meshes.
#pragma once

#include <string_view>
#include <vector>

#include "io/input_file.hpp"

namespace gmrf::io {

/// The most lines that are searched for the first line of a format. Those above it are a title.
constexpr int longest_title = 200;

/// Blanks, and the semicolons that a spreadsheet may have put in their place.
constexpr std::string_view word_separators = " \t\r;";

/// Removes the first word from `rest` and returns it; empty if there is none. Quotation marks
/// around a word are dropped, and let it hold separators.
[[nodiscard]] std::string_view take_word(std::string_view& rest,
                                         std::string_view separators = word_separators);

using Words = std::vector<std::string_view>;

/// A file's words, a line at a time. A word that starts with # starts a comment.
class WordLines {
 public:
  WordLines(const TextFile& file, std::string_view separators)
      : file_(file), separators_(separators), rest_(file.text()) {}

  /// Appends those of the next line that has any. @return false at the end of the file.
  bool append_to(Words& words);

  /// Those of the next line that has any; none at the end of the file.
  const Words& next();

 private:
  const TextFile& file_;
  std::string_view separators_;
  std::string_view rest_;
  Words line_;
};

}  // namespace gmrf::io
