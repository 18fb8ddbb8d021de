"""Plain values that go into and come out of the compiled module."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Matrix: TypeAlias = sparse.sparray | sparse.spmatrix | ArrayLike
Table: TypeAlias = Mapping[str, ArrayLike] | ArrayLike
"""A data frame, a mapping of columns or an array. A column holds numbers, dates or categories."""
Sparse: TypeAlias = "sparse.csc_array[np.float64]"

Triangle: TypeAlias = Literal["whole", "lower", "upper"]
Domain: TypeAlias = Literal["plane", "sphere", "surface"]
ArealModel: TypeAlias = Literal["bym2", "icar", "leroux", "car", "sar"]
Method: TypeAlias = Literal["ml", "reml", "bayes"]
Information: TypeAlias = Literal["observed", "average"]
Progress: TypeAlias = Callable[[str, float], bool | None]
"""Told the phase and the fraction of it that is done; returns False to cancel."""
FitProgress: TypeAlias = Callable[[int, float], bool | None]
"""Told the count and the result of each evaluation of the likelihood; returns False to cancel."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """How a computation is run."""

    threads: int = 0
    """The most threads to use; 0 means every core. Native results do not depend on it."""
    memory_limit: int = 0
    """Jobs that need more bytes are refused; 0 means what the machine has."""
    backend: Literal["native", "cholmod"] = "native"
    ordering: Literal["automatic", "dissection", "amd", "metis"] = "automatic"
    expected_factorisations: int = 1
    """How many factorisations one analysis will serve. More justify a better ordering."""


@dataclass(frozen=True)
class Estimate:
    """A parameter or a coefficient. Under the method "bayes", these are posterior moments."""

    estimate: float
    sd: float
    """The standard error: 0 if fixed, and NaN on a boundary or if the data do not determine it."""
    on_boundary: bool
    """Whether the likelihood is highest at a limit of the parameter, such as a variance of 0."""


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """Each row as predicted from all the others."""

    means: Floats
    variances: Floats
    """Of the linear predictor, so without the noise."""
    log_densities: Floats
    """Of the value; NaN where it is missing."""
    log_score: float
    """The mean of those: higher is better."""


@dataclass(frozen=True)
class Trial:
    """A refinement that kriging tried, and kept if it gained the log-likelihood needed."""

    name: str
    gain: float
    needed: float
    is_kept: bool


@dataclass(frozen=True, eq=False)
class KrigingSummary:
    """What kriging fitted."""

    observations: int
    nodes: int
    is_on_lattice: bool
    resolution: float
    """The typical distance between nodes at the data."""
    times: Floats
    """The knots in time, if there is time. Dates are days since 1970."""
    log_likelihood: float
    parameters: dict[str, Estimate]
    coefficients: dict[str, Estimate]
    trials: list[Trial]
    looks_like_degrees: bool = False
    """Whether points that were taken as planar could be degrees over much of the globe."""


@dataclass(frozen=True, eq=False)
class MapLayer:
    """What a kriged map shows at one time."""

    points: Floats
    cell: tuple[float, float]
    """The width and height of the cell around each point; zeros if the points are scattered."""
    time: float | None
    mean: Floats
    sd: Floats


@dataclass(frozen=True, eq=False)
class Prediction:
    """Kriging's answer, with a value for each place."""

    mean: Floats
    sd: Floats
    """Of the field, with its covariates."""
    predictive_sd: Floats
    """Of a new measurement."""
    summary: KrigingSummary
    points: Floats | None = None
    """Where the predictions are, a row for each. None only in a pickle of format version 1."""
    times: Floats | NDArray[np.datetime64] | None = None
    map: Sequence[MapLayer] = ()
    """Empty unless it was asked for."""


@dataclass(frozen=True, eq=False)
class Inpainting:
    """Images of the given shape and units, neither rounded nor clipped."""

    mean: Floats
    sd: Floats | None
    """None unless it was asked for; 0 at known pixels that were not denoised."""
    samples: Floats
    """Its first axis counts the draws."""


@dataclass(frozen=True, eq=False)
class ArealResult:
    """Each row's linear predictor, without the log of its expected count, and the estimates."""

    mean: Floats
    sd: Floats
    lower: Floats
    """The 2.5% quantile."""
    upper: Floats
    """The 97.5% quantile."""
    risk: Floats | None
    """For Poisson data, the row's rate relative to what was expected: 1.3 means 30% more cases."""
    p_exceed: Floats | None
    """For Poisson data, the probability that the relative risk is above 1."""
    parameters: dict[str, Estimate]
    coefficients: dict[str, Estimate]
    log_likelihood: float
    log_score: float
    """The mean log density of a value, given all the others."""
    overall_rate: float | None = None
    """With an exposure, the counts' sum over the exposure's. Risks are relative to this rate."""
