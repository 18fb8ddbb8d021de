#include <boost/test/unit_test.hpp>
#include <cmath>
#include <random>

#include "common/files.hpp"
#include "gmrf/imaging/inpaint.hpp"

using namespace gmrf;
using namespace gmrf::testing;

namespace {

/// An image of one row, whose last channel is alpha unless `opaque` is 0.
template <class Value>
ImageView one_row(const std::vector<Value>& values, Index channels = 1, double opaque = 0) {
  const Index alpha = opaque != 0 ? 1 : 0;
  return {std::span(values), 1, std::ssize(values) / (channels + alpha), channels, alpha, opaque};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(mask_rules)

BOOST_AUTO_TEST_CASE(each_kind_of_mask_has_its_background) {
  const std::vector<std::uint8_t> grey{0, 3, 190, 200};
  const auto marks = [&](const MaskSettings& settings) {
    return marked_pixels(one_row(grey), settings);
  };
  BOOST_TEST(marks({}) == (Mask{0, 1, 1, 1}));
  BOOST_TEST(marks({.invert = true}) == (Mask{1, 1, 1, 0}));
  BOOST_TEST(marks({MaskKind::lossy_drawing}) == (Mask{0, 0, 1, 1}));
  BOOST_TEST(marks({MaskKind::lossy_drawing, true}) == (Mask{1, 1, 0, 0}));
  BOOST_TEST(marks({MaskKind::numbers, true}) == (Mask{1, 0, 0, 0}));
  BOOST_TEST(marks({.colour_table = {{0, 0, 9}, {}, {}, {}}}) == (Mask{1, 0, 1, 1}));
  const std::vector<double> bands{0, NAN, 0, -2, 0, 0};
  BOOST_TEST(marked_pixels(one_row(bands, 2), {MaskKind::numbers}) == (Mask{0, 1, 0}));
}

BOOST_AUTO_TEST_CASE(only_alpha_counts_in_a_mask_that_has_a_transparent_pixel) {
  std::vector<std::uint8_t> layer{9, 0, 0, 40, 0, 255};
  BOOST_TEST(marked_pixels(one_row(layer, 1, 255)) == (Mask{0, 1, 1}));
  BOOST_TEST(marked_pixels(one_row(layer, 1, 255), {.invert = true}) == (Mask{1, 1, 0}));
  layer[1] = 1;
  BOOST_TEST(marked_pixels(one_row(layer, 1, 255)) == (Mask{1, 0, 0}));
}

BOOST_AUTO_TEST_CASE(transparent_pixels_were_erased_only_if_all_are_missing) {
  const std::vector<std::uint8_t> values{5, 0, 6, 255, 7, 0, 8, 1};
  const ImageView image = one_row(values, 1, 255);
  BOOST_TEST(find_missing(image).mask == (Mask{1, 0, 1, 0}));
  BOOST_TEST(find_missing(image).erased == (std::vector<Index>{0, 2}));
  BOOST_TEST(find_missing(image, Mask{0, 255, 0, 0}).mask == (Mask{0, 1, 0, 0}));
  BOOST_TEST(find_missing(image, Mask{1, 0, 0, 0}).erased.empty());
  BOOST_TEST(find_missing(image, Mask{0, 1, 0, 0}, {.grow = 1}).erased.size() == 2);
}

BOOST_AUTO_TEST_CASE(holes_grow_by_a_disc) {
  constexpr Index height = 23;
  constexpr Index width = 31;
  const std::vector<double> values(height * width);
  std::minstd_rand random(1);
  Mask seeds(height * width);
  for (std::uint8_t& seed : seeds) seed = random() % 50 == 0 ? 1 : 0;
  for (const Index radius : {1, 2, 5}) {
    Mask expected(seeds.size());
    for (Index p = 0; p < height * width; ++p) {
      for (Index q = 0; q < height * width; ++q) {
        const Index dx = p % width - q % width;
        const Index dy = p / width - q / width;
        if (seeds[q] != 0 && dx * dx + dy * dy <= radius * radius) expected[p] = 1;
      }
    }
    const MissingPixels missing = find_missing({std::span(values), height, width}, seeds, {radius});
    BOOST_TEST(missing.mask == expected);
    BOOST_TEST(missing.count_before_growing == std::ranges::count(seeds, 1));
  }
}

BOOST_AUTO_TEST_CASE(only_the_absent_channels_of_a_pixel_are_filled) {
  const std::vector<float> values{0, 1, -3.4e38F, 50, 4, 3, 77, INFINITY, 8, 9};
  const ImageView image = one_row(values, 2);
  const MissingPixels missing = find_missing(image, {}, {.no_data = -3.4e38});
  const Inpainting fill = inpaint(image, missing, {InpaintPrior::membrane, true, 1});
  BOOST_TEST(fill.mean == (std::vector<double>{2, 50, 77, 6}),
             boost::test_tools::tolerance(1e-12) << boost::test_tools::per_element());
  BOOST_TEST((fill.sd[0] > 0 && fill.sd[1] == 0 && fill.samples[0][2] == 77));
  BOOST_TEST(find_missing(image, Mask{0, 0, 0, 1, 0}).kept.empty());
}

BOOST_AUTO_TEST_CASE(sizes_that_disagree_are_refused) {
  const std::vector<double> values{1, 2, 3};
  const ImageView image = one_row(values);
  BOOST_TEST(mentions(refusal([&] { (void)find_missing(image, Mask{0, 1}); }), "the mask has 2"));
  BOOST_TEST(mentions(refusal([&] { (void)find_missing(image, {}, {-1}); }), "negative"));
  BOOST_TEST(
      mentions(refusal([&] { (void)marked_pixels({std::span(values), 2, 2}); }), "has 3 values"));
  BOOST_TEST(mentions(refusal([&] { (void)marked_pixels({std::span(values), 1, 3, 1, 0, 255}); }),
                      "alpha"));
  BOOST_TEST(
      mentions(refusal([&] { (void)inpaint(image, MissingPixels{{0, 1, 0}, 1, {2}}); }), "kept"));
}

BOOST_AUTO_TEST_SUITE_END()
