"""Writes the simulated inputs beside this script. It needs NumPy, SciPy and Pillow."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage, spatial, special

FOLDER = Path(__file__).parent


def matern(points: np.ndarray, reach: float, random: np.random.Generator) -> np.ndarray:
    """A draw of unit variance and smoothness 1, from the dense covariance r K₁(r)."""
    r = np.sqrt(8) / reach * spatial.distance.pdist(points)
    covariance = spatial.distance.squareform(r * special.k1(r)) + np.eye(len(points))
    return np.linalg.cholesky(covariance) @ random.normal(size=len(points))


def write(name: str, lines: list[str]) -> None:
    (FOLDER / name).write_text("\n".join(lines) + "\n")


def soil(random: np.random.Generator) -> None:
    points = random.uniform(0, 1000, (300, 2)).round()
    clay = random.uniform(10, 40, len(points)).round()
    zinc = 150 + 0.5 * clay + 30 * matern(points, 300, random) + random.normal(0, 5, len(points))
    table = np.column_stack([points, clay, zinc])
    rows = [f"{x:.0f},{y:.0f},{c:.0f},{z:.1f}" for x, y, c, z in table]
    write("soil.csv", ["east,north,clay,zinc", *rows])


def districts(random: np.random.Generator) -> None:
    centres = random.uniform(0, 100, (100, 2))
    starts, neighbours = spatial.Delaunay(centres).vertex_neighbor_vertices
    graph = [str(len(centres))]
    for district, others in enumerate(np.split(neighbours + 1, starts[1:-1]), 1):
        graph += [f"{district} {len(others)}", " ".join(map(str, sorted(others)))]
    write("districts.gal", graph)

    poverty = random.normal(size=len(centres)).round(2)
    expected = random.lognormal(2.3, 0.5, len(centres)).round(1)
    cases = random.poisson(expected * np.exp(0.2 * poverty + 0.4 * matern(centres, 40, random)))
    rows = [f"{k + 1},{cases[k]},{expected[k]},{poverty[k]}" for k in range(len(centres))]
    write("cases.csv", ["district,cases,expected,poverty", *rows])


def scratches(random: np.random.Generator) -> None:
    mask = Image.new("1", Image.open(FOLDER / "chelsea.png").size)
    for _ in range(12):
        turns = random.uniform(0, 2 * np.pi) + random.normal(0, 0.15, 30).cumsum()
        steps = 10 * np.column_stack([np.cos(turns), np.sin(turns)])
        path = random.uniform(0, mask.size) + (steps.cumsum(axis=0) - steps[:15].sum(axis=0))
        ImageDraw.Draw(mask).line(path.ravel().tolist(), fill=1, width=4, joint="curve")
    mask.save(FOLDER / "scratches.png")


def terrain(random: np.random.Generator) -> None:
    hills = ndimage.gaussian_filter(random.normal(size=(64, 96)), 5)
    heights = (500 + 40 * hills / hills.std()).astype(np.float32)
    y, x = np.indices(heights.shape)
    for row, column, radius in (20, 25, 7), (42, 60, 10), (14, 75, 4):
        heights[np.hypot(y - row, x - column) < radius] = np.nan
    Image.fromarray(heights).save(FOLDER / "terrain.tif")


if __name__ == "__main__":
    for seed, simulate in enumerate([soil, districts, scratches, terrain]):
        simulate(np.random.default_rng(seed))
