"""Sparse Gaussian Markov random fields, on NumPy and SciPy arrays."""

from gmrf import _core, _pickling, models  # noqa: F401
from gmrf._core import (
    Analysis,
    Cholesky,
    DenseGaussian,
    Field,
    Fit,
    Graph,
    MarginalLikelihood,
    Marginals,
    Model,
    Parameter,
    Regression,
    areal,
)
from gmrf._errors import (
    Cancelled,
    Error,
    InvalidInput,
    MemoryLimitExceeded,
    NotConverged,
    NotPositiveDefinite,
)
from gmrf._records import ArealResult, Estimate, Inpainting, LeaveOneOut, Options
from gmrf._workflows import inpaint

__version__: str = _core.version()

__all__ = [
    "Analysis",
    "ArealResult",
    "Cancelled",
    "Cholesky",
    "DenseGaussian",
    "Error",
    "Estimate",
    "Field",
    "Fit",
    "Graph",
    "Inpainting",
    "InvalidInput",
    "LeaveOneOut",
    "MarginalLikelihood",
    "Marginals",
    "MemoryLimitExceeded",
    "Model",
    "NotConverged",
    "NotPositiveDefinite",
    "Options",
    "Parameter",
    "Regression",
    "areal",
    "inpaint",
    "models",
]
