"""The files that worker.cpp reads and writes: a series of arrays, each after its 64-bit length."""

from pathlib import Path
from typing import BinaryIO

import numpy as np
from scipy.sparse import csc_array


def read_array(stream: BinaryIO, kind: type) -> np.ndarray:
    return np.fromfile(stream, kind, np.fromfile(stream, np.int64, 1)[0])


def write_arrays(file: Path, *arrays: np.ndarray) -> None:
    with file.open("wb") as stream:
        for array in arrays:
            np.int64(array.size).tofile(stream)
            array.tofile(stream)


def read_matrix(file: Path) -> csc_array:
    with file.open("rb") as stream:
        starts, rows, values = (read_array(stream, kind) for kind in (np.int32, np.int32, float))
    return csc_array((values, rows, starts))
