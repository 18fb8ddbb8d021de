"""Small matrices, and what dense NumPy says of them."""

import numpy as np
from scipy import sparse

PATH = np.array([[1.0, -1, 0], [-1, 2, -1], [0, -1, 1]])
TRIDIAGONAL = np.array([[2.0, -1, 0], [-1, 2, -1], [0, -1, 2]])


def laplacian(side, dimensions=2):
    """Of a square or cubic lattice with free edges."""
    differences = sparse.eye(side - 1, side, 1) - sparse.eye(side - 1, side)
    line = total = differences.T @ differences
    for _ in range(dimensions - 1):
        total = sparse.kronsum(total, line)
    return sparse.csc_array(total)


def lattice(side, dimensions=2):
    """A proper precision on that lattice."""
    return sparse.csc_array(laplacian(side, dimensions) + 0.1 * sparse.eye(side**dimensions))


def assert_close(found, expected, tolerance=1e-10):
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)
