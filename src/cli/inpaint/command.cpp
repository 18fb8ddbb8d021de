#include <limits>

#include "cli/inpaint/mask.hpp"
#include "cli/inpaint/side_by_side.hpp"
#include "cli/monitor.hpp"
#include "gmrf/support/errors.hpp"
#include "imaging/layout.hpp"
#include "io/plots/heat_map.hpp"

namespace gmrf::cli {
namespace {

/// Each sample is a file, so more than this is a slip of the keyboard.
constexpr Index most_samples = 100'000;

/// Laying out holes in this share of the pixels takes a few times as long as decoding a picture.
/// More are left until the mask is known to be right, and then show their progress.
constexpr double early_layout_share = 0.05;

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

/// The layout of the marked pixels, if it is worth making while the image is still being decoded.
std::optional<HoleLayout> lay_out_early(const Marks& marks, const InpaintArguments& arguments,
                                        const Options& options) {
  if (arguments.grow > 0 || arguments.settings.noise > 0 ||
      marks.mask.size() > std::numeric_limits<Node>::max() ||
      count_of(marks.mask) > early_layout_share * marks.mask.size()) {
    return {};
  }
  Tasks tasks(options);
  return HoleLayout({marks.height, marks.width, marks.mask, tasks}, arguments.settings.prior,
                    options, tasks);
}

Inpainting fill(const ImageView& image, const Mask& missing, const HoleLayout* layout,
                const InpaintArguments& arguments, const Options& options,
                const Progress& progress) {
  InpaintSettings settings = arguments.settings;
  settings.sd = !arguments.sd.empty() || !arguments.side_by_side.empty();
  const std::string name = io::InputFile::name_of(arguments.image);
  try {
    return inpaint(image, missing, layout, settings, options, progress);
  } catch (const NotPositiveDefinite&) {
    throw InvalidInput(
        name + ": a hole is too wide for this prior in double precision; try --prior membrane");
  } catch (const InvalidInput& error) {
    throw InvalidInput(name + ": " + error.message(1));
  }
}

}  // namespace

void run_inpaint(const InpaintArguments& arguments, const Options& options) {
  Monitor monitor;
  io::Outputs outputs({arguments.image, arguments.mask});
  const std::vector<io::OutputFile*> fills = add_fills(arguments, outputs);
  const Destination sd = add_if_named(arguments.sd, io::PictureFormat::tiff, outputs);
  const Destination panels = add_if_named(arguments.side_by_side, io::PictureFormat::png, outputs);
  Tasks tasks(options);
  std::unique_ptr<Source> source;
  std::optional<Marks> marks;
  std::optional<HoleLayout> layout;
  tasks.for_each(2, [&](Index k) {
    if (k == 0) source = Source::open(arguments.image, options);
    if (k == 0 || arguments.mask.empty()) return;
    marks = read_marks(arguments, options);
    layout = lay_out_early(*marks, arguments, options);
  });
  const io::PictureFormat format = source->format_for(arguments.output);
  const Masks masks = find_holes(*source, std::move(marks), arguments);
  if (!is_clear(masks.incomplete)) layout.reset();

  const ImageView& image = source->image;
  const Inpainting result = fill(image, masks.missing, layout ? &*layout : nullptr, arguments,
                                 options, monitor.progress());

  monitor.enter(Stage::write);
  io::Raster sds{image.width, image.height, static_cast<int>(image.channels), {}};
  if (sd.file != nullptr || panels.file != nullptr) {
    sds.values.resize(masks.missing.size() * image.channels);
    for_changes(image, result, result.sd, masks,
                [&](Index p, int c, double value) { sds.values[p * image.channels + c] = value; });
  }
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
  const bool in_place = fills.size() == 1 && panels.file == nullptr;
  tasks.for_each(std::ssize(fills) + 1, [&](Index k) {
    if (k == std::ssize(fills)) return write_sds();
    source->write_fill(*fills[k], format, result, k == 0 ? result.mean : result.samples[k - 1],
                       masks, in_place);
    fills[k]->close();
  });
  outputs.commit();
}

}  // namespace gmrf::cli
