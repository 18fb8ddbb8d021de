#include "io/matrices/mesh_file.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "io/numbers.hpp"
#include "io/tables/decimal_marks.hpp"
#include "io/words.hpp"
#include "support/format.hpp"

namespace gmrf::io {
namespace {

using WordSpan = std::span<const std::string_view>;

/// What follows the keyword of an OFF file in this word, if it is one. Its prefixes say that
/// vertices also have a texture (ST), a colour (C), a normal (N) or a divisor (4), or that the
/// number of their coordinates is given (n). Some writers leave no space before the first count.
std::optional<std::string_view> after_off_keyword(std::string_view word) {
  const std::size_t prefixes = std::min(word.find_first_not_of("STCNstcn4"), word.size());
  if (lower_case(word.substr(prefixes, 3)) != "off") return {};
  return word.substr(prefixes + 3);
}

bool are_whole_numbers(WordSpan words) {
  return std::ranges::all_of(words, [](auto word) { return parse_whole_number(word).has_value(); });
}

class MeshReader {
 public:
  explicit MeshReader(const TextFile& file)
      : file_(file), lines_(std::in_place, file, word_separators) {}

  MeshFile read() {
    if (!read_by_keyword()) read_bare_off();
    if (mesh_.corners.empty()) file_.refuse("the mesh has no faces");
    marks_.require_thousands(file_, ' ');
    drop_unused_vertices();
    refuse_coincident_vertices();
    return std::move(mesh_);
  }

 private:
  /// Skips any title, and reads on from OFF's keyword or OBJ's first vertex, if there is one.
  bool read_by_keyword() {
    for (int line = 0; line < longest_title; ++line) {
      Words words = lines_->next();
      if (words.empty()) break;
      const std::string_view keyword = words[0];
      if (lower_case(keyword) == "v") {
        read_obj(std::move(words));
        return true;
      }
      const std::optional<std::string_view> rest = after_off_keyword(keyword);
      if (!rest) continue;
      words[0] = *rest;
      std::erase(words, "");
      if (!are_whole_numbers(words)) continue;
      read_off(keyword.substr(0, keyword.size() - rest->size()), std::move(words));
      return true;
    }
    return false;
  }

  /// OFF's keyword is optional: the counts are then the first line of whole numbers.
  void read_bare_off() {
    lines_.emplace(file_, word_separators);
    for (int line = 0; line < longest_title; ++line) {
      const Words& words = lines_->next();
      if (words.size() > 1 && are_whole_numbers(words))
        return read_off(words[0].substr(0, 0), words);
    }
    file_.refuse("this is not a mesh in the OFF or the OBJ format");
  }

  /// The numbers of vertices, faces and edges, some of which may be in `counts` already, and a line
  /// for each vertex and each face.
  void read_off(std::string_view keyword, Words counts) {
    const std::size_t first = keyword.ends_with("nOFF") ? 1 : 0;
    while (counts.size() <= first && lines_->append_to(counts)) {
    }
    const char* place = counts.empty() ? keyword.data() : counts.back().data();
    const auto count = [&](std::size_t k) {
      const Index value = k < counts.size() ? parse_whole_number(counts[k]).value_or(-1) : -1;
      if (value < 0) file_.refuse_at(place, "expected the numbers of vertices and faces");
      return value;
    };
    const std::size_t dimensions = first == 1 ? count(0) : 3;
    if (dimensions != 2 && dimensions != 3) file_.refuse_at(place, "a mesh has 2 or 3 dimensions");
    const Index vertices = count(first);
    const Index faces = count(first + 1);
    const std::string promise = formatted("{} vertices and {} faces", vertices, faces);
    for (Index item = 0; item < vertices + faces; ++item) {
      const Words& words = lines_->next();
      if (words.empty()) file_.refuse_at(place, "the file ends before these " + promise);
      if (item < vertices) {
        add_vertex(words, words[0].data(), dimensions, keyword.contains('4'));
        continue;
      }
      const Index size = parse_whole_number(words[0]).value_or(-1);
      if (size < 0 || size >= std::ssize(words)) {
        file_.refuse_at(words[0].data(), "a face is its number of corners and then each corner");
      }
      add_face(WordSpan(words).subspan(1, size), 0, words[0].data());  // A colour may follow.
    }
    if (const Words& more = lines_->next(); !more.empty()) {
      file_.refuse_at(more[0].data(), "there is more than the header's " + promise);
    }
  }

  /// Lines of "v x y z" and "f a b c". Other lines say how the mesh looks. A backslash at the end
  /// of a line continues it, unless a keyword starts the next.
  void read_obj(Words statement) {
    while (!statement.empty()) {
      const Words* next = &lines_->next();
      for (bool goes_on = true; goes_on && statement.back().ends_with('\\');) {
        statement.back().remove_suffix(1);
        goes_on = !next->empty() && std::isalpha(static_cast<unsigned char>(next->front()[0])) == 0;
        if (!goes_on) continue;
        statement.append_range(*next);
        next = &lines_->next();
      }
      const char* place = statement[0].data();
      const std::string keyword = lower_case(statement[0]);
      std::erase(statement, "");
      if (keyword == "v") add_vertex(WordSpan(statement).subspan(1), place, 3, false);
      if (keyword == "f") add_face(WordSpan(statement).subspan(1), 1, place);
      statement = *next;
    }
  }

  void add_vertex(WordSpan words, const char* place, std::size_t dimensions, bool has_divisor) {
    if (words.size() < (has_divisor ? dimensions + 1 : 2))
      file_.refuse_at(place, "a vertex needs its coordinates");
    const auto number = [&](std::size_t k) {
      marks_.note(words[k]);
      return parse_number(words[k]).value_or(NAN);
    };
    const double divisor = has_divisor ? number(dimensions) : 1;
    std::array<double, 3>& vertex = mesh_.vertices.emplace_back();
    for (std::size_t d = 0; d < std::min(words.size(), dimensions); ++d) {
      vertex[d] = number(d) / divisor;
      if (std::isfinite(vertex[d])) continue;
      file_.refuse_at(place,
                      formatted("the coordinate {} is not a finite number", excerpt(words[d])));
    }
    mesh_.vertex_places.push_back(place);
  }

  /// Vertices count from `first`. In OBJ, −1 is the latest, and other indices follow a slash.
  void add_face(WordSpan words, Index first, const char* place) {
    if (words.size() < 3) file_.refuse_at(place, "a face needs three corners or more");
    const Index size = std::ssize(mesh_.vertices);
    const auto corner = [&](std::string_view word) {
      const Index index = parse_whole_number(word.substr(0, word.find('/'))).value_or(size + first);
      const Index vertex = index < 0 && first == 1 ? size + index : index - first;
      if (vertex < 0 || vertex >= size) {
        file_.refuse_at(place,
                        formatted("the corner {} is not a vertex: those above count from {} to {}",
                                  excerpt(word), first, size + first - 1));
      }
      return vertex;
    };
    for (std::size_t k = 2; k < words.size(); ++k) {
      mesh_.corners.insert(mesh_.corners.end(),
                           {corner(words[0]), corner(words[k - 1]), corner(words[k])});
      mesh_.triangle_places.push_back(place);
    }
  }

  void drop_unused_vertices() {
    std::vector<Index> numbers(mesh_.vertices.size(), -1);
    for (const Index vertex : mesh_.corners) numbers[vertex] = 0;
    Index kept = 0;
    for (std::size_t vertex = 0; vertex < numbers.size(); ++vertex) {
      if (numbers[vertex] < 0) continue;
      mesh_.vertices[kept] = mesh_.vertices[vertex];
      mesh_.vertex_places[kept] = mesh_.vertex_places[vertex];
      numbers[vertex] = kept++;
    }
    mesh_.vertices.resize(kept);
    mesh_.vertex_places.resize(kept);
    for (Index& vertex : mesh_.corners) vertex = numbers[vertex];
  }

  /// Exporters that repeat a vertex for each face leave the triangles unconnected.
  void refuse_coincident_vertices() const {
    std::vector<Index> order(mesh_.vertices.size());
    std::ranges::iota(order, 0);
    const auto position = [&](Index vertex) { return mesh_.vertices[vertex]; };
    std::ranges::stable_sort(order, {}, position);
    const auto twins = std::ranges::adjacent_find(order, {}, position);
    if (twins == order.end()) return;
    file_.refuse_at(mesh_.vertex_places[twins[1]],
                    formatted("this vertex is at the same place as that on line {}, which would "
                              "tear the field; merge repeated vertices",
                              file_.line_of(mesh_.vertex_places[twins[0]])));
  }

  const TextFile& file_;
  std::optional<WordLines> lines_;
  DecimalMarks marks_;
  MeshFile mesh_;
};

}  // namespace

MeshFile read_mesh(const TextFile& file) { return MeshReader(file).read(); }

}  // namespace gmrf::io
