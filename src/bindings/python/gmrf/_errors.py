"""The exceptions that the library raises."""

from collections.abc import Sequence
from typing import Literal

from numpy.linalg import LinAlgError


class Error(Exception):
    """The base of the library's exceptions."""

    places: Sequence[int] = ()
    """The nodes, rows or columns that the message is about. It may print only the first few."""


class InvalidInput(Error, ValueError):
    """An argument breaks its contract: a wrong size, a node out of range, NaN, asymmetry."""


class NotPositiveDefinite(Error, LinAlgError):
    """A precision is singular or indefinite. `places` are the nodes that move most freely."""

    cause: Literal["singular", "indefinite"]


class MemoryLimitExceeded(Error, MemoryError):
    """A job was refused, before allocating, because it would not fit in the memory limit."""

    needed_bytes: float


class NotConverged(Error):
    """The search for the parameters, or for the mode of the fields, did not reach an optimum."""


class Cancelled(Error):
    """The progress callback returned False. The object that was called remains usable."""
