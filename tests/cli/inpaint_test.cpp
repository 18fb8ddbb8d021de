#include <algorithm>

#include "cli/program.hpp"
#include "io/png.hpp"

using namespace gmrf;
using namespace gmrf::testing;

namespace {

using Samples = std::vector<std::uint16_t>;

struct Images : Program {
  /// An image of one grey row.
  void write_row(const std::string& name, const Samples& samples, int depth = 8,
                 bool has_alpha = false) const {
    io::Outputs outputs;
    io::write_png(outputs.add(path(name)), {std::ssize(samples) / (has_alpha ? 2 : 1),
                                            1,
                                            1,
                                            has_alpha,
                                            depth,
                                            {samples.begin(), samples.end()},
                                            {}});
    outputs.commit();
  }

  [[nodiscard]] Samples read_row(const std::string& name = "out.png") const {
    const io::Picture picture = io::read_png(io::InputFile(path(name)), {});
    return {picture.samples.begin(), picture.samples.end()};
  }

  Images() { write_row("mask.png", {0, 0, 1, 1, 1, 0, 0}, 1); }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(inpaint_command, Images)

BOOST_AUTO_TEST_CASE(fills_are_rounded_and_clipped_to_the_depth) {
  write_row("in.png", {0, 150, 1, 2, 3, 150, 0});
  run("inpaint in.png mask.png -o out.png");
  BOOST_TEST(read_row() == (Samples{0, 150, 240, 255, 240, 150, 0}));
  write_row("in.png", {7, 1000, 1, 2, 3, 1003, 65535}, 16);
  write_row("inverse.png", {9, 255, 0, 0, 0, 255, 255});
  run("inpaint in.png inverse.png --invert-mask --prior membrane -o - >out.png");
  const Samples row = read_row();
  BOOST_TEST((Samples{row[0], row[1], row[2], row[4], row[5], row[6]}) ==
             (Samples{7, 1000, 1001, 1002, 1003, 65535}));
}

BOOST_AUTO_TEST_CASE(transparent_pixels_are_missing_without_a_mask) {
  write_row("in.png", {10, 128, 99, 0, 30, 255}, 8, true);
  run("inpaint in.png -o out.png");
  BOOST_TEST(read_row() == (Samples{10, 128, 20, 255, 30, 255}));
  write_row("middle.png", {0, 255, 0});
  run("inpaint in.png middle.png -o out.png");
  BOOST_TEST(read_row() == (Samples{10, 128, 20, 0, 30, 255}));
}

BOOST_AUTO_TEST_CASE(samples_and_sds_get_their_own_files) {
  write_row("in.png", {9000, 10000, 1, 2, 3, 10000, 9000}, 16);
  run("inpaint in.png mask.png -o out.png --sd sd.tif --samples 2");
  run("inpaint in.png mask.png -o out.png --sd sd.png");
  BOOST_TEST(listing() ==
             "in.png mask.png out.png out_sample_1.png out_sample_2.png sd.png sd.tif");
  BOOST_TEST(read("sd.tif").starts_with("II*"));
  BOOST_TEST(read_row("out_sample_1.png") != read_row("out_sample_2.png"));
  BOOST_TEST(read_row("out_sample_1.png")[1] == 10000);
}

BOOST_AUTO_TEST_CASE(an_empty_mask_returns_the_image) {
  write_row("in.png", {3, 1, 2}, 2);
  write_row("none.png", {0, 0, 0});
  run("inpaint in.png none.png -o out.png --sd sd.png --samples 1");
  BOOST_TEST(read("out.png") == read("in.png"));
}

BOOST_AUTO_TEST_CASE(bad_input_is_refused) {
  write_row("in.png", {1, 2, 3});
  write("text.png", "this is no picture");
  check_refused("inpaint in.png mask.png -o out.png",
                "mask.png: the mask is 7 by 1, but the image is 3 by 1");
  check_refused("inpaint in.png in.png -o out.png",
                "every pixel is missing; if zero marks the holes, use --invert-mask");
  check_refused("inpaint in.png -o out.png", "in.png: the image has no transparency");
  check_refused("inpaint text.png mask.png -o out.png", "text.png: this is not a valid PNG");
  check_refused("inpaint in.png mask.png -o out.jpg", "must end in .png");
  check_refused("inpaint in.png mask.png -o - --samples 1", "-o must name a file");
}

BOOST_AUTO_TEST_SUITE_END()
