#include <print>

#include "cli/commands.hpp"
#include "cli/monitor.hpp"
#include "gmrf/support/errors.hpp"
#include "imaging/hole_analysis.hpp"
#include "io/image_file.hpp"
#include "io/plots/heat_map.hpp"
#include "io/plots/side_by_side.hpp"
#include "support/format.hpp"

namespace gmrf::cli {
namespace {

/// Each sample is a file, so more than this is a slip of the keyboard.
constexpr Index most_sample_files = 100'000;

/// A mask that hides more than this share of the pixels was probably drawn the other way round.
constexpr double suspicious_share = 0.8;

struct PictureOutput {
  io::OutputFile* file = nullptr;
  io::PictureFormat format = io::PictureFormat::png;
};

/// The files of the mean, then of the samples.
std::vector<io::OutputFile*> add_fills(const InpaintArguments& arguments, io::Outputs& outputs) {
  const Index samples = arguments.settings.samples;
  if (samples > most_sample_files)
    throw InvalidInput(formatted("the most --samples is {}", most_sample_files));
  std::vector<io::OutputFile*> files{&outputs.add(arguments.output)};
  if (samples > 0 && !files[0]->is_regular())
    throw InvalidInput("samples are named after the output, so -o must name a file");
  const std::filesystem::path output(arguments.output);
  for (Index s = 1; s <= samples; ++s) {
    const std::string name =
        formatted("{}_sample_{}{}", output.stem().string(), s, output.extension().string());
    files.push_back(&outputs.add(output.parent_path() / name));
  }
  return files;
}

PictureOutput add_if_named(const std::string& path, io::PictureFormat usual, io::Outputs& outputs) {
  if (path.empty()) return {};
  const io::PictureFormat format = io::format_named(path).value_or(usual);
  return {&outputs.add(path), format};
}

/// What the mask's file marks, if there is one.
struct MaskFile {
  Index width = 0;
  Index height = 0;
  std::optional<Mask> marked;
};

MaskFile read_mask(const InpaintArguments& arguments, const Options& options) {
  const io::ImageFile file(arguments.mask, options);
  return {file.image().width, file.image().height,
          marked_pixels(file.image(), file.as_mask(arguments.invert_mask))};
}

/// The missing pixels. Where their number suggests a mistake, the message names the option.
MissingPixels missing_pixels(const ImageView& image, MaskFile mask,
                             const InpaintArguments& arguments) {
  const bool has_mask = mask.marked.has_value();
  const std::string name = io::InputFile::name_of(has_mask ? arguments.mask : arguments.image);
  if (has_mask && (mask.width != image.width || mask.height != image.height)) {
    throw InvalidInput(formatted("{}: the mask is {} by {}, but the image is {} by {}", name,
                                 mask.width, mask.height, image.width, image.height));
  }
  MissingPixels missing = find_missing(image, std::move(mask.marked), {arguments.grow});
  const Index hidden = missing.count_before_growing;
  const Index all = std::ssize(missing.mask);
  const char* hint = !has_mask               ? ""
                     : arguments.invert_mask ? "; is --invert-mask meant?"
                                             : "; if zero marks the holes, use --invert-mask";
  if (hidden == all) throw InvalidInput(formatted("{}: every pixel is missing{}", name, hint));
  if (hidden == 0 && arguments.settings.noise == 0) {
    if (!has_mask)
      throw InvalidInput(name + ": no pixel is transparent or without data, so it needs a mask");
    std::println(stderr, "gmrf: note: {} marks no pixel as missing", name);
  }
  if (has_mask && hidden > suspicious_share * all)
    std::println(stderr, "gmrf: note: {} hides {}% of the image{}", name, 100 * hidden / all, hint);
  return missing;
}

Inpainting fill_image(const ImageView& image, const MissingPixels& missing,
                      const std::optional<HoleAnalysis>& analysis,
                      const InpaintArguments& arguments, const Options& options,
                      const Progress& progress) {
  InpaintSettings settings = arguments.settings;
  settings.sd = !arguments.sd.empty() || !arguments.side_by_side.empty();
  const std::string name = io::InputFile::name_of(arguments.image);
  try {
    return inpaint(image, missing, analysis, settings, options, progress);
  } catch (const NotPositiveDefinite&) {
    throw InvalidInput(
        name + ": a hole is too wide for this prior in double precision; try --prior membrane");
  } catch (const InvalidInput& error) {
    throw InvalidInput(formatted("{}: {}", name, error.message(1)));
  }
}

}  // namespace

void run_inpaint(const InpaintArguments& arguments, const Options& options) {
  Monitor monitor;
  io::Outputs outputs({arguments.image, arguments.mask});
  const std::vector<io::OutputFile*> fills = add_fills(arguments, outputs);
  const PictureOutput sd = add_if_named(arguments.sd, io::PictureFormat::tiff, outputs);
  const PictureOutput panels =
      add_if_named(arguments.side_by_side, io::PictureFormat::png, outputs);
  Tasks tasks(options);
  std::optional<io::ImageFile> source;
  MaskFile mask;
  std::optional<HoleAnalysis> analysis;
  tasks.for_each(2, [&](Index k) {
    if (k == 0) source.emplace(arguments.image, options);
    if (k == 0 || arguments.mask.empty()) return;
    mask = read_mask(arguments, options);
    if (arguments.grow == 0)
      analysis = analyse_early(*mask.marked, mask.height, mask.width, arguments.settings, options);
  });
  if (source->pages() > 1) {
    std::println(stderr, "gmrf: note: {} has {} pages, and the output only the first",
                 io::InputFile::name_of(arguments.image), source->pages());
  }
  const io::PictureFormat format = source->format_for_fill(arguments.output);
  const ImageView& image = source->image();
  const MissingPixels missing = missing_pixels(image, std::move(mask), arguments);
  const Inpainting result =
      fill_image(image, missing, analysis, arguments, options, monitor.progress());

  monitor.enter(Stage::write);
  const auto write_sds = [&] {
    if (sd.file == nullptr && panels.file == nullptr) return;
    io::Raster sds{image.width, image.height, static_cast<int>(image.channels),
                   std::vector<float>(missing.mask.size() * image.channels)};
    result.paste(result.sd, sds.values);
    if (sd.file != nullptr && sd.format == io::PictureFormat::tiff) {
      source->write_numbers(*sd.file, sds);
    } else if (sd.file != nullptr) {
      io::write_picture(*sd.file, sd.format, io::heat_map(sds));
    }
    if (panels.file == nullptr) return;
    io::write_picture(*panels.file, panels.format,
                      io::side_by_side(image, source->white(), missing.mask, result, sds));
  };
  const bool in_place = fills.size() == 1 && panels.file == nullptr;
  tasks.for_each(std::ssize(fills) + 1, [&](Index k) {
    if (k == std::ssize(fills)) return write_sds();
    source->write_fill(*fills[k], format, result, k == 0 ? result.mean : result.samples[k - 1],
                       missing.erased, in_place);
    fills[k]->close();
  });
  outputs.commit();
}

}  // namespace gmrf::cli
