"""The inpainting suites' images and masks, and scikit-image as a peer: images.py IMAGE MASK."""

import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data
from skimage.restoration import inpaint_biharmonic

TWELVE_MEGAPIXELS = (3000, 4000)


def make_mask(kind: str, height: int, width: int, text: Path) -> np.ndarray:
    """`kind` is a percentage that is missing at random, hole, text or scratches."""
    y, x = np.ogrid[:height, :width]
    if kind == "hole":
        return np.hypot(y - height / 2, x - width / 2) < min(height, width) / 4
    if kind == "text":
        return np.asarray(Image.open(text)) == 0
    if kind == "scratches":  # About ten, of 2 to 6 pixels, right across the image.
        return (y + 0.3 * x + 14 * np.sin(x / 31 + y / 90)) % (height // 8) < 2 + 4 * x / width
    return np.random.default_rng(0).random((height, width)) < int(kind) / 100


def save_case(case: str, folder: Path, text: Path) -> tuple[Path, Path]:
    """A case is PHOTOGRAPH-MASK. The photographs png and jpg are a mosaic of 12 megapixels."""
    name, kind = case.split("-")
    is_large = name in ("png", "jpg")
    pixels = getattr(data, "coffee" if is_large else name)()
    if is_large:
        more = [(0, side - had) for side, had in zip(TWELVE_MEGAPIXELS, pixels.shape, strict=False)]
        pixels = np.pad(pixels, [*more, (0, 0)], "symmetric")
    image, mask = folder / f"image.{name if is_large else 'png'}", folder / "mask.png"
    Image.fromarray(pixels).save(image, quality=92, compress_level=1)
    Image.fromarray(make_mask(kind, *pixels.shape[:2], text)).save(mask, compress_level=1)
    return image, mask


def main() -> None:
    image, mask = (np.array(Image.open(name)) for name in sys.argv[1:])
    truth = np.atleast_3d(image).astype(float)
    start = time.perf_counter()
    filled = inpaint_biharmonic(truth, mask, channel_axis=-1)
    print("fill", time.perf_counter() - start)
    print("psnr", 10 * np.log10(255**2 / np.mean((filled - truth)[mask] ** 2)))


if __name__ == "__main__":
    main()
