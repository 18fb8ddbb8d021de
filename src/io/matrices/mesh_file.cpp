#include "io/matrices/mesh_file.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "io/numbers.hpp"
#include "io/tables/decimal_marks.hpp"
#include "io/words.hpp"

namespace gmrf::io {
namespace {

using WordSpan = std::span<const std::string_view>;

class MeshReader {
 public:
  explicit MeshReader(const TextFile& file) : file_(file), lines_(file, word_separators) {}

  /// The format shows in the first line that is not a title.
  MeshFile read() {
    for (int line = 0; line < longest_title; ++line) {
      const Words& words = lines_.next();
      if (words.empty()) break;
      const std::string keyword = lower_case(words[0]);
      const bool is_off = keyword == "off" || keyword == "coff" || keyword == "noff";
      if (!is_off && keyword != "v") continue;
      is_off ? read_off(words) : read_obj(words);
      if (mesh_.corners.empty()) file_.refuse("the mesh has no faces");
      marks_.require_thousands(file_, ' ');
      drop_unused_vertices();
      refuse_coincident_vertices();
      return std::move(mesh_);
    }
    file_.refuse("this is not a mesh in the OFF or the OBJ format");
  }

 private:
  /// "OFF", the numbers of vertices, faces and edges, and a line for each vertex and each face.
  void read_off(const Words& first) {
    const char* place = first[0].data();
    const WordSpan counts = first.size() > 1 ? WordSpan(first).subspan(1) : lines_.next();
    if (!counts.empty()) place = counts[0].data();
    const auto count = [&](std::size_t k) {
      const Index value = k < counts.size() ? parse_whole_number(counts[k]).value_or(-1) : -1;
      if (value < 0) file_.refuse_at(place, "expected the numbers of vertices and faces");
      return value;
    };
    const Index vertices = count(0);
    const Index faces = count(1);
    const std::string promise =
        std::to_string(vertices) + " vertices and " + std::to_string(faces) + " faces";
    for (Index item = 0; item < vertices + faces; ++item) {
      const Words& words = lines_.next();
      if (words.empty()) file_.refuse_at(place, "the file ends before these " + promise);
      if (item < vertices) {
        add_vertex(words, words[0].data());
        continue;
      }
      const Index size = parse_whole_number(words[0]).value_or(-1);
      if (size < 0 || size >= std::ssize(words)) {
        file_.refuse_at(words[0].data(), "a face is its number of corners and then each corner");
      }
      add_face(WordSpan(words).subspan(1, size), 0, words[0].data());  // A colour may follow.
    }
    if (const Words& more = lines_.next(); !more.empty()) {
      file_.refuse_at(more[0].data(), "there is more than the header's " + promise);
    }
  }

  /// Lines of "v x y z" and "f a b c". Other lines say how the mesh looks.
  void read_obj(const Words& first) {
    for (const Words* words = &first; !words->empty(); words = &lines_.next()) {
      const std::string keyword = lower_case(words->front());
      if (keyword == "v") add_vertex(WordSpan(*words).subspan(1), words->front().data());
      if (keyword == "f") add_face(WordSpan(*words).subspan(1), 1, words->front().data());
    }
  }

  void add_vertex(WordSpan words, const char* place) {
    if (words.size() < 2) file_.refuse_at(place, "a vertex needs its coordinates");
    std::array<double, 3>& vertex = mesh_.vertices.emplace_back();
    for (std::size_t d = 0; d < std::min(words.size(), vertex.size()); ++d) {
      vertex[d] = parse_number(words[d]).value_or(NAN);
      if (!std::isfinite(vertex[d])) {
        file_.refuse_at(place, "the coordinate " + excerpt(words[d]) + " is not a finite number");
      }
      marks_.note(words[d]);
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
        file_.refuse_at(
            place, "the corner " + excerpt(word) + " is not a vertex: those above count from " +
                       std::to_string(first) + " to " + std::to_string(size + first - 1));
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
    std::iota(order.begin(), order.end(), 0);
    const auto position = [&](Index vertex) { return mesh_.vertices[vertex]; };
    std::ranges::stable_sort(order, {}, position);
    const auto twins = std::ranges::adjacent_find(order, {}, position);
    if (twins == order.end()) return;
    file_.refuse_at(mesh_.vertex_places[twins[1]],
                    "this vertex is at the same place as that on line " +
                        std::to_string(file_.line_of(mesh_.vertex_places[twins[0]])) +
                        ", which would tear the field; merge repeated vertices");
  }

  const TextFile& file_;
  WordLines lines_;
  DecimalMarks marks_;
  MeshFile mesh_;
};

}  // namespace

MeshFile read_mesh(const TextFile& file) { return MeshReader(file).read(); }

}  // namespace gmrf::io
