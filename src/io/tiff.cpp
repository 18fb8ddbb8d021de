#include "io/tiff.hpp"

#include <tiffio.h>

#include <algorithm>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <tiffio.hxx>

namespace gmrf::io {

void write_tiff(OutputFile& file, const Raster& raster) {
  const auto require = [](bool succeeded) {
    if (!succeeded) throw std::runtime_error("cannot encode a TIFF file");
  };
  // libtiff seeks while it writes, which a pipe cannot do.
  std::ostringstream encoded;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff(TIFFStreamOpen("TIFF", &encoded), TIFFClose);
  require(tiff != nullptr);
  const auto set = [&](std::uint32_t tag, Index value) {
    require(TIFFSetField(tiff.get(), tag, static_cast<std::uint32_t>(value)) == 1);
  };
  set(TIFFTAG_IMAGEWIDTH, raster.width);
  set(TIFFTAG_IMAGELENGTH, raster.height);
  set(TIFFTAG_SAMPLESPERPIXEL, raster.channels);
  set(TIFFTAG_BITSPERSAMPLE, 32);
  set(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP);
  set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  set(TIFFTAG_PHOTOMETRIC, raster.channels == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
  set(TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
  set(TIFFTAG_ZIPQUALITY, 1);  // The gain is in the runs of zeros, which the quickest level finds.
  set(TIFFTAG_ROWSPERSTRIP, TIFFDefaultStripSize(tiff.get(), 0));

  const Index count = raster.width * raster.channels;
  std::vector<float> row(count);
  for (Index y = 0; y < raster.height; ++y) {
    std::copy_n(&raster.values[y * count], count, row.begin());
    require(TIFFWriteScanline(tiff.get(), row.data(), static_cast<std::uint32_t>(y), 0) == 1);
  }
  require(TIFFFlush(tiff.get()) == 1);
  tiff.reset();
  file.write(encoded.view());
}

}  // namespace gmrf::io
