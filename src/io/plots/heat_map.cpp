#include "io/plots/heat_map.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>
#include "support/format.hpp"

namespace gmrf::io {
namespace {

using Colour = std::array<double, 3>;

/// Evenly spaced colours of rising lightness, so that the order survives grey printing.
constexpr std::array<Colour, 6> ramp{
    {{0, 0, 0}, {60, 20, 120}, {150, 40, 120}, {225, 85, 60}, {250, 170, 30}, {255, 250, 190}}};
constexpr Colour ink{0, 0, 0};
constexpr std::uint8_t paper = 255;

/// Glyphs of 5 × 7 dots, a row to each number, with the leftmost dot in bit 4.
constexpr std::string_view alphabet = "0123456789.e+- adimnst";
constexpr Index glyph_width = 5;
constexpr Index glyph_height = 7;
constexpr std::array<std::array<std::uint8_t, glyph_height>, alphabet.size()> glyphs{{
    {14, 17, 17, 17, 17, 17, 14}, {4, 12, 4, 4, 4, 4, 14},    {14, 17, 1, 2, 4, 8, 31},
    {30, 1, 1, 14, 1, 1, 30},     {2, 6, 10, 18, 31, 2, 2},   {31, 16, 30, 1, 1, 17, 14},
    {14, 16, 16, 30, 17, 17, 14}, {31, 1, 2, 4, 4, 4, 4},     {14, 17, 17, 14, 17, 17, 14},
    {14, 17, 17, 15, 1, 1, 14},   {0, 0, 0, 0, 0, 12, 12},    {0, 0, 14, 17, 31, 16, 14},
    {0, 4, 4, 31, 4, 4, 0},       {0, 0, 0, 31, 0, 0, 0},     {0, 0, 0, 0, 0, 0, 0},
    {0, 0, 14, 1, 15, 17, 15},    {1, 1, 15, 17, 17, 17, 15}, {4, 0, 12, 4, 4, 4, 14},
    {0, 0, 26, 21, 21, 21, 21},   {0, 0, 30, 17, 17, 17, 17}, {0, 0, 15, 16, 14, 1, 30},
    {8, 8, 30, 8, 8, 9, 6},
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

/// Enough for a label, and too few for rounding to show.
constexpr int label_digits = 12;

/// The pixels around each of several panels.
constexpr Index panel_border = 8;

/// The multiples of `step` from `first` steps on.
struct Ticks {
  double step;
  double first;
  Index intervals;

  [[nodiscard]] double fraction(double value) const { return (value / step - first) / intervals; }
  [[nodiscard]] std::string label(Index tick) const {
    return formatted("{:.{}g}", (first + tick) * step + 0.0, label_digits);
  }
};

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
      std::ranges::copy(colour, picture.row(y) + x * colour.size());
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

void draw_scale(Picture& picture, Index top, Index dot, const Ticks& ticks) {
  const Index left = margin_dots * dot;
  const Index length = picture.width - 2 * left;
  for (Index x = 0; x < length; ++x) {
    paint(picture, left + x, top, 1, bar_dots * dot, colour_at((x + 0.5) / length));
  }
  Index free_from = 0;  // Long labels leave no room for their neighbours.
  for (Index tick = 0; tick <= ticks.intervals; ++tick) {
    const Index x = left + tick * (length - dot) / ticks.intervals;
    paint(picture, x, top + bar_dots * dot, dot, tick_dots * dot, ink);
    const Index half = std::ssize(ticks.label(tick)) * (glyph_width + 1) * dot / 2;
    if (x - half < free_from || x + half > picture.width) continue;
    draw_label(picture, ticks.label(tick), x + dot / 2, top + (bar_dots + tick_dots + 1) * dot,
               dot);
    free_from = x + half;
  }
}

Picture blank_picture(Index width, Index height) {
  return {width, height, 3, false, 8, Buffer<std::uint8_t>(3 * width * height, paper)};
}

}  // namespace

Picture heat_map(const Raster& raster) {
  Raster magnitudes{raster.width, raster.height, 1,
                    std::vector<float>(raster.width * raster.height)};
  for (Index p = 0; p < std::ssize(magnitudes.values); ++p) {
    double sum = 0;
    for (int c = 0; c < raster.channels; ++c)
      sum += std::pow(raster.values[p * raster.channels + c], 2);
    magnitudes.values[p] = static_cast<float>(std::sqrt(sum / raster.channels));
  }
  return heat_map(magnitudes, 0, std::ranges::max(magnitudes.values), "");
}

Picture heat_map(const Raster& raster, double low, double high, const std::string& caption) {
  if (high <= low) high = low + std::max(1.0, std::abs(low));
  const double step = tick_step(high - low);
  const double first = std::floor(low / step);
  const Ticks ticks{step, first, static_cast<Index>(std::ceil(high / step) - first)};

  const Index dot = std::max(least_dot_pixels, raster.width / least_width_dots);
  const Index caption_top = raster.height + scale_dots * dot;
  Picture picture =
      blank_picture(std::max(raster.width, least_width_dots * dot),
                    caption_top + (caption.empty() ? 0 : (glyph_height + gap_dots) * dot));
  for (Index y = 0; y < raster.height; ++y) {
    for (Index x = 0; x < raster.width; ++x) {
      const double value = raster.view()[y, x, 0];
      if (!std::isnan(value)) paint(picture, x, y, 1, 1, colour_at(ticks.fraction(value)));
    }
  }
  draw_scale(picture, raster.height + gap_dots * dot, dot, ticks);
  draw_label(picture, caption, picture.width / 2, caption_top, dot);
  return picture;
}

Picture tile(const std::vector<Picture>& panels, Index columns) {
  const Index width = panels[0].width + 2 * panel_border;
  const Index height = panels[0].height + 2 * panel_border;
  Picture picture =
      blank_picture(columns * width, (std::ssize(panels) + columns - 1) / columns * height);
  for (Index k = 0; k < std::ssize(panels); ++k) {
    const Picture& panel = panels[k];
    const Index left = k % columns * width + panel_border;
    const Index top = k / columns * height + panel_border;
    for (Index y = 0; y < panel.height; ++y) {
      std::copy_n(panel.row(y), panel.row_bytes(), picture.row(top + y) + left * panel.channels());
    }
  }
  return picture;
}

}  // namespace gmrf::io
