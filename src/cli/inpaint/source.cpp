#include "cli/inpaint/source.hpp"

#include <cmath>
#include <iostream>
#include <mutex>

#include "gmrf/support/errors.hpp"
#include "io/gis/geo_raster.hpp"
#include "io/pictures/tiff.hpp"

namespace gmrf::cli {
namespace {

/// If every transparent pixel is missing, they were erased, and their fill should show.
/// Otherwise transparency is part of the picture.
void reveal_erased(io::Picture& picture, const Mask& missing) {
  if (!picture.has_alpha) return;
  std::vector<Index> erased;
  for (Index p = 0; p < picture.pixels(); ++p) {
    if (!picture.is_transparent(p)) continue;
    if (missing[p] == 0) return;
    erased.push_back(p);
  }
  for (const Index p : erased) picture.set(p, picture.colours, picture.maximum());
}

class PictureSource final : public Source {
 public:
  PictureSource(const io::InputFile& file, const Options& options)
      : picture_(io::read_picture(file, options)), format_(*io::format_of(file)) {
    image = {{}, picture_.height, picture_.width, picture_.colours, picture_.has_alpha ? 1 : 0};
    std::visit([&](const auto& all) { image.values = std::span(all); }, picture_.samples);
    white = picture_.is_real() ? 0 : picture_.maximum();
  }

  [[nodiscard]] io::PictureFormat format_for(const std::string& path) const override {
    const io::PictureFormat format = io::format_named(path).value_or(format_);
    io::require_format_holds(path, format, picture_);
    return format;
  }

  [[nodiscard]] Mask transparent_pixels() const override {
    Mask mask(picture_.pixels());
    for (Index p = 0; p < picture_.pixels(); ++p) mask[p] = picture_.is_transparent(p) ? 1 : 0;
    return mask;
  }

  void write_fill(io::OutputFile& file, io::PictureFormat format, const Inpainting& result,
                  const std::vector<double>& values, const Masks& masks, bool in_place) override {
    std::optional<io::Picture> copy;
    io::Picture& filled = in_place ? picture_ : copy.emplace(picture_);
    for_changes(image, result, values, masks,
                [&](Index p, int c, double value) { filled.set(p, c, value); });
    reveal_erased(filled, masks.missing);
    io::write_picture(file, format, filled);
  }

  void write_numbers(io::OutputFile& file, const io::Raster& raster) const override {
    io::write_tiff(file, {raster.width, raster.height, raster.channels, false, 32,
                          Buffer<float>(raster.values.begin(), raster.values.end())});
  }

 private:
  io::Picture picture_;
  io::PictureFormat format_;
};

class RasterSource final : public Source {
 public:
  RasterSource(const io::InputFile& file, const Options& options)
      : raster_(file), values_(raster_.read(options)) {
    if (raster_.has_colour_table)
      file.refuse("the cells are classes with a colour table, which cannot be interpolated");
    image = {values_, raster_.height, raster_.width, raster_.bands};
  }

  [[nodiscard]] io::PictureFormat format_for(const std::string& path) const override {
    const std::string extension = io::lower_case(std::filesystem::path(path).extension().string());
    if (!extension.empty() && extension != ".tif" && extension != ".tiff") {
      throw InvalidInput(path + ": a raster is written as a GeoTIFF, so the name must end in .tif");
    }
    return io::PictureFormat::tiff;
  }

  [[nodiscard]] Mask transparent_pixels() const override {
    return Mask(raster_.width * raster_.height, 0);
  }

  void write_fill(io::OutputFile& file, io::PictureFormat /*format*/, const Inpainting& result,
                  const std::vector<double>& values, const Masks& masks,
                  bool /*in_place*/) override {
    const std::scoped_lock lock(mutex_);
    Buffer<double> changes(values_.size(), NAN);
    for_changes(image, result, values, masks,
                [&](Index p, int c, double value) { changes[p * raster_.bands + c] = value; });
    raster_.write_changed(file, changes);
  }

  void write_numbers(io::OutputFile& file, const io::Raster& raster) const override {
    const std::scoped_lock lock(mutex_);
    raster_.write_alongside(file, raster);
  }

 private:
  io::GeoRaster raster_;
  Buffer<double> values_;
  mutable std::mutex mutex_;
};

}  // namespace

std::unique_ptr<Source> Source::open(const std::string& path, const Options& options) {
  const io::InputFile file(path);
  const int pages = io::format_of(file) == io::PictureFormat::tiff ? io::count_tiff_pages(file) : 1;
  if (pages > 1) {
    std::cerr << "gmrf: note: " + file.name() + " has " + std::to_string(pages) +
                     " pages, and the output only the first\n";
  }
  if (io::is_raster(file)) return std::make_unique<RasterSource>(file, options);
  return std::make_unique<PictureSource>(file, options);
}

}  // namespace gmrf::cli
