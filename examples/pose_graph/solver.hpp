// gmrf inside a nonlinear solver: Levenberg–Marquardt, covariances, and a sliding window.
#pragma once

#include <algorithm>
#include <gmrf/gmrf.hpp>
#include <numeric>
#include <stdexcept>

#include "graph.hpp"

namespace pose_graph {

using gmrf::Index;

/// The pattern of JᵀWJ, with the first pose fixed.
template <class Pose>
gmrf::NormalEquations equations_for(const Graph<Pose>& graph) {
  std::vector<std::vector<Index>> terms;
  terms.reserve(graph.edges.size());
  for (const Edge<Pose>& edge : graph.edges) terms.push_back({edge.from, edge.to});
  return {std::vector<int>(graph.poses.size(), Pose::dimension), terms, {0}};
}

/// Fills `equations` at `poses`, and returns χ² there.
template <class Pose>
double linearise(const Graph<Pose>& graph, const std::vector<Pose>& poses,
                 gmrf::NormalEquations& equations) {
  equations.clear();
  for (Index e = 0; e < std::ssize(graph.edges); ++e) {
    const Edge<Pose>& edge = graph.edges[e];
    const auto [error, jacobian] = Pose::linearise(poses[edge.from], poses[edge.to], edge.measured);
    equations.add(e, jacobian, edge.information, error);
  }
  return equations.chi_squared();
}

/// Moves the poses to a minimum of χ², and returns it. One analysis serves every step.
template <class Pose>
double optimise(Graph<Pose>& graph) {
  constexpr int most_steps = 500;
  constexpr double least_damping = 1e-6;
  /// In standard deviations, squared.
  constexpr double negligible_step = 1e-16;
  /// A change of χ² by this fraction may be rounding.
  constexpr double rounding = 1e-12;

  gmrf::NormalEquations equations = equations_for(graph);
  gmrf::Cholesky factor(gmrf::Analysis(equations.hessian(), {.expected_factorisations = 10}));
  std::vector<Pose> trial = graph.poses;
  Eigen::VectorXd step(equations.size());
  double chi_squared = linearise(graph, graph.poses, equations);
  double damping = 0;
  for (int count = 0; count < most_steps; ++count) {
    if (factor.try_refactor(equations.hessian(), gmrf::Shift(damping)) ==
        gmrf::FactorStatus::success) {
      step = -equations.gradient();
      factor.solve_in_place(step);
      if (-step.dot(equations.gradient()) < negligible_step * (1 + chi_squared)) return chi_squared;
      for (Index p = 1; p < std::ssize(trial); ++p) {
        trial[p] = graph.poses[p].moved(step.segment<Pose::dimension>(equations.offset(p)));
      }
      if (linearise(graph, trial, equations) <= chi_squared * (1 + rounding)) {
        chi_squared = equations.chi_squared();
        graph.poses = trial;
        damping /= 10;
        continue;
      }
      linearise(graph, graph.poses, equations);
    }
    damping = std::max(10 * damping, least_damping);
  }
  throw std::runtime_error("the poses did not converge");
}

/// Every pose's covariance, side by side. The first pose's is zero.
template <class Pose>
Eigen::MatrixXd covariances(const Graph<Pose>& graph) {
  gmrf::NormalEquations equations = equations_for(graph);
  linearise(graph, graph.poses, equations);
  Eigen::MatrixXd blocks =
      Eigen::MatrixXd::Zero(Pose::dimension, Pose::dimension + equations.size());
  gmrf::Field(equations.hessian()).covariance_blocks_into(blocks.rightCols(equations.size()));
  return blocks;
}

/// An online estimate from the latest poses alone. Older ones are marginalised, which keeps what
/// their edges said as a prior on the rest; a later edge that reaches back to one is lost.
template <class Pose>
class SlidingWindow {
 public:
  static constexpr Index dimension = Pose::dimension;

  SlidingWindow(const Pose& first, Index length)
      : length_(length),
        anchors_{first},
        steps_(flat().condition(nodes(0, 1), Eigen::VectorXd::Zero(dimension))) {}

  /// Adds the next pose, with the edges that join it to earlier ones.
  void advance(std::vector<Edge<Pose>> edges) {
    std::erase_if(edges,
                  [&](const Edge<Pose>& edge) { return std::min(edge.from, edge.to) < oldest_; });
    const Index newest = std::ssize(anchors_);
    if (edges.empty())
      throw std::runtime_error("no edge joins pose number " + std::to_string(newest) +
                               " to the window");
    const Edge<Pose>& latest =
        std::ranges::max(edges, {}, [](const Edge<Pose>& edge) { return edge.from + edge.to; });
    anchors_.push_back(latest.to == newest ? estimate(latest.from).then(latest.measured)
                                           : estimate(latest.to).then(latest.measured.inverse()));
    steps_ = steps_.product(flat(), nodes(newest, newest + 1));
    for (const Edge<Pose>& edge : edges) observe(edge);
    if (newest - oldest_ < length_) return;
    steps_ = steps_.marginal(nodes(oldest_ + 1, newest + 1));
    ++oldest_;
  }

  [[nodiscard]] Pose estimate(Index pose) const {
    return anchors_[pose].moved(steps_.mean().segment<dimension>(first_node(pose)));
  }
  [[nodiscard]] Eigen::MatrixXd covariance(Index pose) const {
    return steps_.joint(nodes(pose, pose + 1)).covariance();
  }

 private:
  /// A pose about which nothing is known.
  static gmrf::Field flat() {
    return gmrf::Field(Eigen::SparseMatrix<double>(dimension, dimension));
  }

  [[nodiscard]] Index first_node(Index pose) const { return dimension * (pose - oldest_); }
  [[nodiscard]] std::vector<Index> nodes(Index begin, Index end) const {
    std::vector<Index> result(dimension * (end - begin));
    std::iota(result.begin(), result.end(), first_node(begin));
    return result;
  }

  /// error + J·steps is noise.
  void observe(const Edge<Pose>& edge) {
    const auto [error, jacobian] =
        Pose::linearise(anchors_[edge.from], anchors_[edge.to], edge.measured);
    Eigen::MatrixXd design = Eigen::MatrixXd::Zero(dimension, steps_.size());
    design.middleCols<dimension>(first_node(edge.from)) += jacobian.template leftCols<dimension>();
    design.middleCols<dimension>(first_node(edge.to)) += jacobian.template rightCols<dimension>();
    steps_ = steps_.observe(design.sparseView(), -error,
                            gmrf::Noise::precision(edge.information.sparseView()));
  }

  Index length_;
  Index oldest_ = 0;
  std::vector<Pose> anchors_;  ///< Where each pose is linearised: its first estimate.
  gmrf::Field steps_;          ///< From their anchors, for the poses in the window.
};

/// Sets each pose to its estimate at the time that it was the newest, and returns the covariances
/// at those times, side by side.
template <class Pose>
Eigen::MatrixXd slide(Graph<Pose>& graph, Index length) {
  constexpr Index dimension = Pose::dimension;
  std::vector<std::vector<Edge<Pose>>> arrivals(graph.poses.size());
  for (const Edge<Pose>& edge : graph.edges) {
    if (edge.from != edge.to) arrivals[std::max(edge.from, edge.to)].push_back(edge);
  }
  Eigen::MatrixXd blocks = Eigen::MatrixXd::Zero(dimension, dimension * std::ssize(graph.poses));
  SlidingWindow<Pose> window(graph.poses.front(), length);
  for (Index p = 1; p < std::ssize(graph.poses); ++p) {
    window.advance(arrivals[p]);
    graph.poses[p] = window.estimate(p);
    blocks.middleCols<dimension>(dimension * p) = window.covariance(p);
  }
  return blocks;
}

}  // namespace pose_graph
