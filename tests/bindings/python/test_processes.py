"""Threads, signals, pickles, other processes and the installed command."""

import copy
import multiprocessing
import pickle
import signal
import subprocess
import sys
import sysconfig
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import gmrf
import numpy as np
import pytest
from oracles import PATH, TRIDIAGONAL, assert_close, laplacian, lattice
from scipy import io, sparse

PATIENCE = 120


def fields():
    means = np.random.default_rng(0).normal(size=(25, 2))
    options = gmrf.Options(threads=1, ordering="amd", memory_limit=2**40)
    proper = gmrf.Field(lattice(5), means, options=options)
    islands = gmrf.Field.canonical(sparse.block_diag([PATH, PATH]), [1, 0, -1, 0, 0, 0])
    return {
        "plain": gmrf.Field(TRIDIAGONAL),
        "fixed": proper.condition([3, 20], means[:2]).observe([4], 1, sd=0.1),
        "all fixed": gmrf.Field(TRIDIAGONAL).condition([0, 1, 2], [4, 5, 6]),
        "constrained": proper.constrain(np.ones((2, 25)), 3).condition(0, 1),
        "marginal": proper.sum_to_zero().marginal([9, 2, 4]),
        "intrinsic": islands.with_null_space(np.repeat(np.eye(2), 3, axis=0)).sum_to_zero(),
    }


@pytest.mark.parametrize("name", fields())
def test_a_pickled_field_gives_the_same_answers(name):
    field = fields()[name]
    twin = pickle.loads(pickle.dumps(field))
    assert twin.options == field.options
    assert twin.log_determinant() == field.log_determinant()
    for question in (gmrf.Field.mean, gmrf.Field.variances, lambda each: each.sample(2, 5)):
        assert np.array_equal(question(twin), question(field))


def test_a_pickle_keeps_a_declared_null_space():
    twin = copy.deepcopy(gmrf.Field(PATH).with_null_space(np.ones(3)))
    assert_close(twin.log_determinant(), np.log(3))


def test_other_values_pickle():
    joint = pickle.loads(pickle.dumps(gmrf.DenseGaussian([1, 2, 3], TRIDIAGONAL)))
    assert_close(joint.covariance(), TRIDIAGONAL)


def test_a_stored_field_that_is_cut_short_or_newer_is_refused():
    state = fields()["constrained"].__getstate__()

    def load(data):
        gmrf.Field.__new__(gmrf.Field).__setstate__(data)

    for end in range(0, len(state), 7):
        with pytest.raises(gmrf.InvalidInput, match="cut short"):
            load(state[:end])
    with pytest.raises(gmrf.InvalidInput, match="stored in format 3, .* reads formats 1 to 2"):
        load(state[:8] + (3).to_bytes(8, sys.byteorder) + state[16:])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize("backend", ["native", "cholmod"])
def test_children_work_after_the_parent_has_used_threads(method, backend):
    field = gmrf.Field(lattice(20, 3), options=gmrf.Options(backend=backend))
    expected = field.variances()
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert_close(pool.apply_async(gmrf.Field.variances, [field]).get(PATIENCE), expected)


def test_an_error_comes_back_from_a_child_whole():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        error = pool.submit(gmrf.Field.variances, gmrf.Field(PATH)).exception(PATIENCE)
    assert isinstance(error, gmrf.NotPositiveDefinite)
    assert (error.cause, sorted(error.places)) == ("singular", [0, 1, 2])


def test_threads_share_a_field():
    field = gmrf.Field(lattice(100))
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: field.variances(progress=lambda *_: None), range(8)))
    assert all(np.array_equal(answer, answers[0]) for answer in answers)


def test_other_threads_run_during_a_call():
    field = gmrf.Field(lattice(200), options=gmrf.Options(threads=1))
    events = []

    def work():
        field.variances()
        events.append("finished")

    # With this interval, a thread that holds the GIL keeps it until it gives it up.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(PATIENCE)
    try:
        worker = threading.Thread(target=work)
        worker.start()
        events.append("ran")
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert events == ["ran", "finished"]


def test_progress_reports_cancels_and_raises():
    field = gmrf.Field(lattice(10))
    with pytest.raises(gmrf.Cancelled):
        field.variances(progress=lambda phase, _: phase != "analyse")
    with pytest.raises(ZeroDivisionError):
        field.variances(progress=lambda *_: 1 / 0)
    phases = set()
    variances = field.variances(progress=lambda phase, _: phases.add(phase))
    assert phases >= {"analyse", "factor", "variances"}
    assert_close(variances, np.linalg.inv(lattice(10).toarray()).diagonal())


def test_a_factor_cannot_change_while_it_is_read():
    factor = gmrf.Cholesky(TRIDIAGONAL)
    with pytest.raises(gmrf.Error, match="in use"):
        factor.inverse_diagonal(progress=lambda *_: factor.refactor(2 * TRIDIAGONAL))
    assert_close(factor.solve([0, 0, 4]), [1, 2, 3])


def test_ctrl_c_stops_a_factorisation_before_its_end():
    # In this order, the factor is a band of 10¹¹ operations.
    precision = lattice(40, 3)
    options = gmrf.Options(threads=1)
    factor = gmrf.Cholesky(analysis=gmrf.Analysis(precision, order=range(40**3), options=options))
    timer = threading.Timer(0.05, signal.raise_signal, [signal.SIGINT])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            factor.refactor(precision)
            time.sleep(PATIENCE)
    finally:
        signal.signal(signal.SIGINT, previous)
    with pytest.raises(gmrf.Error, match="no factor"):
        factor.log_determinant()


def test_the_command_is_installed(tmp_path):
    command = Path(sysconfig.get_path("scripts"), "gmrf")
    io.mmwrite(tmp_path / "Q.mtx", laplacian(3, 1))
    table = subprocess.check_output(
        [command, "solve", tmp_path / "Q.mtx", "--sum-to-zero", "-o", "-"]
    )
    deviations = np.loadtxt(table.decode().splitlines(), delimiter=",", skiprows=1)[:, 2]
    assert_close(deviations**2, np.array([5, 2, 5]) / 9)
    assert gmrf.__version__ in subprocess.check_output([command, "--version"], text=True)
