"""Sparse Gaussian Markov random fields, on NumPy and SciPy arrays."""

from gmrf import _core, _pickling, models  # noqa: F401
from gmrf._core import (
    Analysis,
    Cholesky,
    DenseGaussian,
    Field,
    Fit,
    Graph,
    Grid,
    Kriging,
    MarginalLikelihood,
    Marginals,
    Mesh,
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
from gmrf._records import (
    ArealResult,
    Estimate,
    Inpainting,
    KrigingSummary,
    LeaveOneOut,
    Options,
    Prediction,
    Trial,
)
from gmrf._workflows import inpaint, krige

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
    "Grid",
    "Inpainting",
    "InvalidInput",
    "Kriging",
    "KrigingSummary",
    "LeaveOneOut",
    "MarginalLikelihood",
    "Marginals",
    "MemoryLimitExceeded",
    "Mesh",
    "Model",
    "NotConverged",
    "NotPositiveDefinite",
    "Options",
    "Parameter",
    "Prediction",
    "Regression",
    "Trial",
    "areal",
    "inpaint",
    "krige",
    "models",
]
