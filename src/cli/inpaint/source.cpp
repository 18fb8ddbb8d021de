#include "cli/inpaint/source.hpp"

#include <mutex>

#include "gmrf/support/errors.hpp"
#include "io/geo_raster.hpp"
#include "io/tiff.hpp"
#include "support/tasks.hpp"

namespace gmrf::cli {
namespace {

/// A task's share of a conversion: some hundreds of microseconds.
constexpr Index pixels_per_task = 65536;

Mask not_finite(const ImageView& image) {
  Mask gaps(image.width * image.height, 0);
  for (Index k = 0; k < std::ssize(image.values); ++k) {
    if (!std::isfinite(image.values[k])) gaps[k / image.channels] = 1;
  }
  return gaps;
}

/// change(pixel, channel, value) for each of `values` that replaces one of the image's.
template <class Change>
void for_changes(const ImageView& image, const Inpainting& result,
                 const std::vector<double>& values, const Mask& marked, const Change& change) {
  const double* value = values.data();
  for (const Index p : result.pixels) {
    for (int c = 0; c < image.channels; ++c, ++value) {
      if (marked[p] != 0 || !std::isfinite(image.values[p * image.channels + c])) {
        change(p, c, *value);
      }
    }
  }
}

/// If every transparent pixel is under the mask, they were erased, and their fill should show.
/// Otherwise transparency is part of the picture.
void reveal_erased(io::Picture& picture, const Mask& marked) {
  if (!picture.has_alpha) return;
  std::vector<Index> erased;
  for (Index p = 0; p < picture.pixels(); ++p) {
    if (!picture.is_transparent(p)) continue;
    if (marked[p] == 0) return;
    erased.push_back(p);
  }
  for (const Index p : erased) picture.set(p, picture.colours, picture.maximum());
}

class PictureSource final : public Source {
 public:
  PictureSource(const io::InputFile& file, const Options& options)
      : picture_(io::read_picture(file, options)), format_(*io::format_of(file)) {
    const int colours = picture_.colours;
    require_memory("an image of " + picture_.shape(),
                   1.0 * sizeof(double) * picture_.pixels() * colours, options);
    values_.resize(picture_.pixels() * colours);
    Tasks(options).for_ranges(picture_.pixels(), pixels_per_task, [&](Index begin, Index end) {
      if (!picture_.has_alpha && !picture_.is_real()) {
        std::copy_n(picture_.pixel(begin), (end - begin) * colours, &values_[begin * colours]);
        return;
      }
      for (Index p = begin; p < end; ++p) {
        for (int c = 0; c < colours; ++c) values_[p * colours + c] = picture_.at(p, c);
      }
    });
    image = {values_, picture_.height, picture_.width, colours};
    white = picture_.is_real() ? 0 : picture_.maximum();
  }

  [[nodiscard]] io::PictureFormat format_for(const std::string& path) const override {
    const io::PictureFormat format = io::format_named(path).value_or(format_);
    io::require_format_holds(path, format, picture_);
    return format;
  }

  [[nodiscard]] Mask take_gaps(bool with_transparent) override {
    Mask gaps = picture_.is_real() ? not_finite(image) : Mask(picture_.pixels(), 0);
    if (!with_transparent || !picture_.has_alpha) return gaps;
    for (Index p = 0; p < picture_.pixels(); ++p) {
      if (!picture_.is_transparent(p)) continue;
      gaps[p] = 1;
      picture_.set(p, picture_.colours, picture_.maximum());
      std::fill_n(&values_[p * picture_.colours], picture_.colours, NAN);
    }
    return gaps;
  }

  void write_fill(io::OutputFile& file, io::PictureFormat format, const Inpainting& result,
                  const std::vector<double>& values, const Mask& marked) const override {
    io::Picture filled = picture_;
    for_changes(image, result, values, marked,
                [&](Index p, int c, double value) { filled.set(p, c, value); });
    reveal_erased(filled, marked);
    io::write_picture(file, format, std::move(filled));
  }

  void write_numbers(io::OutputFile& file, const io::Raster& raster) const override {
    io::Picture numbers{raster.width, raster.height, raster.channels, false, 32, {}, {}};
    numbers.reals.assign(raster.values.begin(), raster.values.end());
    io::write_tiff(file, numbers);
  }

 private:
  io::Picture picture_;
  io::PictureFormat format_;
  Buffer<double> values_;
};

class RasterSource final : public Source {
 public:
  RasterSource(const io::InputFile& file, const Options& options)
      : raster_(file), values_(raster_.read(options)) {
    image = {values_, raster_.height, raster_.width, raster_.bands};
  }

  [[nodiscard]] io::PictureFormat format_for(const std::string& path) const override {
    const std::string extension = io::lower_case(std::filesystem::path(path).extension().string());
    if (!extension.empty() && extension != ".tif" && extension != ".tiff") {
      throw InvalidInput(path + ": a raster is written as a GeoTIFF, so the name must end in .tif");
    }
    return io::PictureFormat::tiff;
  }

  [[nodiscard]] Mask take_gaps(bool /*with_transparent*/) override { return not_finite(image); }

  void write_fill(io::OutputFile& file, io::PictureFormat /*format*/, const Inpainting& result,
                  const std::vector<double>& values, const Mask& marked) const override {
    const std::scoped_lock lock(mutex_);
    Buffer<double> changes(values_.size(), NAN);
    for_changes(image, result, values, marked,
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
  if (io::is_raster(file)) return std::make_unique<RasterSource>(file, options);
  return std::make_unique<PictureSource>(file, options);
}

}  // namespace gmrf::cli
