#include "gmrf/imaging/inpaint.hpp"

#include <nanobind/ndarray.h>

#include "bindings/python/bindings.hpp"

namespace gmrf::python {
namespace {

using Image = nb::ndarray<const double, nb::ndim<3>, nb::c_contig, nb::device::cpu>;
using Mask = nb::ndarray<const std::uint8_t, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

/// The pixels that change, then the mean, the sd and each sample at them.
Typed<"list[numpy.typing.NDArray[typing.Any]]"> fill_holes(const Image& image, const Mask& missing,
                                                           nb::handle prior, bool sd, Index samples,
                                                           std::uint64_t seed, double noise,
                                                           const MaybeOptions& options,
                                                           const MaybeProgress& callback) {
  const ImageView view{std::span(image.data(), image.size()), image.shape_ptr()[0],
                       image.shape_ptr()[1], image.shape_ptr()[2]};
  const InpaintSettings settings{
      choice<InpaintPrior>(prior, "prior", {"thin-plate", "membrane", "adaptive"}), sd, samples,
      seed, noise};
  const Options how = options_of(options);
  Inpainting fill = interruptibly(callback, [&](const Progress& progress) {
    return inpaint(view, {missing.data(), missing.size()}, settings, how, progress);
  });
  nb::list parts;
  parts.append(to_integers(fill.pixels));
  parts.append(to_vector(std::move(fill.mean)));
  parts.append(to_vector(std::move(fill.sd)));
  for (std::vector<double>& sample : fill.samples) parts.append(to_vector(std::move(sample)));
  return {parts};
}

}  // namespace

void bind_inpaint(nb::module_& module) {
  module.def("fill_holes", fill_holes, "image"_a, "missing"_a, "prior"_a, "sd"_a, "samples"_a,
             "seed"_a, "noise"_a, "options"_a.none(), "progress"_a.none(),
             "The work of gmrf.inpaint.");
}

}  // namespace gmrf::python
