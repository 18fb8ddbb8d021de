// bench_inpaint IMAGE MASK: the fills' times and errors, and how often the intervals hold.
// bench_inpaint IMAGE --copy-to OUTPUT: the time to decode and encode an image.
#include "gmrf/imaging/inpaint.hpp"

#include <cmath>

#include "io/pictures/picture_file.hpp"
#include "worker.hpp"

namespace {

using namespace gmrf;

io::Picture load(const std::string& path) { return io::read_picture(io::InputFile(path), {}); }

void measure_copy(const std::string& input, const std::string& output) {
  bench::Stopwatch watch;
  io::Outputs outputs;
  io::write_picture(outputs.add(output), *io::format_named(output), load(input));
  outputs.commit();
  bench::print("codec", watch.lap());
}

void measure_fills(const io::Picture& picture, const io::Picture& mask) {
  const auto& truth = std::get<Buffer<std::uint8_t>>(picture.samples);
  const auto& missing = std::get<Buffer<std::uint8_t>>(mask.samples);
  const ImageView image{truth, picture.height, picture.width, picture.colours};
  const auto measure = [&](const std::string& name, const InpaintSettings& settings) {
    Inpainting result;
    bench::print(name, bench::best_seconds(bench::long_budget,
                                           [&] { result = inpaint(image, missing, settings); }));
    double squares = 0;
    double covered = 0;
    for (Index k = 0; k < std::ssize(result.mean); ++k) {
      const double value =
          truth[result.pixels[k / image.channels] * image.channels + k % image.channels];
      squares += std::pow(std::clamp(result.mean[k], 0.0, 255.0) - value, 2);
      if (settings.sd && std::abs(result.mean[k] - value) <= 1.96 * result.sd[k]) ++covered;
    }
    bench::print(name + "_psnr", 10 * std::log10(255.0 * 255.0 * result.mean.size() / squares));
    if (settings.sd) bench::print("coverage", covered / result.mean.size());
  };
  measure("thin_plate", {InpaintPrior::thin_plate});
  measure("adaptive", {});
  measure("with_sd", {.sd = true});
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 4) {
    measure_copy(argv[1], argv[3]);
  } else if (argc == 3) {
    measure_fills(load(argv[1]), load(argv[2]));
  } else {
    return 2;
  }
}
