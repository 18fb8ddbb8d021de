"""Data for `gmrf krige`, and the scores of its predictions."""

from pathlib import Path

import numpy as np
from scipy.stats import norm


def write_scattered(file: Path, count: int) -> None:
    """A sum of random waves plus noise, in the satellite file's columns. A tenth is held out."""
    random = np.random.default_rng(0)
    points = random.random((count, 2))
    waves = 200
    # These wavenumbers follow the spectrum of a Matérn field of smoothness 1 and range 0.1.
    sizes = np.sqrt(8) / 0.1 * np.sqrt(1 / random.random(waves) - 1)
    values = 0.3 * random.normal(size=count)
    for size, angle, phase in zip(sizes, *random.uniform(0, 2 * np.pi, (2, waves)), strict=True):
        along = points[:, 0] * np.cos(angle) + points[:, 1] * np.sin(angle)
        values += np.sqrt(2 / waves) * np.cos(size * along + phase)
    train = np.where(np.arange(count) % 10 == 0, np.nan, values)
    table = np.column_stack([points, train, values])
    np.savetxt(file, table, "%.7g", ",", header="lon,lat,train,true", comments="")


def scores(file: Path) -> dict[str, float]:
    """Over the rows that have a true value but no training value."""
    table = np.loadtxt(file, delimiter=",", skiprows=1, converters=lambda cell: cell or "nan")
    _, _, _, true, mean, _, sd = table[np.isnan(table[:, 2]) & ~np.isnan(table[:, 3])].T
    error = true - mean
    z = error / sd
    return {
        "MAE": np.mean(abs(error)),
        "RMSE": np.sqrt(np.mean(error**2)),
        "CRPS": np.mean(sd * (z * (2 * norm.cdf(z) - 1) + 2 * norm.pdf(z) - np.pi**-0.5)),
        "coverage": np.mean(abs(z) <= norm.ppf(0.975)),
    }
