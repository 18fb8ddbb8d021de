"""SelInv (Lin et al.), from PyPI's `selinv`, as a peer: selinv_peer.py MATRIX ORDER.

The package's Python function also analyses and factors. Its C functions are called instead, so
that only the inversion is timed.
"""

import ctypes
import sys
import time
from pathlib import Path

import numpy as np
import selinv._selinv_core
from arrays import read_array, read_matrix
from scipy.sparse import tril

LIBRARY = ctypes.CDLL(selinv._selinv_core.__file__)


def call(name: str, *arguments: int | np.ndarray) -> None:
    """Every argument is passed by address, as in Fortran."""
    arrays = [np.array(value, np.int32) if isinstance(value, int) else value for value in arguments]
    status = getattr(LIBRARY, name)(*(array.ctypes for array in arrays))
    if status < 0:
        sys.exit(f"{name} returned {status}")


def main() -> None:
    lower = tril(read_matrix(Path(sys.argv[1])), format="csc")
    with open(sys.argv[2], "rb") as stream:
        order = read_array(stream, np.int32)
    size, starts, rows = lower.shape[0], lower.indptr + 1, lower.indices + 1
    slot, entries, given_order, keep_quiet = 0, 0, 0, 0
    call("ldlt_preprocess__", slot, size, starts, rows, entries, given_order, order + 1)
    call("ldlt_fact__", slot, starts, rows, lower.data)
    variances = np.empty(size)
    start = time.perf_counter()
    call("ldlt_selinv__", slot, variances, keep_quiet)
    print("variances", time.perf_counter() - start)
    print("check_variance", variances[size // 2])
    print("check_trace", variances.sum())


if __name__ == "__main__":
    main()
