// Marsaglia and Tsang's ziggurat, fed by the SplitMix64 mixing function.
#include "support/random.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "support/scramble.hpp"

namespace gmrf {
namespace {

/// 2⁶⁴ over the golden ratio: the step between counters.
constexpr std::uint64_t counter_step = 0x9e3779b97f4a7c15;

constexpr int layers = 256;
/// Where the tail begins if 256 layers of equal area are to end at the peak.
constexpr double tail_start = 3.6541528853610088;

double density(double x) { return std::exp(-x * x / 2); }

/// Layer k is the rectangle |x| < edges[k] between heights[k] and heights[k + 1]. Layer 0 is
/// widened to have the area of the tails as well.
struct Ziggurat {
  std::array<double, layers + 1> edges{};
  std::array<double, layers + 1> heights{};

  Ziggurat() {
    const double tail = std::sqrt(std::numbers::pi / 2) * std::erfc(tail_start / std::sqrt(2.0));
    const double area = tail_start * density(tail_start) + tail;
    edges[0] = area / density(tail_start);
    edges[1] = tail_start;
    heights[1] = density(tail_start);
    for (int k = 1; k + 1 < layers; ++k) {
      heights[k + 1] = heights[k] + area / edges[k];
      edges[k + 1] = std::sqrt(-2 * std::log(heights[k + 1]));
    }
    heights[layers] = 1;
  }

  /// The low bits choose a layer, and the high ones a point across it.
  [[nodiscard]] double point(std::uint64_t bits) const {
    return static_cast<double>(static_cast<std::int64_t>(bits) >> 11) * 0x1p-52 *
           edges[bits % layers];
  }

  /// The normal for `bits` whose point is not under the next layer, as 1.5% are not.
  [[nodiscard, gnu::noinline]] double resolve(std::uint64_t bits) const {
    std::uint64_t counter = bits;
    const auto uniform = [&] {
      return static_cast<double>((scramble(counter += counter_step) >> 11) + 1) * 0x1p-53;
    };
    for (;; bits = scramble(counter += counter_step)) {
      const auto k = bits % layers;
      const double x = point(bits);
      if (std::abs(x) < edges[k + 1]) return x;
      while (k == 0) {
        const double excess = -std::log(uniform()) / tail_start;
        if (-2 * std::log(uniform()) > excess * excess)
          return std::copysign(tail_start + excess, x);
      }
      if (heights[k] + uniform() * (heights[k + 1] - heights[k]) < density(x)) return x;
    }
  }
};

const Ziggurat ziggurat;

}  // namespace

void fill_normals(std::uint64_t seed, Index stream, Index first, std::span<double> result) {
  std::uint64_t counter =
      scramble(scramble(seed + counter_step) + counter_step * static_cast<std::uint64_t>(stream)) +
      counter_step * static_cast<std::uint64_t>(first);
  for (double& normal : result) {
    const std::uint64_t bits = scramble(counter += counter_step);
    const double x = ziggurat.point(bits);
    normal = std::abs(x) < ziggurat.edges[bits % layers + 1] ? x : ziggurat.resolve(bits);
  }
}

}  // namespace gmrf
