"""The workflows' arguments and results, in NumPy's shapes."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gmrf import _arrays, _core
from gmrf._records import Floats, Inpainting, Options, Progress


def marked_pixels(
    mask: ArrayLike,
    *,
    invert: bool = False,
    kind: Literal["drawing", "lossy-drawing", "numbers"] = "drawing",
    opaque: float = 0,
    colour_table: ArrayLike = (),
) -> NDArray[np.bool_]:
    """Where a picture of the holes differs from its background, as `missing` for inpaint().

    A drawing's background is black, or with `invert` the greatest value of each channel. A lossy
    drawing's, as from a JPEG, reaches half way to the brightest value. Among numbers it is zero or
    NaN, or with `invert` everything else. With `opaque`, the last channel is alpha, from 0 to that
    value, and only alpha counts in a drawing that has a fully transparent pixel. `colour_table` has
    a row of red, green and blue for each value of the first channel.
    """
    pixels = np.atleast_3d(_arrays.image_copy(mask, "mask"))
    return _core.read_marks(pixels, opaque, kind, invert, np.asarray(colour_table).tolist())


def inpaint(
    image: ArrayLike,
    missing: ArrayLike | None = None,
    *,
    grow: int = 0,
    no_data: float | None = None,
    opaque: float = 0,
    prior: Literal["adaptive", "thin-plate", "membrane"] = "adaptive",
    noise: float = 0,
    sd: bool = False,
    samples: int = 0,
    seed: int = 0,
    options: Options | None = None,
    progress: Progress | None = None,
) -> Inpainting:
    """Fills the holes of an image with the axes (row, column) or (row, column, channel).

    A pixel is missing where `missing` is not zero, and within `grow` of any hole. Values that
    are masked, not finite or `no_data` are always filled, and the other channels there are kept.
    With `opaque`, the last channel is alpha, from 0 to that value. Transparent pixels are then the
    default for `missing`, and come out opaque if all of them are filled.
    With `sd`, the fill's standard deviation is computed too. `samples` fills are drawn from `seed`.
    If `noise`, the standard deviation of the known pixels' errors, is given, they are denoised.
    """
    pixels = _arrays.image_copy(image, "image")
    mask = None if missing is None else _arrays.mask_of(missing, pixels)
    if no_data is not None and np.asarray(image).dtype == np.float32:
        no_data = float(np.float32(no_data))
    planes = np.atleast_3d(pixels)
    holes, erased, mean, deviations, *draws = _core.fill_holes(
        planes, opaque, mask, grow, no_data, prior, sd, samples, seed, noise, options, progress
    )
    pixels.reshape(-1, planes.shape[2])[erased, -1] = opaque

    def paste(values: Floats, target: Floats) -> Floats:
        if holes.size:
            rows = values.reshape(holes.size, -1)
            target.reshape(-1, planes.shape[2])[holes, : rows.shape[1]] = rows
        return target

    fills = np.repeat(pixels[np.newaxis], len(draws), axis=0)
    for draw, fill in zip(draws, fills, strict=True):
        paste(draw, fill)
    spread = paste(deviations, np.zeros_like(pixels)) if sd else None
    return Inpainting(paste(mean, pixels), spread, fills)
