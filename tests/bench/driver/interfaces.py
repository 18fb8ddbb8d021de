"""The inputs of the suite `interfaces`, as arrays for the programs and as files for `gmrf`.

Each kind of case writes them into a folder, given about how many nodes, points or pixels to have.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from arrays import write_arrays
from PIL import Image
from scipy import sparse
from scipy.io import mmwrite
from scipy.spatial import KDTree


@dataclass
class Inputs:
    task: str
    values: np.ndarray
    matrix: sparse.csc_array | None
    # The arguments of `gmrf` for each feature that it offers, in the folder.
    commands: dict[str, str]

    def save(self, folder: Path) -> list[Path]:
        write_arrays(folder / "values", self.values.astype(float))
        if self.matrix is None:
            return [folder / "values"]
        self.matrix.sort_indices()
        pattern = (part.astype(np.int32) for part in (self.matrix.indptr, self.matrix.indices))
        write_arrays(folder / "matrix", *pattern, self.matrix.data)
        return [folder / "values", folder / "matrix"]


def save_table(file: Path, **columns: np.ndarray) -> None:
    table = np.column_stack(list(columns.values()))
    np.savetxt(file, table, "%.17g", ",", header=",".join(columns), comments="")


def scattered(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Points in a square that crowd towards one corner, and a smooth function at them."""
    points = np.random.default_rng(0).random((count, 2)) ** 1.5
    return points, np.sin(9 * points[:, 0]) * np.cos(7 * points[:, 1])


def nearest_neighbours(points: np.ndarray, count: int = 6) -> sparse.csc_array:
    size = len(points)
    nearest = KDTree(points).query(points, count + 1)[1][:, 1:].ravel()
    links = sparse.csc_array(
        (np.ones(size * count), (np.arange(size).repeat(count), nearest)), (size, size)
    )
    return links.maximum(links.T).tocsc()


def lags(size: int, weights: dict[int, float]) -> sparse.sparray:
    upper = sparse.diags_array(list(weights.values()), offsets=list(weights), shape=(size, size))
    return upper + upper.T


def field(weights: sparse.sparray, folder: Path) -> Inputs:
    precision = (sparse.diags_array(weights.sum(axis=0) + 0.05) - weights).tocsc()
    values = np.random.default_rng(1).normal(size=precision.shape[0])
    nodes = np.arange(len(values))
    tenth = {"node": nodes[::10] + 1, "value": values[: len(nodes[::10])]}
    mmwrite(folder / "Q.mtx", precision, symmetry="symmetric")
    save_table(folder / "linear.csv", value=values)
    save_table(folder / "fix.csv", **tenth)
    save_table(folder / "data.csv", **tenth, sd=np.full(len(tenth["node"]), 0.5))
    save_table(folder / "keep.csv", node=nodes[nodes % 10 != 0] + 1)
    solve = "solve Q.mtx --linear linear.csv -o out.csv"
    commands = {
        "variances": solve,
        "samples": f"{solve} --samples 20 --seed 1",
        "condition": f"{solve} --fix fix.csv",
        "observe": f"{solve} --observe data.csv",
        "sum_to_zero": f"{solve} --sum-to-zero",
        "marginal": "marginal Q.mtx --keep keep.csv -o out.mtx",
    }
    return Inputs("field", values, precision, commands)


def stencil(size: int, folder: Path) -> Inputs:
    """An anisotropic nine-point grid, three times as long as wide, numbered at random."""
    width = math.isqrt(size // 3)
    along, across = (lags(side, {0: 0.5, 1: w}) for side, w in ((size // width, 0.9), (width, 0.1)))
    weights = sparse.kron(along, across, "csc")
    order = np.random.default_rng(0).permutation(weights.shape[0])
    return field(weights[order][:, order], folder)


def neighbours(size: int, folder: Path) -> Inputs:
    return field(nearest_neighbours(scattered(size)[0]), folder)


def days(size: int, folder: Path) -> Inputs:
    """A time series in which a day depends on the last two, and on the same day a week before."""
    return field(lags(size, {1: 1.0, 2: 0.3, 7: 0.5}), folder)


def regions(size: int, folder: Path) -> Inputs:
    points, surface = scattered(size)
    random = np.random.default_rng(1)
    counts = random.poisson(np.exp(1.5 + 0.5 * surface + 0.2 * random.normal(size=size)))
    weights = nearest_neighbours(points)
    lists = np.split(weights.indices + 1, weights.indptr[1:-1])
    lines = (" ".join(map(str, (k, len(own), *own))) for k, own in enumerate(lists, 1))
    (folder / "regions.graph").write_text("\n".join([str(size), *lines, ""]))
    save_table(folder / "data.csv", cases=counts)
    command = "areal regions.graph data.csv --value cases --family poisson -o out.csv"
    return Inputs("regions", counts, weights, {"areal": command})


def points(size: int, folder: Path) -> Inputs:
    places, surface = scattered(size)
    values = surface + 0.3 * np.random.default_rng(1).normal(size=size)
    save_table(folder / "data.csv", x=places[:, 0], y=places[:, 1], value=values)
    command = "krige data.csv --x x --y y --value value -o out.csv"
    return Inputs("points", np.concatenate([*places.T, values]), None, {"krige": command})


def pixels(size: int, folder: Path) -> Inputs:
    """A square of noisy ripples, less a net of slanting lines that covers a sixth of it."""
    y, x = np.indices((math.isqrt(size),) * 2)
    noise = np.random.default_rng(0).normal(size=x.shape)
    image = (128 + 90 * np.sin(x / 9 + 3 * np.sin(y / 23)) + 4 * noise).astype(np.uint8)
    missing = ((x + 2 * y) % 61 < 6) | ((3 * x - y) % 97 < 7)
    Image.fromarray(image).save(folder / "image.png")
    Image.fromarray(missing.astype(np.uint8) * 255).save(folder / "mask.png")
    command = "inpaint image.png mask.png -o out.png --sd sd.tif"
    return Inputs("pixels", np.where(missing, np.nan, image), None, {"inpaint": command})


KINDS: dict[str, Callable[[int, Path], Inputs]] = {
    kind.__name__: kind for kind in (stencil, neighbours, days, regions, points, pixels)
}
