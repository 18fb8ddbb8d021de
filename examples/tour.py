"""A tour of the Python package, in six plots: python examples/tour.py [FOLDER]"""

import sys
from pathlib import Path

import gmrf
import numpy as np
from gmrf import models
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import sparse

RANDOM = np.random.default_rng(1)


def bridge(axes: Axes) -> None:
    """A field from any SciPy matrix. This one is singular until a node is fixed."""
    size = 300
    steps = sparse.eye_array(size - 1, size, k=1) - sparse.eye_array(size - 1, size)
    walk = gmrf.Field(100 * steps.T @ steps)
    posterior = walk.condition([0, size - 1], [0, 1]).observe([100, 200], [2, -0.5], sd=0.2)
    mean, sd = posterior.mean(), np.sqrt(posterior.variances())
    axes.fill_between(range(size), mean - 2 * sd, mean + 2 * sd, alpha=0.2)
    axes.plot(posterior.sample(3, seed=1).T, color="grey", linewidth=0.6)
    axes.plot(mean)
    axes.set_title("Field: a random walk, fixed twice and observed twice")


def counts_in_time(axes: Axes) -> None:
    """A regression with a field in it. Missing values are predicted."""
    days = np.arange(200)
    rate = np.exp(1.5 + np.sin(days / 20))
    counts = RANDOM.poisson(rate).astype(float)
    counts[110:135] = np.nan
    regression = gmrf.Regression.poisson(counts).add_intercept()
    regression.add("trend", models.random_walk(len(days), order=2), days)
    fitted = gmrf.Fit(regression).fitted()
    lower, upper = (np.exp(fitted.quantiles(level)) for level in (0.025, 0.975))
    axes.fill_between(days, lower, upper, alpha=0.2)
    axes.plot(fitted.exponential_means(), label="fitted")
    axes.plot(rate, "k--", linewidth=0.8, label="true")
    axes.plot(counts, ".", color="grey", markersize=3)
    axes.legend(loc="upper right")
    axes.set_title("Fit: a Poisson rate, with its 95% band")


def kriging(mean_axes: Axes, sd_axes: Axes) -> None:
    """Draws a Matérn field on a grid, measures it at some points, and recovers it."""
    grid = gmrf.Grid.regular([80, 80])
    truth = gmrf.Field(models.matern(grid).precision({"sd": 1, "range": 25})).sample(1, seed=3)[0]
    points = RANDOM.uniform(0, 79, (300, 2))
    values = grid.projection(points) @ truth + RANDOM.normal(0, 0.1, len(points))
    everywhere = np.stack(np.meshgrid(*grid.axes()), axis=-1).reshape(-1, 2)
    result = gmrf.krige(points, values, at=everywhere)
    reach = result.summary.parameters["field.range"].estimate
    show(mean_axes, result.mean.reshape(80, 80), f"krige: the mean (range {reach:.0f}, truly 25)")
    show(sd_axes, result.sd.reshape(80, 80), "krige: its sd, and the data's places", "magma")
    sd_axes.plot(*points.T, "c.", markersize=2)


def disease_map(axes: Axes) -> None:
    """Relative risks from counts in regions: here, the cells of a square."""
    side = 15
    line = sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(side, side))
    graph = gmrf.Graph(sparse.kronsum(line, line))
    row, column = np.divmod(np.arange(graph.size), side)
    risk = 0.8 + 1.5 * np.exp(-((row - 4) ** 2 + (column - 10) ** 2) / 12)
    result = gmrf.areal(graph, RANDOM.poisson(6 * risk), expected=6)
    assert result.risk is not None
    show(axes, result.risk.reshape(side, side), "areal: relative risk, from about 6 cases a cell")


def inpainting(axes: Axes) -> None:
    """Fills the pixels that are NaN. The left half is shown as it was given."""
    y, x = np.mgrid[:160, :160]
    image = np.sin(np.hypot(x - 80, y - 80) / 5)
    image[RANDOM.uniform(size=image.shape) < 0.85] = np.nan
    fill = gmrf.inpaint(image)
    show(axes, np.where(x < 80, image, fill.mean), "inpaint: 15% of the pixels, and the fill")


def show(axes: Axes, values: np.ndarray, title: str, colours: str = "viridis") -> None:
    axes.figure.colorbar(axes.imshow(values, origin="lower", cmap=colours), ax=axes, shrink=0.85)
    axes.set_title(title)


def main() -> None:
    figure = Figure(figsize=(15, 8.5), layout="constrained")
    panels = figure.subplots(2, 3)
    bridge(panels[0, 0])
    counts_in_time(panels[1, 0])
    kriging(panels[0, 1], panels[0, 2])
    disease_map(panels[1, 1])
    inpainting(panels[1, 2])
    file = Path(sys.argv[1] if len(sys.argv) > 1 else ".", "tour.png")
    figure.savefig(file)
    print(f"Wrote {file}")


if __name__ == "__main__":
    main()
