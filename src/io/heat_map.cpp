#include "io/heat_map.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "support/messages.hpp"

namespace gmrf::io {
namespace {

using Colour = std::array<double, 3>;

/// Evenly spaced colours of rising lightness, so that the order survives grey printing.
constexpr std::array<Colour, 6> ramp{
    {{0, 0, 0}, {60, 20, 120}, {150, 40, 120}, {225, 85, 60}, {250, 170, 30}, {255, 250, 190}}};
constexpr Colour ink{0, 0, 0};
constexpr std::uint16_t paper = 255;

/// Glyphs of 5 × 7 dots, a row to each number, with the leftmost dot in bit 4.
constexpr std::string_view alphabet = "0123456789.e+-";
constexpr Index glyph_width = 5;
constexpr Index glyph_height = 7;
constexpr std::array<std::array<std::uint8_t, glyph_height>, alphabet.size()> glyphs{{
    {14, 17, 17, 17, 17, 17, 14},
    {4, 12, 4, 4, 4, 4, 14},
    {14, 17, 1, 2, 4, 8, 31},
    {30, 1, 1, 14, 1, 1, 30},
    {2, 6, 10, 18, 31, 2, 2},
    {31, 16, 30, 1, 1, 17, 14},
    {14, 16, 16, 30, 17, 17, 14},
    {31, 1, 2, 4, 4, 4, 4},
    {14, 17, 17, 14, 17, 17, 14},
    {14, 17, 17, 15, 1, 1, 14},
    {0, 0, 0, 0, 0, 12, 12},
    {0, 0, 14, 17, 31, 16, 14},
    {0, 4, 4, 31, 4, 4, 0},
    {0, 0, 0, 31, 0, 0, 0},
}};

// The scale is laid out in dots, which grow with the picture so that it stays legible when shrunk.
constexpr Index least_dot_pixels = 2;
constexpr Index least_width_dots = 200;
constexpr Index margin_dots = 20;
constexpr Index gap_dots = 3;
constexpr Index bar_dots = 7;
constexpr Index tick_dots = 2;
constexpr Index scale_dots = gap_dots + bar_dots + tick_dots + 1 + glyph_height + gap_dots;

/// Labels of five characters fit side by side if there are at most this many intervals.
constexpr double most_intervals = 5;

Colour colour_at(double fraction) {
  const double place = std::clamp(fraction, 0.0, 1.0) * (ramp.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(place), ramp.size() - 2);
  Colour colour{};
  for (std::size_t c = 0; c < colour.size(); ++c) {
    colour[c] = std::lerp(ramp[below][c], ramp[below + 1][c], place - below);
  }
  return colour;
}

/// The least of 1, 2 or 5 times a power of ten that reaches `largest` within most_intervals steps.
double tick_step(double largest) {
  const double power = std::pow(10.0, std::floor(std::log10(largest / most_intervals)));
  for (const double multiple : {1, 2, 5}) {
    if (multiple * power * most_intervals >= largest) return multiple * power;
  }
  return 10 * power;
}

void paint(Picture& picture, Index left, Index top, Index width, Index height,
           const Colour& colour) {
  for (Index y = top; y < top + height; ++y) {
    for (Index x = std::max<Index>(left, 0); x < std::min(left + width, picture.width); ++x) {
      std::ranges::copy(colour, picture.pixel(y * picture.width + x));
    }
  }
}

void draw_label(Picture& picture, const std::string& text, Index centre, Index top, Index dot) {
  Index left = centre - (std::ssize(text) * (glyph_width + 1) - 1) * dot / 2;
  for (const char character : text) {
    const auto& glyph = glyphs.at(alphabet.find(character));
    for (Index y = 0; y < glyph_height; ++y) {
      for (Index x = 0; x < glyph_width; ++x) {
        const bool is_set = ((glyph[y] >> (glyph_width - 1 - x)) & 1) != 0;
        if (is_set) paint(picture, left + x * dot, top + y * dot, dot, dot, ink);
      }
    }
    left += (glyph_width + 1) * dot;
  }
}

void draw_scale(Picture& picture, Index dot, double step, Index intervals) {
  const Index left = margin_dots * dot;
  const Index length = picture.width - 2 * left;
  const Index top = picture.height - (scale_dots - gap_dots) * dot;
  for (Index x = 0; x < length; ++x) {
    paint(picture, left + x, top, 1, bar_dots * dot, colour_at((x + 0.5) / length));
  }
  for (Index tick = 0; tick <= intervals; ++tick) {
    const Index x = left + tick * (length - dot) / intervals;
    paint(picture, x, top + bar_dots * dot, dot, tick_dots * dot, ink);
    draw_label(picture, number_text(tick * step), x + dot / 2,
               top + (bar_dots + tick_dots + 1) * dot, dot);
  }
}

std::vector<double> magnitudes(const Raster& raster) {
  std::vector<double> result(raster.width * raster.height);
  for (Index p = 0; p < std::ssize(result); ++p) {
    double sum = 0;
    for (int c = 0; c < raster.channels; ++c)
      sum += std::pow(raster.values[p * raster.channels + c], 2);
    result[p] = std::sqrt(sum / raster.channels);
  }
  return result;
}

}  // namespace

Picture heat_map(const Raster& raster) {
  const std::vector<double> values = magnitudes(raster);
  double largest = std::ranges::max(values);
  if (largest == 0) largest = 1;
  const double step = tick_step(largest);
  const auto intervals = static_cast<Index>(std::ceil(largest / step));

  const Index dot = std::max(least_dot_pixels, raster.width / least_width_dots);
  Picture picture;
  picture.width = std::max(raster.width, least_width_dots * dot);
  picture.height = raster.height + scale_dots * dot;
  picture.colours = 3;
  picture.samples.assign(picture.pixels() * picture.channels(), paper);
  for (Index y = 0; y < raster.height; ++y) {
    for (Index x = 0; x < raster.width; ++x) {
      paint(picture, x, y, 1, 1, colour_at(values[y * raster.width + x] / (intervals * step)));
    }
  }
  draw_scale(picture, dot, step, intervals);
  return picture;
}

}  // namespace gmrf::io
