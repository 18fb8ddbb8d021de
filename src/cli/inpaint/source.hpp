// The image that is filled, whether a picture or a georeferenced raster.
#pragma once

#include <cmath>
#include <memory>

#include "gmrf/imaging/inpaint.hpp"
#include "io/pictures/picture_file.hpp"

namespace gmrf::cli {

using Mask = Buffer<std::uint8_t>;

/// What is to be filled.
struct Masks {
  Mask missing;
  /// Those of the missing pixels that keep their finite channels. It may be empty.
  Mask incomplete;
};

/// change(pixel, channel, value) for each of `values`, one of the lists in `result`, that replaces
/// one of the image's.
template <class Change>
void for_changes(const ImageView& image, const Inpainting& result,
                 const std::vector<double>& values, const Masks& masks, const Change& change) {
  const double* value = values.data();
  for (const Index p : result.pixels) {
    const bool is_whole = masks.incomplete.empty() || masks.incomplete[p] == 0;
    for (int c = 0; c < image.channels; ++c, ++value) {
      if (is_whole || !std::isfinite(image.at(p, c))) change(p, c, *value);
    }
  }
}

class Source {
 public:
  /// @throws InvalidInput, MemoryLimitExceeded
  [[nodiscard]] static std::unique_ptr<Source> open(const std::string& path,
                                                    const Options& options);
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  /// The format for a fill called `path`: the name's, or else the source's own.
  /// @throws InvalidInput if it cannot hold the image.
  [[nodiscard]] virtual io::PictureFormat format_for(const std::string& path) const = 0;

  [[nodiscard]] virtual Mask transparent_pixels() const = 0;

  /// Writes the source with `values`, one of the lists in `result`, in the result's pixels. Many
  /// threads may call it, unless `in_place`, which saves a copy and spoils the source.
  virtual void write_fill(io::OutputFile& file, io::PictureFormat format, const Inpainting& result,
                          const std::vector<double>& values, const Masks& masks, bool in_place) = 0;

  /// A TIFF of floats.
  virtual void write_numbers(io::OutputFile& file, const io::Raster& raster) const = 0;

  ImageView image;  ///< It skips alpha.
  /// The value that is shown as white, or 0 if the values have no such scale.
  double white = 0;
};

}  // namespace gmrf::cli
