#include "io/input_file.hpp"

#include <iconv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <vector>

#include "gmrf/support/errors.hpp"
#include "support/format.hpp"
#include "support/memory.hpp"

namespace gmrf::io {
namespace {

/// How much is asked of a pipe at a time.
constexpr std::size_t pipe_block = std::size_t{1} << 16;

/// A string that grows holds its old block and one twice as large at once.
constexpr double pipe_growth = 3;

/// Archives, spreadsheets and unmarked UTF-16 all have a zero byte within this many of their start.
constexpr std::size_t inspected_bytes = 1024;

/// The line ends within this many bytes of the start stand for all.
constexpr std::size_t surveyed_bytes = std::size_t{1} << 16;

/// The rarer kind of line end is a break within a cell. CRs before an LF belong to it.
char commoner_newline(std::string_view text) {
  Index lead_of_returns = 0;
  for (std::size_t k = 0; k < text.size(); ++k) {
    if (text[k] == '\n') --lead_of_returns;
    if (text[k] == '\r' && text.substr(k + 1, 1).find_first_of("\r\n") != 0) ++lead_of_returns;
  }
  return lead_of_returns > 0 ? '\r' : '\n';
}

int close_unless_standard(std::FILE* stream) { return stream == stdin ? 0 : std::fclose(stream); }

/// The file as UTF-8, if its byte-order mark declares UTF-16, as in Excel's "Unicode Text".
InputFile decoded(const InputFile& file) {
  if (!file.bytes().starts_with("\xFF\xFE") && !file.bytes().starts_with("\xFE\xFF")) return file;
  std::size_t unread = file.bytes().size();
  std::size_t room = unread / 2 * 3;
  require_memory("reading " + file.name(), room, {});
  const auto text = std::make_shared<std::string>(room, '\0');
  char* from = const_cast<char*>(file.bytes().data());
  char* to = text->data();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread > 0) file.refuse("this UTF-16 text is damaged; save it as UTF-8");
  return {file.name(), {text->data(), to}, text};
}

}  // namespace

InputFile::InputFile(const std::string& path) : name_(name_of(path)) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(
      path == "-" ? stdin : std::fopen(path.c_str(), "rb"), close_unless_standard);
  struct stat status{};
  if (!stream || fstat(fileno(stream.get()), &status) != 0) refuse(std::strerror(errno));

  if (path != "-" && S_ISREG(status.st_mode) && status.st_size > 0) {
    const auto size = static_cast<std::size_t>(status.st_size);
    if (MemoryBudget::current() != nullptr) require_memory("reading " + name_, size);
    void* mapped = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(stream.get()), 0);
    if (mapped == MAP_FAILED) refuse(std::strerror(errno));
    owner_ = std::shared_ptr<void>(mapped, [size](void* block) { munmap(block, size); });
    bytes_ = {static_cast<const char*>(mapped), size};
#ifdef GMRF_SANITIZE_ADDRESS
    // The rest of a mapping's last page would hide a read past the end.
    const auto copy = std::make_shared<std::vector<char>>(bytes_.begin(), bytes_.end());
    owner_ = copy;
    bytes_ = {copy->data(), size};
#endif
    return;
  }
  const auto content = std::make_shared<std::string>();
  std::string block(pipe_block, '\0');
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), stream.get())) {
    require_memory("reading " + name_, pipe_growth * content->size(), {});
    content->append(block, 0, count);
  }
  if (std::ferror(stream.get()) != 0) refuse(std::strerror(errno));
  owner_ = content;
  bytes_ = *content;
}

void InputFile::refuse(const std::string& cause) const { throw InvalidInput(name_ + ": " + cause); }

void InputFile::note(const std::string& remark) const {
  std::fputs(formatted("gmrf: note: {}: {}\n", name_, remark).c_str(), stderr);
}

TextFile::TextFile(const InputFile& file) : InputFile(decoded(file)), text_(bytes()) {
  if (text_.substr(0, inspected_bytes).find('\0') != std::string_view::npos) {
    refuse(
        "this is not plain text; unpack it if it is compressed, or save it as UTF-8 text or CSV");
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text_.starts_with(byte_order_mark)) text_.remove_prefix(byte_order_mark.size());
  newline_ = commoner_newline(text_.substr(0, surveyed_bytes));
}

std::string_view TextFile::share_of(std::string_view lines, Share share) const {
  const auto start = [&](Index index) -> std::size_t {
    if (index == 0 || index == share.count) return index == 0 ? 0 : lines.size();
    const std::size_t end = lines.find(newline_, lines.size() / share.count * index);
    return end == std::string_view::npos ? lines.size() : end + 1;
  };
  return lines.substr(0, start(share.index + 1)).substr(start(share.index));
}

Index TextFile::line_of(const char* place) const {
  return 1 + std::count(text_.data(), place, newline_);
}

void TextFile::refuse_at(const char* place, const std::string& cause) const {
  throw InvalidInput(formatted("{}:{}: {}", name(), line_of(place), cause));
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 48;
  text = trimmed(text);
  std::string result(text.substr(0, longest));
  std::ranges::replace_if(result, [](unsigned char c) { return c < ' '; }, ' ');
  return '"' + result + (text.size() > longest ? "...\"" : "\"");
}

}  // namespace gmrf::io
