#include <array>
#include <iostream>

#include "cli/inpaint/source.hpp"
#include "cli/monitor.hpp"
#include "gmrf/support/errors.hpp"
#include "io/heat_map.hpp"
#include "support/tasks.hpp"

namespace gmrf::cli {
namespace {

/// A mask that hides more than this share of the pixels was probably drawn the other way round.
constexpr double suspicious_share = 0.8;

/// Each sample is a file, so more than this is a slip of the keyboard.
constexpr Index most_samples = 100'000;

/// Magenta, which few photographs have.
constexpr std::array<std::uint16_t, 3> hole_colour{255, 0, 255};

struct Destination {
  io::OutputFile* file = nullptr;
  io::PictureFormat format = io::PictureFormat::png;
};

/// The mean, then the samples.
std::vector<io::OutputFile*> add_fills(const InpaintArguments& arguments, io::Outputs& outputs) {
  const Index samples = arguments.settings.samples;
  if (samples > most_samples) {
    throw InvalidInput("the most --samples is " + std::to_string(most_samples));
  }
  std::vector<io::OutputFile*> files{&outputs.add(arguments.output)};
  if (samples > 0 && !files[0]->is_regular()) {
    throw InvalidInput("samples are named after the output, so -o must name a file");
  }
  const std::filesystem::path output(arguments.output);
  for (Index s = 1; s <= samples; ++s) {
    const std::string name = output.stem().string() + "_sample_" + std::to_string(s);
    files.push_back(&outputs.add(output.parent_path() / (name + output.extension().string())));
  }
  return files;
}

Destination add_if_named(const std::string& path, io::PictureFormat usual, io::Outputs& outputs) {
  if (path.empty()) return {};
  const io::PictureFormat format = io::format_named(path).value_or(usual);
  return {&outputs.add(path), format};
}

void remark_on_mask(const InpaintArguments& arguments, const Mask& missing) {
  const Index hidden = std::ranges::count(missing, 1);
  const std::string name =
      io::InputFile::name_of(arguments.mask.empty() ? arguments.image : arguments.mask);
  const std::string hint = arguments.mask.empty()  ? ""
                           : arguments.invert_mask ? "; is --invert-mask meant?"
                                                   : "; if zero marks the holes, use --invert-mask";
  if (hidden == std::ssize(missing)) throw InvalidInput(name + ": every pixel is missing" + hint);
  if (hidden == 0 && arguments.settings.noise == 0) {
    if (arguments.mask.empty()) {
      throw InvalidInput(name + ": no pixel is transparent or without data, so it needs a mask");
    }
    std::cerr << "gmrf: note: " << name << " marks no pixel as missing\n";
  }
  if (!hint.empty() && hidden > suspicious_share * missing.size()) {
    std::cerr << "gmrf: note: " << name << " hides " << 100 * hidden / std::ssize(missing)
              << "% of the image" << hint << '\n';
  }
}

struct Masks {
  Mask missing;
  Mask marked;  ///< Those to be replaced in every channel, whatever they hold.
};

Masks find_holes(Source& source, const InpaintArguments& arguments, const Options& options) {
  Mask gaps = source.take_gaps(arguments.mask.empty());
  Mask marked =
      arguments.mask.empty() ? Mask(gaps.size(), 0) : read_mask(arguments, source.image, options);
  std::ranges::transform(gaps, marked, gaps.begin(), std::bit_or());
  remark_on_mask(arguments, gaps);
  if (arguments.grow > 0) {
    grow(gaps, source.image, arguments.grow);
    marked = gaps;
  }
  if (arguments.settings.noise > 0) std::ranges::fill(marked, 1);
  return {std::move(gaps), std::move(marked)};
}

Inpainting fill(const ImageView& image, const Mask& missing, const InpaintArguments& arguments,
                const Options& options, const Progress& progress) {
  InpaintSettings settings = arguments.settings;
  settings.sd = !arguments.sd.empty() || !arguments.side_by_side.empty();
  const std::string name = io::InputFile::name_of(arguments.image);
  try {
    return inpaint(image, missing, settings, options, progress);
  } catch (const NotPositiveDefinite&) {
    throw InvalidInput(
        name + ": a hole is too wide for this prior in double precision; try --prior membrane");
  } catch (const InvalidInput& error) {
    throw InvalidInput(name + ": " + error.message(1));
  }
}

/// The input with its holes marked, the fill and the sd. Values that have no white are stretched
/// over their range, and bands that are not RGB are shown by the first.
io::Picture side_by_side(const Source& source, const Mask& missing, const Inpainting& result,
                         const io::Raster& sd) {
  const ImageView& image = source.image;
  std::vector<double> filled(image.values.begin(), image.values.end());
  result.paste(result.mean, filled);
  const auto [low, high] = source.white > 0 ? std::ranges::minmax_result<double>{0, source.white}
                                            : std::ranges::minmax(filled);
  const double gain = high > low ? 255 / (high - low) : 0;
  std::vector<io::Picture> panels(3, io::heat_map(sd));
  io::Picture& before = panels[0];
  io::Picture& after = panels[1];
  std::ranges::fill(before.samples, before.maximum());
  after = before;
  for (Index p = 0; p < std::ssize(missing); ++p) {
    const Index place = p / image.width * before.width + p % image.width;
    for (int c = 0; c < 3; ++c) {
      const Index k = p * image.channels + (image.channels == 3 ? c : 0);
      before.set(place, c, missing[p] != 0 ? hole_colour[c] : gain * (image.values[k] - low));
      after.set(place, c, gain * (filled[k] - low));
    }
  }
  return io::tile(panels, 3);
}

}  // namespace

void run_inpaint(const InpaintArguments& arguments, const Options& options) {
  Monitor monitor;
  io::Outputs outputs({arguments.image, arguments.mask});
  const std::vector<io::OutputFile*> fills = add_fills(arguments, outputs);
  const Destination sd = add_if_named(arguments.sd, io::PictureFormat::tiff, outputs);
  const Destination panels = add_if_named(arguments.side_by_side, io::PictureFormat::png, outputs);
  const std::unique_ptr<Source> source = Source::open(arguments.image, options);
  const io::PictureFormat format = source->format_for(arguments.output);
  const Masks masks = find_holes(*source, arguments, options);

  const ImageView& image = source->image;
  const Inpainting result = fill(image, masks.missing, arguments, options, monitor.progress());

  monitor.enter(Stage::write);
  io::Raster sds{image.width, image.height, static_cast<int>(image.channels), {}};
  if (sd.file != nullptr || panels.file != nullptr) sds.values.resize(image.values.size());
  result.paste(result.sd, sds.values);
  const auto write_sds = [&] {
    if (sd.file != nullptr && sd.format == io::PictureFormat::tiff) {
      source->write_numbers(*sd.file, sds);
    } else if (sd.file != nullptr) {
      io::write_picture(*sd.file, sd.format, io::heat_map(sds));
    }
    if (panels.file == nullptr) return;
    io::write_picture(*panels.file, panels.format,
                      side_by_side(*source, masks.missing, result, sds));
  };
  Tasks(options).for_each(std::ssize(fills) + 1, [&](Index k) {
    if (k == std::ssize(fills)) return write_sds();
    source->write_fill(*fills[k], format, result, k == 0 ? result.mean : result.samples[k - 1],
                       masks.marked);
    fills[k]->close();
  });
  outputs.commit();
}

}  // namespace gmrf::cli
