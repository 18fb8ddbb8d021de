#include "io/graph_file.hpp"

#include <algorithm>
#include <cmath>

#include "io/numbers.hpp"
#include "io/table_layout.hpp"

namespace gmrf::io {
namespace {

/// Doubles hold every whole number below this.
constexpr double exact_limit = 9e15;

std::optional<Index> whole_number(std::string_view text) {
  const std::optional<double> value = parse_number(text);
  if (!value || !(std::abs(*value) < exact_limit) || *value != std::floor(*value)) return {};
  return static_cast<Index>(*value);
}

std::string key_of(std::string_view id) {
  const std::optional<Index> number = whole_number(id);
  return number ? std::to_string(*number) : std::string(id);
}

/// The words of a file, a line at a time.
class Lines {
 public:
  explicit Lines(const TextFile& file) : file_(file), rest_(file.text()) {}

  /// Appends those of the next line that has any. @return false at the end of the file.
  bool append_to(Cells& words) {
    while (!rest_.empty()) {
      const std::string_view line = file_.take_line(rest_);
      if (!holds_data(line)) continue;
      split_record(line, ' ', cells_);
      const auto comment =
          std::ranges::find_if(cells_, [](std::string_view word) { return word.starts_with('#'); });
      words.insert(words.end(), cells_.begin(), comment);
      if (comment != cells_.begin()) return true;
    }
    return false;
  }

 private:
  const TextFile& file_;
  std::string_view rest_;
  Cells cells_;
};

/// The first line is "n", or in newer GAL files "0 n source column".
Index read_header(const TextFile& file, Lines& lines) {
  Cells words;
  if (!lines.append_to(words)) file.refuse("the file is empty");
  const bool is_long = words.size() > 1 && words[0] == "0";
  const Index size = whole_number(words[is_long ? 1 : 0]).value_or(0);
  if (size < 1 || (!is_long && words.size() > 1)) {
    file.refuse_at(words[0].data(),
                   "a graph in INLA's or the GAL format starts with its number of regions, on a "
                   "line of its own");
  }
  return size;
}

/// Each is a region's id, its count, and its neighbours' ids. What follows the last region is not
/// read: GMRFLib's files keep an ordering there.
std::vector<Cells> read_records(const TextFile& file) {
  Lines lines(file);
  const Index size = read_header(file, lines);
  std::vector<Cells> records;
  for (Cells words; std::ssize(records) < size && lines.append_to(words); words.clear()) {
    const char* place = words[0].data();
    if (words.size() == 1) lines.append_to(words);
    const Index count = words.size() > 1 ? whole_number(words[1]).value_or(-1) : -1;
    if (count < 0)
      file.refuse_at(
          place, "region " + excerpt(words[0]) + " must be followed by its number of neighbours");
    while (std::ssize(words) < count + 2 && lines.append_to(words)) {
    }
    if (std::ssize(words) != count + 2) {
      file.refuse_at(place, "region " + excerpt(words[0]) + " does not list the " +
                                std::to_string(count) + " neighbours that it counts");
    }
    records.push_back(words);
  }
  if (std::ssize(records) < size) {
    file.refuse("there are only " + std::to_string(records.size()) +
                " regions, but the first line says " + std::to_string(size));
  }
  return records;
}

}  // namespace

GraphFile::GraphFile(const TextFile& file) {
  const std::vector<Cells> records = read_records(file);
  for (const Cells& record : records) {
    if (!regions_.emplace(key_of(record[0]), regions_.size()).second) {
      file.refuse_at(record[0].data(), "region " + excerpt(record[0]) + " is listed twice");
    }
  }
  neighbours_.resize(records.size());
  number_by_ids();
  for (const Cells& record : records) {
    std::vector<Index>& list = neighbours_[find(record[0])];
    for (auto word = record.begin() + 2; word != record.end(); ++word) {
      list.push_back(find(*word));
      if (list.back() < 0)
        file.refuse_at(word->data(),
                       "the neighbour " + excerpt(*word) + " is not a region of this graph");
    }
  }
  std::vector<std::vector<Index>> sorted = neighbours_;
  for (std::vector<Index>& list : sorted) std::ranges::sort(list);
  for (const Cells& record : records) {
    const Index region = find(record[0]);
    for (std::size_t k = 2; k < record.size(); ++k) {
      if (std::ranges::binary_search(sorted[neighbours_[region][k - 2]], region)) continue;
      file.refuse_at(record[k].data(), "the graph is not symmetric: region " + excerpt(record[0]) +
                                           " lists " + excerpt(record[k]) +
                                           " as a neighbour, but is not listed by it");
    }
  }
}

void GraphFile::number_by_ids() {
  const Index first = regions_.contains("0") ? 0 : 1;
  for (Index k = 0; k < size(); ++k) {
    if (!regions_.contains(std::to_string(first + k))) return;
  }
  for (Index k = 0; k < size(); ++k) regions_[std::to_string(first + k)] = k;
  counts_from_zero_ = first == 0;
}

Index GraphFile::find(std::string_view id) const {
  const auto found = regions_.find(key_of(id));
  return found == regions_.end() ? -1 : found->second;
}

}  // namespace gmrf::io
