#include "plot.hpp"

#include <Eigen/Geometry>
#include <cmath>
#include <numbers>

namespace pose_graph {
namespace {

constexpr double picture_size = 760;
constexpr double margin = 30;
constexpr std::size_t most_ellipses = 50;
/// The 95% quantile of χ² with two degrees of freedom: −2 log 0.05.
constexpr double quantile = 5.991464547;

}  // namespace

void plot(const std::vector<Spot>& spots,
          const std::vector<std::pair<Eigen::Index, Eigen::Index>>& links, std::ostream& out) {
  Eigen::AlignedBox2d box;
  for (const Spot& spot : spots) {
    const Eigen::Vector2d reach = (quantile * spot.covariance.diagonal()).cwiseSqrt();
    box.extend(spot.position - reach).extend(spot.position + reach);
  }
  const double scale = picture_size / box.sizes().maxCoeff();
  const double width = std::max(scale * box.sizes().x(), picture_size / 2) + 2 * margin;
  const double height = scale * box.sizes().y() + 2 * margin;
  const auto place = [&](const Spot& spot) {
    return std::to_string(margin + scale * (spot.position.x() - box.min().x())) + ' ' +
           std::to_string(margin + scale * (box.max().y() - spot.position.y()));
  };

  out << "<svg xmlns='http://www.w3.org/2000/svg' width='" << width << "' height='" << height
      << "' font-family='sans-serif' font-size='13'>\n<rect width='100%' height='100%' "
         "fill='white'/>\n"
      << "<g fill='#e60' fill-opacity='0.03' stroke='#e60' stroke-width='0.7'>\n";
  for (std::size_t s = 0; s < spots.size(); s += spots.size() / most_ellipses + 1) {
    const Eigen::Matrix2d& c = spots[s].covariance;
    const double half_gap = (c(0, 0) - c(1, 1)) / 2;
    const double spread = std::hypot(half_gap, c(0, 1));  // The eigenvalues are trace/2 ± this.
    out << "<ellipse transform='translate(" << place(spots[s]) << ") rotate("
        << -90 / std::numbers::pi * std::atan2(c(0, 1), half_gap) << ")' rx='"
        << scale * std::sqrt(quantile * (c.trace() / 2 + spread)) << "' ry='"
        << scale * std::sqrt(quantile * std::max(0.0, c.trace() / 2 - spread)) << "'/>\n";
  }
  out << "</g>\n<path fill='none' stroke='#224' stroke-width='0.8' d='";
  for (const auto& [from, to] : links) out << 'M' << place(spots[from]) << 'L' << place(spots[to]);
  const double bar = std::pow(10, std::floor(std::log10(box.sizes().maxCoeff() / 4)));
  out << "'/>\n<path stroke='black' stroke-width='2' d='M10 " << height - 12 << 'h' << scale * bar
      << "'/>\n<text x='" << 16 + scale * bar << "' y='" << height - 8 << "'>" << bar
      << " m; ellipses hold 95%</text>\n</svg>\n";
}

}  // namespace pose_graph
