"""Checks and conversions between what callers have and what the compiled module reads.

An array of the right type and layout is passed on as it is. `name` is the argument's, for errors.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from gmrf._errors import InvalidInput
from gmrf._records import Floats, Matrix, Sparse

_INDEX_TYPES = (np.dtype(np.int32), np.dtype(np.int64))
# The compiled module reads these kinds of matrix by itself.
BY_ROWS: dict[type, bool] = {
    sparse.csc_array: False,
    sparse.csc_matrix: False,
    sparse.csr_array: True,
    sparse.csr_matrix: True,
}
Indices = NDArray[np.signedinteger[Any]]


def _rectangular(value: object, name: str) -> NDArray[Any]:
    try:
        return np.asarray(value)
    except ValueError as error:
        raise InvalidInput(f"{name} is not a rectangular array") from error


def _numbers(value: object, name: str) -> NDArray[Any]:
    """The value as an array of real numbers. What is masked becomes NaN."""
    if type(value) is not np.ndarray:
        if isinstance(value, np.ma.MaskedArray) and value.dtype.kind in "fiub" and value.mask.any():
            value = np.where(value.mask, np.nan, value.data)
        elif sparse.issparse(value):
            value = value.toarray()  # type: ignore[attr-defined]
    array = _rectangular(value, name)
    if array.dtype.kind not in "fiub":
        held = f"{array.dtype} values" if array.ndim else type(value).__name__
        raise TypeError(f"{name} must hold real numbers, not {held}")
    return array


def _packed(array: NDArray[Any], dtype: np.dtype[Any] | type) -> NDArray[Any]:
    """The array in aligned, contiguous columns."""
    array = np.asfortranarray(array, dtype)
    return array if array.flags.aligned else array.copy("F")


def dense(value: ArrayLike, name: str, rows: int, most_axes: int) -> Floats:
    """A vector or a matrix. If `rows` is not negative, a number stands for that many."""
    array = _numbers(value, name)
    if array.ndim == 0 and rows >= 0:
        array = np.full(rows, array)
    if not 1 <= array.ndim <= most_axes:
        wanted = "a vector" if most_axes == 1 else "a vector or a matrix"
        raise InvalidInput(f"{name} must be {wanted}, but has shape {array.shape}")
    return _packed(array, np.float64)


def _indices(array: NDArray[Any], name: str) -> Indices:
    if array.ndim != 1:
        raise InvalidInput(f"{name} must be a vector, but has shape {array.shape}")
    if array.dtype in _INDEX_TYPES:
        return _packed(array, array.dtype)
    if array.dtype.kind not in "iu" and array.size:
        raise TypeError(f"{name} must hold integers, not {array.dtype} values")
    return _packed(array, np.int64)


def nodes(value: ArrayLike, name: str, size: int) -> Indices:
    """A list of nodes. If `size` is not negative, a Boolean mask of that length will do."""
    array = np.atleast_1d(_numbers(value, name))
    if array.dtype.kind == "b" and size >= 0:
        if array.shape != (size,):
            raise InvalidInput(
                f"{name} is a mask of shape {array.shape}, but there are {size} nodes"
            )
        array = np.flatnonzero(array)
    return _indices(array, name)


def texts(cells: ArrayLike) -> list[str]:
    """A column as text, which is empty where a cell is missing."""
    array = np.asarray(cells, object)
    if array.ndim != 1:
        raise InvalidInput(f"a column must be a vector, but has shape {array.shape}")
    return ["" if each in ("None", "nan", "<NA>", "NaT") else each for each in map(str, array)]


def _keys(table: object) -> list[Any]:
    """Those of a mapping of columns, a data frame or a structured array; else none."""
    if isinstance(table, Mapping):
        return list(table)
    if isinstance(table, np.ndarray):
        return list(table.dtype.names or ())
    return list(getattr(table, "columns", ()))


def headings(table: object) -> list[str]:
    """The names of a table's columns. A plain array has none."""
    return [str(key) for key in _keys(table)]


def id_columns(value: object, name: str) -> tuple[list[tuple[str, list[str]]], str]:
    """A table's columns as text, and the name of that of ids. A plain sequence is that column."""
    table: Any = value
    if not _keys(table):
        return [("ids", texts(table))], "ids"
    return [(str(key), texts(table[key])) for key in _keys(table)], name


def _typed(column: ArrayLike, name: str) -> Floats | list[str]:
    """The column's numbers, or else its text."""
    kind = np.asarray(column).dtype.kind
    if str(getattr(column, "dtype", "")) == "category":
        return texts(column)
    if kind == "M":
        return texts(np.datetime_as_string(np.asarray(column).astype("datetime64[us]")))
    if kind not in "OUT":
        return dense(column, name, -1, 1)
    cells = texts(column)
    try:
        return np.array([cell or "nan" for cell in cells], np.float64)
    except ValueError:
        return cells


def typed_columns(value: object, name: str, wanted: list[str]) -> list[Floats | list[str]]:
    """The columns of a table or an array. Of a table, only those `wanted`, if there are any."""
    table: Any = value
    if keys := {str(key): key for key in _keys(table)}:
        if absent := [heading for heading in wanted if heading not in keys]:
            raise InvalidInput(f'{name} has no column "{absent[0]}"')
        return [_typed(table[keys[heading]], name) for heading in wanted or keys]
    array = table if hasattr(table, "dtype") else _rectangular(table, name)
    if array.ndim == 2 and array.dtype.kind not in "fiub":
        return [_typed(column, name) for column in array.T]
    return [_typed(array, name)] if array.ndim == 1 else list(dense(array, name, -1, 2).T)


def to_dates(days: Floats) -> NDArray[np.datetime64]:
    """From days since 1970, to the second."""
    return np.rint(days * 86_400).astype(np.int64).astype("datetime64[s]")


def is_matrix(value: Matrix, name: str) -> bool:
    """Whether an argument that may be a matrix or a list of nodes is the former."""
    return sparse.issparse(value) or _numbers(value, name).ndim > 1


def compressed(
    value: Matrix, name: str, vector_is_row: bool
) -> tuple[int, int, bool, Indices, Indices, Floats]:
    """Rows, columns, whether it is stored by rows, starts, indices and values."""
    matrix: Any = value if sparse.issparse(value) else _numbers(value, name)
    if matrix.dtype.kind not in "fiub":
        raise TypeError(f"{name} must hold real numbers, not {matrix.dtype} values")
    if len(matrix.shape) == 1:
        matrix = matrix.reshape((1, -1) if vector_is_row else (-1, 1))
    if len(matrix.shape) != 2:
        raise InvalidInput(f"{name} must be a matrix, but has shape {matrix.shape}")
    if getattr(matrix, "format", None) not in ("csc", "csr"):
        matrix = sparse.csc_array(matrix.astype(np.float64, copy=False))
    if matrix.data.shape != matrix.indices.shape:
        raise InvalidInput(f"{name} has different numbers of indices and values")
    return (
        matrix.shape[0],
        matrix.shape[1],
        matrix.format == "csr",
        _indices(matrix.indptr, name),
        _indices(matrix.indices, name),
        _packed(matrix.data, np.float64),
    )


def to_scipy(
    rows: int, columns: int, by_rows: bool, starts: Indices, indices: Indices, values: Floats
) -> Sparse:
    """A matrix that takes over these arrays, with 32-bit indices if they suffice."""
    if values.size <= np.iinfo(np.int32).max:
        starts = starts.astype(np.int32)
    kind: Any = sparse.csr_array if by_rows else sparse.csc_array
    matrix: Sparse = kind((values, indices, starts), shape=(rows, columns)).tocsc()
    return matrix


def to_draws(columns: Floats, channels: int) -> Floats:
    """From a column for each channel of each draw to the axes (draw, node[, channel])."""
    if channels == 1:
        return columns.T
    size, count = columns.shape
    return columns.T.reshape(count // channels, channels, size).transpose(0, 2, 1)


def from_draws(value: ArrayLike, size: int, channels: int) -> Floats:
    """The reverse of to_draws."""
    array = _numbers(value, "normals")
    draw = (size,) if channels == 1 else (size, channels)
    if array.ndim == 0 or array.shape[1:] != draw:
        wanted = ", ".join(map(str, draw))
        raise InvalidInput(f"normals must have shape (count, {wanted}), not {array.shape}")
    count = len(array)
    return array.reshape(count, size, channels).transpose(0, 2, 1).reshape(count * channels, size).T


def row_by_row(value: ArrayLike, name: str, columns: int) -> NDArray[Any]:
    """The elements of a matrix that must have this many columns."""
    array = _numbers(value, name)
    if array.ndim != 2 or array.shape[1] != columns:
        raise InvalidInput(f"{name} must have {columns} columns, but has shape {array.shape}")
    return array.ravel()


def image_copy(image: ArrayLike, name: str) -> Floats:
    """A copy of the image, row by row."""
    pixels = np.array(_numbers(image, name), np.float64, order="C")
    if pixels.ndim not in (2, 3):
        raise InvalidInput(f"{name} must have two or three axes, but has shape {pixels.shape}")
    return pixels


def mask_of(missing: ArrayLike, pixels: Floats) -> NDArray[np.uint8]:
    """1 at each of the pixels that is missing."""
    mask = _numbers(missing, "missing") != 0
    if mask.shape != pixels.shape[:2]:
        raise InvalidInput(f"missing has shape {mask.shape}, but the image has {pixels.shape}")
    return np.ascontiguousarray(mask, np.uint8)
