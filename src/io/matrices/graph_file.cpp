#include "io/matrices/graph_file.hpp"

#include <algorithm>

#include "io/numbers.hpp"
#include "io/tables/records.hpp"
#include "io/words.hpp"

namespace gmrf::io {
namespace {

/// A graph has no decimals, so commas separate too.
constexpr std::string_view separators = " \t\r;,";

/// R writes 100000 as 1e+05, but 1E5 and 1D5 are codes.
std::optional<Index> number_in(std::string_view id) {
  const bool is_code = id.find_first_of("deDE") != id.npos && id.find_first_of("+.") == id.npos;
  return is_code ? std::nullopt : parse_whole_number(id);
}

std::string key_of(std::string_view id) {
  const std::optional<Index> number = number_in(id);
  return number ? std::to_string(*number) : std::string(id);
}

/// The first line is "n", or in newer GAL files "0 n source column". Lines of text above it are a
/// title.
Index read_header(const TextFile& file, WordLines& lines) {
  const auto is_number = [](std::string_view word) { return parse_number(word).has_value(); };
  const char* first = nullptr;
  for (int line = 0; line < longest_title; ++line) {
    const Words& words = lines.next();
    if (words.empty()) break;
    if (first == nullptr) first = words[0].data();
    const bool is_long = words.size() > 1 && words[0] == "0";
    const Index size = parse_whole_number(words[is_long ? 1 : 0]).value_or(0);
    if (size > 0 && (is_long || std::all_of(words.begin() + 1, words.end(), is_missing)))
      return size;
    if (std::ranges::all_of(words, is_number)) break;
  }
  if (first == nullptr) file.refuse("the file is empty");
  file.refuse_at(first,
                 "a graph in INLA's or the GAL format starts with its number of regions, on a "
                 "line of its own");
}

/// Each is a region's id, its count, and its neighbours' ids. What follows the last region is not
/// read: GMRFLib's files keep an ordering there.
std::vector<Words> read_records(const TextFile& file) {
  WordLines lines(file, separators);
  const Index size = read_header(file, lines);
  std::vector<Words> records;
  for (Words words; std::ssize(records) < size && lines.append_to(words); words.clear()) {
    const char* place = words[0].data();
    if (words.size() == 1) lines.append_to(words);
    const Index count = words.size() > 1 ? parse_whole_number(words[1]).value_or(-1) : -1;
    if (count < 0)
      file.refuse_at(
          place, "region " + excerpt(words[0]) + " must be followed by its number of neighbours");
    while (std::ssize(words) < count + 2 && lines.append_to(words)) {
    }
    // R pads the short rows of a table with NA.
    while (std::ssize(words) > count + 2 && is_missing(words.back())) words.pop_back();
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
  const std::vector<Words> records = read_records(file);
  for (const Words& record : records) {
    if (!regions_.emplace(key_of(record[0]), regions_.size()).second) {
      file.refuse_at(record[0].data(), "region " + excerpt(record[0]) + " is listed twice");
    }
  }
  neighbours_.resize(records.size());
  number_by_ids();
  for (const auto& [id, region] : regions_) {
    if (number_in(id)) continue;
    const auto [entry, is_new] = regions_in_lower_case_.emplace(lower_case(id), region);
    if (!is_new) entry->second = -1;
  }
  for (const Words& record : records) {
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
  for (const Words& record : records) {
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
  if (const auto found = regions_.find(key_of(id)); found != regions_.end()) return found->second;
  const auto found = regions_in_lower_case_.find(lower_case(id));
  return found == regions_in_lower_case_.end() ? -1 : found->second;
}

}  // namespace gmrf::io
