"""The workflows' arguments and results, in NumPy's shapes."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from gmrf import _arrays, _core
from gmrf._records import Floats, Inpainting, Options, Progress


def inpaint(
    image: ArrayLike,
    missing: ArrayLike | None = None,
    *,
    prior: Literal["adaptive", "thin-plate", "membrane"] = "adaptive",
    noise: float = 0,
    sd: bool = False,
    samples: int = 0,
    seed: int = 0,
    options: Options | None = None,
    progress: Progress | None = None,
) -> Inpainting:
    """Fills the holes of an image with the axes (row, column) or (row, column, channel).

    A pixel is missing where `missing` is not zero; without that, where it is NaN or masked, and
    then its other channels keep their values. With `sd`, the fill's standard deviation is computed
    too, and `samples` fills are drawn from `seed`.
    If `noise`, the standard deviation of the known pixels' errors, is given, they are denoised.
    """
    pixels, mask = _arrays.image_and_mask(image, missing)
    holes, mean, deviations, *draws = _core.fill_holes(
        np.atleast_3d(pixels), mask, prior, sd, samples, seed, noise, options, progress
    )

    gaps = None
    if missing is None and noise == 0 and pixels.ndim == 3:
        gaps = np.isnan(pixels.reshape(mask.size, -1)[holes])

    def paste(values: Floats, target: Floats) -> Floats:
        if holes.size:
            rows, new = target.reshape(mask.size, -1), values.reshape(holes.size, -1)
            rows[holes] = new if gaps is None else np.where(gaps, new, rows[holes])
        return target

    fills = np.repeat(pixels[np.newaxis], len(draws), axis=0)
    for draw, fill in zip(draws, fills, strict=True):
        paste(draw, fill)
    spread = paste(deviations, np.zeros_like(pixels)) if sd else None
    return Inpainting(paste(mean, pixels), spread, fills)
