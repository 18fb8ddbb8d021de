#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "gmrf/support/types.hpp"

namespace gmrf::io {

/// The bytes of a file, a pipe or, for "-", standard input. Copies share them.
class InputFile {
 public:
  /// @throws InvalidInput if it cannot be read.
  explicit InputFile(const std::string& path);

  /// Bytes in memory, which must outlive this object unless `owner` keeps them.
  InputFile(std::string name, std::string_view bytes, std::shared_ptr<const void> owner = {})
      : name_(std::move(name)), bytes_(bytes), owner_(std::move(owner)) {}

  /// What messages call the file at `path`.
  [[nodiscard]] static std::string name_of(const std::string& path) {
    return path == "-" ? "standard input" : path;
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string_view bytes() const { return bytes_; }

  /// @throws InvalidInput "name: cause"
  [[noreturn]] void refuse(const std::string& cause) const;

  /// Prints "gmrf: note: name: remark" to standard error.
  void note(const std::string& remark) const;

 private:
  std::string name_;
  std::string_view bytes_;
  std::shared_ptr<const void> owner_;
};

/// One of several processes' parts of a file.
struct Share {
  Index index = 0;
  Index count = 1;
};

/// Text in UTF-8 or marked as UTF-16, whose lines end in LF, CRLF or CR. Places in it are pointers,
/// which become line numbers only when there is something to report.
class TextFile : public InputFile {
 public:
  /// @throws InvalidInput also if the file is not text.
  explicit TextFile(const std::string& path) : TextFile(InputFile(path)) {}
  explicit TextFile(const InputFile& file);

  /// Everything after the byte-order mark, if there is one.
  [[nodiscard]] std::string_view text() const { return text_; }

  /// The character that ends a line. The CR of a CRLF counts as a blank.
  [[nodiscard]] char newline() const { return newline_; }

  /// Removes the first line from `rest` and returns it.
  [[nodiscard]] std::string_view take_line(std::string_view& rest) const {
    const std::string_view line = rest.substr(0, rest.find(newline_));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    return line;
  }

  /// Whole lines of `lines`, about as many bytes for each share. Only their ends are read.
  [[nodiscard]] std::string_view share_of(std::string_view lines, Share share) const;

  /// The line, counted from 1, that holds `place`.
  [[nodiscard]] Index line_of(const char* place) const;

  /// @throws InvalidInput "name:line: cause"
  [[noreturn]] void refuse_at(const char* place, const std::string& cause) const;

 private:
  std::string_view text_;
  char newline_ = '\n';
};

[[nodiscard]] constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

[[nodiscard]] constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// With ASCII letters in lower case.
[[nodiscard]] std::string lower_case(std::string_view text);

/// In quotation marks, shortened and without control characters, for a message.
[[nodiscard]] std::string excerpt(std::string_view text);

}  // namespace gmrf::io
