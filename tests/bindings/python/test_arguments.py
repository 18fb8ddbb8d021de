"""Whatever is passed is converted or refused with a message that names it."""

import enum
import tracemalloc

import gmrf
import numpy as np
import pytest
from oracles import TRIDIAGONAL, assert_close, lattice
from scipy import sparse


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("layout", ["csc", "csr", "coo", "lil", "dok", "dia", "bsr"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int8])
def test_every_sparse_format_is_read(kind, layout, dtype):
    matrix = getattr(sparse, f"{layout}_{kind}")(np.triu(TRIDIAGONAL).astype(dtype))
    assert_close(gmrf.Cholesky(matrix, triangle="upper").solve([0, 0, 4]), [1, 2, 3])


@pytest.mark.parametrize("starts", [np.int32, np.int64, np.uint8])
@pytest.mark.parametrize("indices", [np.int32, np.int64, np.uint64, ">i4"])
def test_every_index_type_is_read(starts, indices):
    matrix = sparse.csc_array(TRIDIAGONAL)
    matrix.indptr, matrix.indices = matrix.indptr.astype(starts), matrix.indices.astype(indices)
    fixed = gmrf.Field(matrix).condition(np.array([2, 9], indices)[::2], [3])
    assert_close(fixed.mean(), [1, 2, 3])


def awkward_vectors():
    plain = np.array([0.0, 0, 4])
    return [
        (0, 0, 4),
        plain.astype(np.float16),
        plain.astype(">f8"),
        plain.astype(plain.dtype.newbyteorder("<")),
        np.broadcast_to(plain, 3),
        np.array([4.0, 0, 0])[::-1],
        np.repeat(plain, 2)[::2],
        np.frombuffer(b"x" + plain.tobytes(), offset=1),
        np.ma.array(plain),
    ]


@pytest.mark.parametrize("vector", awkward_vectors())
def test_awkward_vectors_are_converted_and_left_alone(vector):
    assert_close(gmrf.Cholesky(TRIDIAGONAL).solve(vector), [1, 2, 3])
    assert_close(gmrf.Field.canonical(TRIDIAGONAL, vector).mean(), [1, 2, 3])
    assert list(vector) == [0, 0, 4]


def test_arrays_of_the_right_type_are_not_copied():
    def numpy_peak(matrix, mean):
        tracemalloc.start()
        gmrf.Field(matrix, mean)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    mean = np.zeros(100**2)
    assert numpy_peak(lattice(100), mean) < mean.nbytes / 4
    assert numpy_peak(lattice(100).tocsr(), mean) < mean.nbytes / 4
    assert numpy_peak(lattice(100), mean.astype(np.float32)) >= mean.nbytes


def test_a_field_shares_nothing_with_its_caller():
    matrix, mean = sparse.csc_array(TRIDIAGONAL), np.ones(3)
    field = gmrf.Field(matrix, mean)
    for array in (matrix.data, mean, field.mean(), field.precision().data):
        array[:] = np.nan
    assert_close(field.mean(), np.ones(3))
    assert_close(field.precision().toarray(), TRIDIAGONAL)


def test_empty_arguments_are_accepted():
    field = gmrf.Field(TRIDIAGONAL).condition([], []).observe([], [], sd=1)
    assert_close(field.variances(), [0.75, 1, 0.75])
    assert field.covariances([], []).shape == (0,)
    assert field.null_space().shape == (3, 0)
    assert field.condition([0, 1, 2], 1).precision().shape == (0, 0)
    assert gmrf.Cholesky(TRIDIAGONAL).solve(np.empty((3, 0))).shape == (3, 0)


def damaged(**parts):
    matrix = sparse.csc_array(TRIDIAGONAL)
    for name, values in parts.items():
        setattr(matrix, name, np.array(values))
    return matrix


@pytest.mark.parametrize(
    ("precision", "error", "message"),
    [
        ("Q.mtx", TypeError, "precision must hold real numbers, not str"),
        (None, TypeError, "precision"),
        (sparse.csc_array(TRIDIAGONAL + 0j), TypeError, "not complex128"),
        ([[1, 2], [3]], gmrf.InvalidInput, "not a rectangular array"),
        (np.ones((2, 2, 2)), gmrf.InvalidInput, r"shape \(2, 2, 2\)"),
        (np.ones((2, 3)), gmrf.InvalidInput, "not square"),
        (np.tril(TRIDIAGONAL), gmrf.InvalidInput, "only its lower triangle"),
        (np.diag([1, np.nan]), gmrf.InvalidInput, r"NaN at \(1, 1\)"),
        (damaged(data=[1.0]), gmrf.InvalidInput, "different numbers of indices and values"),
        (damaged(indptr=[0, 2]), gmrf.InvalidInput, "wrong length"),
        (damaged(indptr=[0, 2, 5, 99]), gmrf.InvalidInput, "outside its arrays"),
        (damaged(indices=[0, 1, 0, 1, 2, 1, 7]), gmrf.InvalidInput, r"entry at \(7, 2\)"),
        (damaged(indices=[0.0] * 7), TypeError, "must hold integers"),
    ],
)
def test_a_bad_precision_is_refused(precision, error, message):
    for make in (gmrf.Field, gmrf.Cholesky, gmrf.Cholesky(TRIDIAGONAL).refactor):
        with pytest.raises(error, match=message):
            make(precision)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda f: f.condition([0.5], 1), TypeError, "nodes must hold integers"),
        (lambda f: f.condition([-1], 1), ValueError, "node -1 .* out of range"),
        (lambda f: f.condition([True, False], 1), ValueError, "mask of shape"),
        (lambda f: f.condition([[0]], 1), ValueError, "nodes must be a vector"),
        (lambda f: f.condition([0, 1], [1, 2, 3]), ValueError, "3 values, but 2"),
        (lambda f: f.condition([0], np.ma.array([1], mask=True)), ValueError, "NaN"),
        (lambda f: f.observe([0], [1]), TypeError, "either sd or precision"),
        (lambda f: f.observe([0], [1], sd=-1), ValueError, "positive"),
        (lambda f: f.variances(np.ones((1, 4))), ValueError, "4 columns"),
        (lambda f: f.covariances([0, 1], [0]), ValueError, "2"),
        (lambda f: f.covariance_blocks(0), ValueError, "block"),
        (lambda f: f.sample(-1, 0), ValueError, "-1"),
        (lambda f: f.sample_from(np.ones(3)), ValueError, r"shape \(count, 3\)"),
        (lambda f: f.log_density([1j, 0, 0]), TypeError, "point must hold real"),
        (lambda f: f.product(None, [0]), TypeError, "incompatible"),
        (lambda f: f.mean(progress=3), TypeError, "not callable"),
        (lambda f: gmrf.Cholesky(TRIDIAGONAL).solve([1, 2]), ValueError, "2 values, but 3"),
        (lambda f: gmrf.Cholesky(TRIDIAGONAL).refactor(np.eye(3), shift=[]), ValueError, "empty"),
        (lambda f: gmrf.Field(TRIDIAGONAL, triangle="L"), ValueError, "one of 'whole', 'lower'"),
        (lambda f: gmrf.Field(TRIDIAGONAL, options={}), TypeError, "gmrf.Options"),
        (lambda f: gmrf.Field([[1]], options=gmrf.Options(threads=-1)), ValueError, "threads"),
        (lambda f: gmrf.DenseGaussian([0, 0], np.eye(3)), ValueError, "3"),
    ],
)
def test_a_bad_argument_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call(gmrf.Field(TRIDIAGONAL))


def test_a_choice_may_be_any_kind_of_string():
    class Triangle(str, enum.Enum):
        LOWER = "lower"

    for lower in (np.str_("lower"), Triangle.LOWER):
        factor = gmrf.Cholesky([[2, 0], [1, 2]], triangle=lower)
        assert factor.log_determinant() == pytest.approx(np.log(3))


@pytest.mark.parametrize("result", [None, 1.0, ["1"]])
def test_a_callback_with_a_wrong_result_is_refused(result):
    with pytest.raises(TypeError, match="coefficients must be a sequence of numbers"):
        gmrf.models.linear([TRIDIAGONAL], lambda theta: result, []).precision()


def test_the_memory_limit_is_a_memory_error():
    with pytest.raises(MemoryError) as caught:
        gmrf.Field(lattice(30), options=gmrf.Options(memory_limit=1000)).variances()
    assert caught.value.needed_bytes > 1000
