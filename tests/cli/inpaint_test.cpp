#include <tiffio.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cli/program.hpp"
#include "common/pictures.hpp"
#include "io/gis/module.hpp"
#include "io/pictures/picture_file.hpp"

using namespace gmrf;
using namespace gmrf::testing;

namespace {

using Samples = std::vector<std::uint16_t>;

struct Images : Program {
  /// An image of one grey row.
  void write_row(const std::string& name, const Samples& samples, int depth = 8,
                 bool has_alpha = false) const {
    const int channels = has_alpha ? 2 : 1;
    io::Picture picture{std::ssize(samples) / channels, 1, 1, has_alpha, depth};
    picture.allocate();
    for (int k = 0; k < std::ssize(samples); ++k)
      picture.set(k / channels, k % channels, samples[k]);
    io::Outputs outputs;
    io::write_picture(outputs.add(path(name)), *io::format_named(name), picture);
    outputs.commit();
  }

  [[nodiscard]] Samples read_row(const std::string& name = "out.png") const {
    return samples_of<std::uint16_t>(io::read_picture(io::InputFile(path(name)), {}));
  }

  Images() { write_row("mask.png", {0, 0, 1, 1, 1, 0, 0}, 1); }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(inpaint_command, Images)

BOOST_AUTO_TEST_CASE(fills_are_rounded_and_clipped_to_the_depth) {
  write_row("in.png", {0, 150, 1, 2, 3, 150, 0});
  run("inpaint in.png mask.png --prior thin-plate -o out.png");
  BOOST_TEST(read_row() == (Samples{0, 150, 240, 255, 240, 150, 0}));
  write_row("in.png", {7, 1000, 1, 2, 3, 1003, 65535}, 16);
  write_row("inverse.png", {255, 255, 0, 0, 0, 255, 255});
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
  BOOST_TEST(read_row() == (Samples{10, 128, 20, 255, 30, 255}));
  // Here transparency goes on outside the mask, so it belongs to the picture.
  write_row("in.png", {10, 0, 99, 0, 30, 255}, 8, true);
  run("inpaint in.png middle.png -o out.png");
  BOOST_TEST(read_row() == (Samples{10, 0, 20, 0, 30, 255}));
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

BOOST_AUTO_TEST_CASE(masks_may_be_grown_lossy_or_a_layer_of_black_strokes) {
  write_row("in.png", {10, 20, 99, 99, 99, 60, 70});
  const Samples ramp{10, 20, 30, 40, 50, 60, 70};
  write_row("dot.png", {0, 0, 0, 1, 0, 0, 0});
  write_row("mask.jpg", {3, 0, 255, 255, 255, 0, 5});
  write_row("layer.png", {0, 0, 0, 0, 0, 9, 0, 255, 0, 80, 0, 0, 0, 0}, 8, true);
  for (const std::string mask : {"dot.png --grow 1", "mask.jpg", "layer.png"}) {
    run("inpaint in.png " + mask + " --prior membrane -o out.tif");
    BOOST_TEST(read_row("out.tif") == ramp, mask);
  }
}

BOOST_AUTO_TEST_CASE(soft_and_coloured_strokes_mark_holes_on_any_background) {
  write_row("in.png", {10, 20, 99, 99, 99, 60, 70});
  write_row("soft.png", {255, 255, 254, 0, 130, 255, 255});
  write_row("binary.png", {1, 1, 0, 0, 0, 1, 1});
  write_row("soft.jpg", {250, 255, 0, 0, 60, 255, 247});
  write_row("erased.png", {0, 255, 50, 255, 0, 200, 0, 0, 90, 1, 0, 255, 7, 255}, 8, true);
  write_row("two_inks.png", {0, 0, 9, 0, 0, 255, 255, 255, 0, 3, 0, 0, 0, 0}, 8, true);
  Buffer<std::uint8_t> red_on_white(21, 255);
  for (const int k : {7, 8, 10, 11, 13, 14}) red_on_white[k] = 0;
  io::Outputs outputs;
  io::write_picture(outputs.add(path("red.png")), io::PictureFormat::png,
                    {7, 1, 3, false, 8, red_on_white});
  outputs.commit();
  for (const std::string mask :
       {"soft.png --invert-mask", "binary.png --invert-mask", "soft.jpg --invert-mask",
        "erased.png --invert-mask", "red.png --invert-mask", "two_inks.png"}) {
    run("inpaint in.png " + mask + " --prior thin-plate -o out.png");
    BOOST_TEST(read_row() == (Samples{10, 20, 30, 40, 50, 60, 70}), mask);
  }
  write_row("black.png", Samples(7, 0));
  check_refused("inpaint in.png black.png --invert-mask -o out.png", "every pixel is missing");
}

BOOST_AUTO_TEST_CASE(a_mask_that_hides_nearly_everything_gets_a_hint) {
  write_row("in.png", {10, 20, 99, 99, 99, 60, 70});
  write_row("most.png", {1, 1, 1, 0, 1, 1, 1});
  const Outcome outcome = shell("gmrf inpaint in.png most.png -o out.png");
  BOOST_TEST(mentions(outcome.errors,
                      "hides 85% of the image; if zero marks the holes, use --invert-mask"));
  BOOST_TEST(read_row() == Samples(7, 99));
}

BOOST_AUTO_TEST_CASE(a_float_tiff_is_filled_where_it_is_not_a_number) {
  io::Outputs outputs;
  io::write_picture(outputs.add(path("in.tif")), io::PictureFormat::tiff,
                    {3, 1, 1, false, 32, Buffer<float>{-0.1F, NAN, 1e6F}});
  outputs.commit();
  run("inpaint in.tif --prior membrane -o - >out.tif");
  BOOST_TEST((samples_of<float>(io::read_picture(io::InputFile(path("out.tif")), {})) ==
              std::vector{-0.1F, 499999.95F, 1e6F}));
  check_refused("inpaint in.tif -o out.png", "only a .tif can hold");
}

// So small a mask is analysed before the image is known, and the image has a gap of its own.
BOOST_AUTO_TEST_CASE(a_mask_and_a_gap_in_one_channel_are_both_filled) {
  std::vector<float> ramp(150);
  std::iota(ramp.begin(), ramp.end(), 0.0F);
  Samples mask(50, 0);
  mask[7] = 1;
  write_row("dot.png", mask);
  Buffer<float> damaged(ramp.begin(), ramp.end());
  damaged[22] = -5;
  for (const bool has_gap : {false, true}) {
    damaged[90] = has_gap ? NAN : 90;
    damaged[91] = ramp[91] = 1000;
    io::Outputs outputs;
    io::write_picture(outputs.add(path("in.tif")), io::PictureFormat::tiff,
                      {50, 1, 3, false, 32, damaged});
    outputs.commit();
    run("inpaint in.tif dot.png --prior membrane -o out.tif --sd sd.tif");
    BOOST_TEST(samples_of<float>(io::read_picture(io::InputFile(path("out.tif")), {})) == ramp);
    const auto sds = samples_of<float>(io::read_picture(io::InputFile(path("sd.tif")), {}));
    BOOST_TEST(sds[91] == 0);
  }
}

BOOST_AUTO_TEST_CASE(denoising_keeps_transparency_outside_the_mask) {
  write_row("in.png", {100, 0, 7, 255, 100, 255, 100, 255}, 8, true);
  write_row("second.png", {0, 255, 0, 0});
  run("inpaint in.png second.png --denoise 5 -o out.png");
  BOOST_TEST(read_row() == (Samples{100, 0, 100, 255, 100, 255, 100, 255}));
}

BOOST_AUTO_TEST_CASE(denoising_changes_known_pixels) {
  write_row("in.png", {101, 99, 101, 99, 101, 99, 101, 99});
  run("inpaint in.png --denoise 5 -o out.png");
  BOOST_TEST(read_row() == Samples(8, 100));
}

BOOST_AUTO_TEST_CASE(the_side_by_side_picture_shows_the_holes_and_the_fill) {
  write_row("in.png", {10, 20, 99, 99, 99, 60, 70});
  run("inpaint in.png mask.png --prior membrane -o out.png --side-by-side panels.png");
  const Samples panels = read_row("panels.png");
  const auto find = [&](const Samples& part) {
    return std::search(panels.begin(), panels.end(), part.begin(), part.end());
  };
  const auto fill = find({30, 30, 30, 40, 40, 40});
  BOOST_TEST((find({20, 20, 20, 255, 0, 255}) < fill && fill != panels.end()));
}

BOOST_AUTO_TEST_CASE(a_raster_keeps_its_place_and_no_fill_stands_for_no_data) {
  write("in.asc",
        "ncols 5\nnrows 1\nxllcorner 500000.25\nyllcorner 0\ncellsize 30\n"
        "NODATA_value 0\n-70000 0 70000 0 70010\n");
  run("inpaint in.asc --prior membrane -o out.tif --sd sd.tif");
  const auto cells = [&](const std::string& name) {
    return io::gis_module().open_raster(path(name))->read({});
  };
  BOOST_TEST((cells("out.tif") == Buffer<double>{-70000, 1, 70000, 70005, 70010}));
  BOOST_TEST((cells("sd.tif")[0] == 0 && cells("sd.tif")[1] > 0));
  const double west = 500000.25;
  for (const char* name : {"out.tif", "sd.tif"}) {
    BOOST_TEST(mentions(read(name), {reinterpret_cast<const char*>(&west), sizeof west}));
    BOOST_TEST(io::is_raster(io::InputFile(path(name))));
  }
  check_refused("inpaint in.asc -o out.png", "must end in .tif");
}

BOOST_AUTO_TEST_CASE(further_pages_get_a_note_and_thumbnails_do_not) {
  write_row("in.tif", {10, 20, 99, 99, 99, 60, 70});
  const std::string note = "gmrf: note: in.tif has 2 pages, and the output only the first\n";
  for (const int kind : {FILETYPE_REDUCEDIMAGE, FILETYPE_PAGE}) {
    TIFF* tiff = TIFFOpen(path("in.tif").c_str(), "a");
    TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, kind);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, 1);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, 1);
    std::uint8_t pixel = 0;
    TIFFWriteScanline(tiff, &pixel, 0, 0);
    TIFFClose(tiff);
    const Outcome outcome = shell("gmrf inpaint in.tif mask.png --prior membrane -o out.png");
    BOOST_TEST(outcome.errors == (kind == FILETYPE_PAGE ? note : ""));
    BOOST_TEST(read_row() == (Samples{10, 20, 30, 40, 50, 60, 70}));
  }
}

BOOST_AUTO_TEST_CASE(signed_bytes_are_never_taken_for_unsigned) {
  write("in.bil", "\xFE\x63\x04");
  write("in.hdr", "NROWS 1\nNCOLS 3\nNBITS 8\nPIXELTYPE SIGNEDINT\nNODATA 99\n");
  const Outcome outcome = shell("gmrf inpaint in.bil --prior membrane -o out.tif");
  if (mentions(outcome.errors, "signed bytes need GDAL 3.7")) return;
  BOOST_TEST((io::gis_module().open_raster(path("out.tif"))->read({}) == Buffer<double>{-2, 1, 4}));
}

BOOST_AUTO_TEST_CASE(a_colour_table_may_mark_holes_but_is_not_filled) {
  write_row("in.png", {10, 99, 30});
  write("cells.asc", "ncols 3\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 0 1\n");
  write("classes.vrt", R"(<VRTDataset rasterXSize="3" rasterYSize="1">
    <VRTRasterBand dataType="Byte" band="1"><ColorInterp>Palette</ColorInterp>
      <ColorTable><Entry c1="0" c2="0" c3="255"/><Entry c1="0" c2="0" c3="0"/></ColorTable>
      <SimpleSource><SourceFilename>cells.asc</SourceFilename></SimpleSource>
    </VRTRasterBand></VRTDataset>)");
  run("inpaint in.png classes.vrt --prior membrane -o out.png");
  BOOST_TEST(read_row() == (Samples{10, 20, 30}));
  check_refused("inpaint classes.vrt in.png -o out.tif", "classes with a colour table");
}

BOOST_AUTO_TEST_CASE(bad_input_is_refused) {
  write_row("in.png", {1, 2, 3});
  write("text.png", "this is no picture");
  check_refused("inpaint in.png mask.png -o out.png",
                "mask.png: the mask is 7 by 1, but the image is 3 by 1");
  check_refused("inpaint in.png in.png -o out.png",
                "every pixel is missing; if zero marks the holes, use --invert-mask");
  check_refused("inpaint in.png -o out.png", "in.png: no pixel is transparent or without data");
  check_refused("inpaint text.png mask.png -o out.png",
                "text.png: this is not a PNG, JPEG or TIFF picture");
  check_refused("inpaint in.png mask.png -o out.gif", "must end in .png, .jpg or .tif");
  write_row("deep.png", {1, 2, 3}, 16);
  check_refused("inpaint deep.png mask.png -o out.jpg", "cannot hold this image's 16 bits");
  check_refused("inpaint in.png --denoise -1 -o out.png", "the noise must be");
  check_refused("inpaint in.png mask.png -o - --samples 1", "-o must name a file");
}

BOOST_AUTO_TEST_SUITE_END()
