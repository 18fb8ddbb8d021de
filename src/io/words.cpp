#include "io/words.hpp"

#include <algorithm>

namespace gmrf::io {

std::string_view take_word(std::string_view& rest, std::string_view separators) {
  const auto separates = [&](char c) {
    return std::ranges::find(separators, c) != separators.end();
  };
  std::string_view word;
  while (word.empty() && !rest.empty()) {
    rest.remove_prefix(std::ranges::find_if_not(rest, separates) - rest.begin());
    const std::size_t closing = rest.starts_with('"') ? rest.find('"', 1) : std::string_view::npos;
    const bool is_quoted = closing != std::string_view::npos;
    const std::size_t size =
        is_quoted ? closing + 1 : std::ranges::find_if(rest, separates) - rest.begin();
    word = is_quoted ? trimmed(rest.substr(1, closing - 1)) : rest.substr(0, size);
    rest.remove_prefix(size);
  }
  return word;
}

bool WordLines::append_to(Words& words) {
  const std::size_t before = words.size();
  while (words.size() == before && !rest_.empty()) {
    std::string_view line = file_.take_line(rest_);
    for (std::string_view word = take_word(line, separators_);
         !word.empty() && !word.starts_with('#'); word = take_word(line, separators_)) {
      words.push_back(word);
    }
  }
  return words.size() > before;
}

const Words& WordLines::next() {
  line_.clear();
  append_to(line_);
  return line_;
}

}  // namespace gmrf::io
