#include "gmrf/imaging/inpaint.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/vector.h>

#include "bindings/python/bindings.hpp"

namespace gmrf::python {
namespace {

using ImageArray = nb::ndarray<const double, nb::ndim<3>, nb::c_contig, nb::device::cpu>;
using MaskArray = nb::ndarray<const std::uint8_t, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

/// Unless `opaque` is 0, the last channel is alpha.
ImageView image_view(const ImageArray& image, double opaque) {
  const Index alpha = opaque != 0 ? 1 : 0;
  const std::int64_t* shape = image.shape_ptr();
  return {
      std::span(image.data(), image.size()), shape[0], shape[1], shape[2] - alpha, alpha, opaque};
}

Typed<"numpy.typing.NDArray[numpy.bool_]"> read_marks(
    const ImageArray& mask, double opaque, nb::handle kind, bool invert,
    std::vector<std::array<double, 3>> colour_table) {
  const MaskSettings settings{
      choice<MaskKind>(kind, "kind", {"drawing", "lossy-drawing", "numbers"}), invert,
      std::move(colour_table)};
  Mask marks = without_gil([&] { return marked_pixels(image_view(mask, opaque), settings); });
  return {nb::ndarray<nb::numpy, bool>(marks.data(), {mask.shape(0), mask.shape(1)})
              .cast(nb::rv_policy::copy)};
}

/// The pixels that change and those that become opaque, then the mean, the sd and each sample.
Typed<"list[numpy.typing.NDArray[typing.Any]]"> fill_holes(
    const ImageArray& image, double opaque, const std::optional<MaskArray>& mask, Index grow,
    std::optional<double> no_data, nb::handle prior, bool sd, Index samples, std::uint64_t seed,
    double noise, const MaybeOptions& options, const MaybeProgress& callback) {
  const ImageView view = image_view(image, opaque);
  const InpaintSettings settings{
      choice<InpaintPrior>(prior, "prior", {"thin-plate", "membrane", "adaptive"}), sd, samples,
      seed, noise};
  const Options how = options_of(options);
  MissingPixels missing;
  Inpainting fill = interruptibly(callback, [&](const Progress& progress) {
    std::optional<Mask> marked;
    if (mask) marked.emplace(mask->data(), mask->data() + mask->size());
    missing = find_missing(view, std::move(marked), {grow, no_data});
    return inpaint(view, missing, settings, how, progress);
  });
  nb::list parts;
  parts.append(to_integers(fill.pixels));
  parts.append(to_integers(missing.erased));
  parts.append(to_vector(std::move(fill.mean)));
  parts.append(to_vector(std::move(fill.sd)));
  for (std::vector<double>& sample : fill.samples) parts.append(to_vector(std::move(sample)));
  return {parts};
}

}  // namespace

void bind_inpaint(nb::module_& module) {
  module.def("read_marks", read_marks, "mask"_a, "opaque"_a, "kind"_a, "invert"_a, "colour_table"_a,
             "The work of gmrf.marked_pixels.");
  module.def("fill_holes", fill_holes, "image"_a, "opaque"_a, "missing"_a.none(), "grow"_a,
             "no_data"_a.none(), "prior"_a, "sd"_a, "samples"_a, "seed"_a, "noise"_a,
             "options"_a.none(), "progress"_a.none(), "The work of gmrf.inpaint.");
}

}  // namespace gmrf::python
