#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/monitor.hpp"
#include "gmrf/support/errors.hpp"
#include "io/heat_map.hpp"
#include "io/png.hpp"
#include "io/tiff.hpp"
#include "support/tasks.hpp"

namespace gmrf::cli {
namespace {

/// A mask that hides more than this share of the pixels was probably drawn the other way round.
constexpr double suspicious_share = 0.9;

/// Each sample is a file, so more than this is a slip of the keyboard.
constexpr Index most_samples = 100'000;

/// A task's share of a conversion: some hundreds of microseconds.
constexpr Index pixels_per_task = 65536;

using Mask = Buffer<std::uint8_t>;

struct Destinations {
  std::vector<io::OutputFile*> fills;  ///< The mean, then the samples.
  io::OutputFile* sd = nullptr;
  bool sd_is_picture = false;
};

std::string extension_of(const std::string& path) {
  return io::lower_case(std::filesystem::path(path).extension().string());
}

Destinations add_destinations(const InpaintArguments& arguments, io::Outputs& outputs) {
  const std::string extension = extension_of(arguments.output);
  if (!extension.empty() && extension != ".png") {
    throw InvalidInput(arguments.output +
                       ": the filled image is a PNG, so its name must end in .png");
  }
  const Index samples = arguments.settings.samples;
  if (samples > most_samples)
    throw InvalidInput("the most --samples is " + std::to_string(most_samples));
  Destinations destinations{{&outputs.add(arguments.output)}};
  if (samples > 0 && !destinations.fills[0]->is_regular()) {
    throw InvalidInput("samples are named after the output, so -o must name a file");
  }
  const std::string stem = std::filesystem::path(arguments.output).replace_extension();
  for (Index s = 1; s <= samples; ++s) {
    destinations.fills.push_back(&outputs.add(stem + "_sample_" + std::to_string(s) + ".png"));
  }
  if (arguments.sd.empty()) return destinations;
  const std::string format = extension_of(arguments.sd);
  if (!format.empty() && format != ".png" && format != ".tif" && format != ".tiff") {
    throw InvalidInput(arguments.sd + ": the name for --sd must end in .tif or .png");
  }
  destinations.sd = &outputs.add(arguments.sd);
  destinations.sd_is_picture = format == ".png";
  return destinations;
}

std::string shape_of(const io::Picture& picture) {
  return std::to_string(picture.width) + " by " + std::to_string(picture.height);
}

/// The pixels of the mask file that are neither black nor transparent, or all the others.
Mask read_mask(const InpaintArguments& arguments, const io::Picture& image,
               const Options& options) {
  const io::InputFile file(arguments.mask);
  const io::Picture mask = io::read_png(file, options);
  if (mask.width != image.width || mask.height != image.height) {
    file.refuse("the mask is " + shape_of(mask) + ", but the image is " + shape_of(image));
  }
  Mask missing(mask.pixels());
  for (Index p = 0; p < mask.pixels(); ++p) {
    const bool is_black = *std::max_element(mask.pixel(p), mask.pixel(p) + mask.colours) == 0;
    missing[p] =
        static_cast<std::uint8_t>((is_black || mask.is_transparent(p)) == arguments.invert_mask);
  }
  return missing;
}

/// The transparent pixels, which are made opaque so that the fill shows.
Mask take_transparent(io::Picture& image, const io::InputFile& file) {
  if (!image.has_alpha) file.refuse("the image has no transparency, so it needs a mask");
  Mask missing(image.pixels());
  for (Index p = 0; p < image.pixels(); ++p) {
    missing[p] = static_cast<std::uint8_t>(image.is_transparent(p));
    if (missing[p] != 0) image.pixel(p)[image.colours] = image.maximum();
  }
  return missing;
}

void remark_on_mask(const InpaintArguments& arguments, const Mask& missing) {
  const Index hidden = std::ranges::count(missing, 1);
  const std::string name =
      io::InputFile::name_of(arguments.mask.empty() ? arguments.image : arguments.mask);
  const std::string hint = arguments.mask.empty()  ? ""
                           : arguments.invert_mask ? "; is --invert-mask meant?"
                                                   : "; if zero marks the holes, use --invert-mask";
  if (hidden == std::ssize(missing)) throw InvalidInput(name + ": every pixel is missing" + hint);
  if (hidden == 0) std::cerr << "gmrf: note: " << name << " marks no pixel as missing\n";
  if (!hint.empty() && hidden > suspicious_share * missing.size()) {
    std::cerr << "gmrf: note: " << name << " hides " << 100 * hidden / std::ssize(missing)
              << "% of the image" << hint << '\n';
  }
}

Inpainting fill(const io::Picture& image, const Mask& missing, const InpaintArguments& arguments,
                const Options& options, const Progress& progress) {
  const Index count = image.pixels() * image.colours;
  require_memory("an image of " + shape_of(image), count * sizeof(double), options);
  Buffer<double> values(count);
  Tasks(options).for_ranges(image.pixels(), pixels_per_task, [&](Index begin, Index end) {
    for (Index p = begin; p < end; ++p)
      std::copy_n(image.pixel(p), image.colours, &values[p * image.colours]);
  });
  InpaintSettings settings = arguments.settings;
  settings.sd = !arguments.sd.empty();
  const std::string name = io::InputFile::name_of(arguments.image);
  try {
    return inpaint({values, image.height, image.width, image.colours}, missing, settings, options,
                   progress);
  } catch (const NotPositiveDefinite&) {
    throw InvalidInput(
        name + ": a hole is too wide for this prior in double precision; try --prior membrane");
  } catch (const InvalidInput& error) {
    throw InvalidInput(name + ": " + error.message(1));
  }
}

void write_fill(io::OutputFile& file, io::Picture image, const Inpainting& result,
                const std::vector<double>& values) {
  const double* value = values.data();
  for (const Index p : result.pixels) {
    for (int c = 0; c < image.colours; ++c) {
      image.pixel(p)[c] =
          static_cast<std::uint16_t>(std::lround(std::clamp<double>(*value++, 0, image.maximum())));
    }
  }
  io::write_png(file, image);
  file.close();
}

void write_sd(const Destinations& destinations, const io::Picture& image,
              const Inpainting& result) {
  io::Raster sd{image.width, image.height, image.colours,
                std::vector<float>(image.pixels() * image.colours)};
  result.paste(result.sd, sd.values);
  if (destinations.sd_is_picture) {
    io::write_png(*destinations.sd, io::heat_map(sd));
  } else {
    io::write_tiff(*destinations.sd, sd);
  }
}

}  // namespace

void run_inpaint(const InpaintArguments& arguments, const Options& options) {
  Monitor monitor;
  io::Outputs outputs({arguments.image, arguments.mask});
  const Destinations destinations = add_destinations(arguments, outputs);
  const io::InputFile file(arguments.image);
  io::Picture image = io::read_png(file, options);
  const Mask missing =
      arguments.mask.empty() ? take_transparent(image, file) : read_mask(arguments, image, options);
  remark_on_mask(arguments, missing);

  const Inpainting result = fill(image, missing, arguments, options, monitor.progress());

  monitor.enter(Stage::write);
  const Index fills = std::ssize(destinations.fills);
  Tasks(options).for_each(fills + (destinations.sd != nullptr ? 1 : 0), [&](Index k) {
    if (k == fills) return write_sd(destinations, image, result);
    write_fill(*destinations.fills[k], image, result, k == 0 ? result.mean : result.samples[k - 1]);
  });
  outputs.commit();
}

}  // namespace gmrf::cli
