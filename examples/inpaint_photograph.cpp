// Scratches a photograph, fills the scratches, and draws how sure the fill is.
#include <cmath>
#include <gmrf/imaging/inpaint.hpp>
#include <iostream>

#include "io/pictures/png.hpp"
#include "io/plots/heat_map.hpp"

namespace {

using gmrf::Index;

/// Wavy scratches that widen towards the right.
std::vector<std::uint8_t> scratches(Index height, Index width) {
  std::vector<std::uint8_t> missing;
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      const double across = std::fmod(y + 0.3 * x + 14 * std::sin(x / 31.0 + y / 90.0) + 14, 44);
      missing.push_back(across < 3 + 9.0 * x / width ? 1 : 0);
    }
  }
  return missing;
}

/// The photograph with `values` in its holes.
gmrf::io::Picture with_fill(gmrf::io::Picture photograph, const gmrf::Inpainting& result,
                            const std::vector<double>& values) {
  for (Index k = 0; k < std::ssize(values); ++k) {
    photograph.set(result.pixels[k / result.channels], k % result.channels, values[k]);
  }
  return photograph;
}

}  // namespace

int main(int count, char** words) {
  if (count != 3) {
    std::cerr << "usage: inpaint_photograph OPAQUE_8_BIT.png FOLDER\n";
    return 2;
  }
  const gmrf::io::Picture photograph = gmrf::io::read_png(gmrf::io::InputFile(words[1]), {});
  const auto& values = std::get<gmrf::Buffer<std::uint8_t>>(photograph.samples);
  const gmrf::ImageView image{values, photograph.height, photograph.width, photograph.channels()};

  const gmrf::Inpainting result =
      gmrf::inpaint(image, scratches(image.height, image.width), {.sd = true});

  double squared_error = 0;
  double covered = 0;
  for (Index k = 0; k < std::ssize(result.mean); ++k) {
    const double truth =
        values[result.pixels[k / image.channels] * image.channels + k % image.channels];
    squared_error += std::pow(result.mean[k] - truth, 2);
    covered += std::abs(result.mean[k] - truth) <= 1.96 * result.sd[k] ? 1 : 0;
  }
  gmrf::io::Raster sd{image.width, image.height, photograph.channels(),
                      std::vector<float>(values.size())};
  result.paste(result.sd, sd.values);

  const std::string folder = words[2];
  gmrf::io::Outputs outputs;
  write_png(
      outputs.add(folder + "/scratched.png"),
      with_fill(photograph, result, std::vector<double>(result.mean.size(), photograph.maximum())));
  write_png(outputs.add(folder + "/filled.png"), with_fill(photograph, result, result.mean));
  write_png(outputs.add(folder + "/sd.png"), heat_map(sd));
  outputs.commit();
  std::cout << "filled " << result.pixels.size() << " pixels with an rms error of "
            << std::sqrt(squared_error / result.mean.size()) << "; the 95% intervals cover "
            << std::round(100 * covered / result.mean.size())
            << "%\nwrote scratched.png, filled.png and sd.png in " << folder << '\n';
}
