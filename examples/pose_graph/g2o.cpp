#include <algorithm>
#include <fstream>
#include <map>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "graph.hpp"

namespace pose_graph {
namespace {

/// One line, read a field at a time.
class Record {
 public:
  Record(const std::string& text, std::string place) : fields_(text), place_(std::move(place)) {
    fields_ >> tag_;
  }

  [[nodiscard]] const std::string& tag() const { return tag_; }
  [[noreturn]] void fail(const std::string& cause) const {
    throw std::runtime_error(place_ + ": " + cause);
  }

  template <class Number>
  Number next() {
    Number value{};
    if (!(fields_ >> value)) fail("a number of this " + tag_ + " is missing or cannot be read");
    return value;
  }

  template <class Pose>
  Pose next_pose() {
    typename Pose::Coordinates coordinates{};
    for (double& coordinate : coordinates) coordinate = next<double>();
    return Pose::from(coordinates);
  }

  void finish() {
    if (std::string rest; fields_ >> rest && rest.front() != '#')
      fail("unexpected \"" + rest + '"');
  }

 private:
  std::istringstream fields_;
  std::string place_;
  std::string tag_;
};

template <class Pose>
Edge<Pose> read_edge(Record& record) {
  Edge<Pose> edge{record.next<long>(), record.next<long>(), record.next_pose<Pose>(), {}};
  for (int i = 0; i < Pose::dimension; ++i) {
    for (int j = i; j < Pose::dimension; ++j)
      edge.information(i, j) = edge.information(j, i) = record.next<double>();
  }
  return edge;
}

/// Places the poses that have no start by following edges from those that have, odometry first.
template <class Pose>
void follow_edges(std::vector<Edge<Pose>> edges, std::map<long, std::optional<Pose>>& starts) {
  std::ranges::stable_sort(edges, {}, [](const Edge<Pose>& edge) {
    return std::pair(std::abs(edge.to - edge.from), edge.from);
  });
  if (!starts.begin()->second) starts.begin()->second = Pose();
  for (bool has_placed = true; std::exchange(has_placed, false);) {
    for (const Edge<Pose>& edge : edges) {
      std::optional<Pose>& from = starts[edge.from];
      std::optional<Pose>& to = starts[edge.to];
      has_placed |= from.has_value() != to.has_value();
      if (from && !to) to = from->then(edge.measured);
      if (to && !from) from = to->then(edge.measured.inverse());
    }
  }
}

template <class Pose>
Graph<Pose> assemble(std::vector<Record>& records, const std::string& path) {
  Graph<Pose> graph;
  std::map<long, std::optional<Pose>> starts;
  for (Record& record : records) {
    if (record.tag() == Pose::vertex_tag) {
      std::optional<Pose>& start = starts[record.next<long>()];
      if (start) record.fail("this vertex was given before");
      start = record.next_pose<Pose>();
    } else if (record.tag() == Pose::edge_tag) {
      graph.edges.push_back(read_edge<Pose>(record));
      starts.try_emplace(graph.edges.back().from);
      starts.try_emplace(graph.edges.back().to);
    } else if (record.tag() == "FIX") {
      if (starts.empty() || record.next<long>() != starts.begin()->first)
        record.fail("only the first pose can be fixed");
    } else {
      record.fail("expected " + std::string(Pose::vertex_tag) + " or " +
                  std::string(Pose::edge_tag) + ", not \"" + record.tag() + '"');
    }
    record.finish();
  }
  if (graph.edges.empty()) throw std::runtime_error(path + " has no edges");
  follow_edges(graph.edges, starts);
  for (const auto& [id, start] : starts) {
    if (!start) throw std::runtime_error(path + ": no edges lead to pose " + std::to_string(id));
    graph.ids.push_back(id);
    graph.poses.push_back(*start);
  }
  for (Edge<Pose>& edge : graph.edges) {
    for (Eigen::Index* end : {&edge.from, &edge.to})
      *end = std::ranges::lower_bound(graph.ids, *end) - graph.ids.begin();
  }
  return graph;
}

}  // namespace

AnyGraph read_g2o(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot open " + path);
  return read_g2o(file, path);
}

AnyGraph read_g2o(std::istream& file, const std::string& path) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::stringstream text;
  text << file.rdbuf();
  const char newline = text.str().find('\n') == std::string::npos ? '\r' : '\n';
  std::vector<Record> records;
  int number = 0;
  for (std::string line; std::getline(text, line, newline);) {
    if (line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
    Record record(line, path + ", line " + std::to_string(++number));
    if (!record.tag().empty() && record.tag().front() != '#') records.push_back(std::move(record));
  }
  if (!records.empty() && records.front().tag().ends_with("QUAT"))
    return assemble<SpatialPose>(records, path);
  return assemble<PlanarPose>(records, path);
}

}  // namespace pose_graph
