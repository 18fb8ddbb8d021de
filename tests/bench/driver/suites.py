"""What each suite measures on one case."""

import json
import os
import resource
import sys
import time
from importlib.util import find_spec
from pathlib import Path

from runner import Figures, Runner, warm_memory

ORDERINGS = ("amd", "metis")
# The nodes, points or pixels of the small input of `interfaces`.
SMALL_INPUT = 400
# A command is repeated until this many seconds have passed.
COMMAND_SECONDS = 0.08
SHARED_DATA = Path(os.environ.get("GMRF_SHARED_DATA", Path(__file__).parents[4] / "shared/data"))


def cholmod_sides(runner: Runner, task: str, case: str) -> dict[str, list[str | Path]]:
    return {
        f"cholmod {name}": runner.task(
            "cholmod", task, case, ordering=name, order_file=runner.order(case, name)
        )
        for name in ORDERINGS
    }


def job(runner: Runner, case: str, figures: Figures) -> None:
    sides = {
        "gmrf": runner.task("field", "job", case),
        "gmrf serial": runner.task("field", "job", case, threads=1),
    }
    runner.alternate(case, figures, sides | cholmod_sides(runner, "job", case), "job")


def large(runner: Runner, case: str, figures: Figures) -> None:
    job(runner, case, figures)
    ours = runner.order(case, "gmrf")
    sides = {"gmrf": runner.task("cholesky", "phases", case, order_file=ours)}
    for side, command in cholmod_sides(runner, "phases", case).items():
        if not (figures.beaten(side, "factor") and figures.beaten(side, "solve")):
            sides[side] = command
    for variant in ("classic", "two-level"):
        sides[f"pardiso {variant}"] = runner.task("pardiso", "phases", case, variant=variant)
    # These repeat each step themselves, so one turn is enough.
    runner.run(case, figures, sides)
    runner.run(case, figures, {"gmrf": runner.task("field", "samples", case)})
    runner.run(case, figures, {"gmrf": runner.task("cholmod", "count", case, order_file=ours)})


def inversion(runner: Runner, case: str, figures: Figures) -> None:
    ours = runner.task("cholesky", "phases", case, order_file=runner.order(case, "gmrf"))
    runner.run(case, figures, {"gmrf": ours})
    if find_spec("selinv") is None:
        return
    order = runner.order(case, "metis")
    if not order.exists():
        metis = runner.task("cholmod", "job", case, ordering="metis", order_file=order)
        runner.run(case, Figures(), {"cholmod metis": metis})
    peer = Path(__file__).with_name("selinv_peer.py")
    command = [sys.executable, "-B", peer, runner.matrix(case), order]
    if peers := os.environ.get("GMRF_PEERS"):  # For their newer OpenBLAS.
        command = ["env", f"LD_LIBRARY_PATH={peers}/lib", *command]
    runner.run(case, figures, {"selinv": command})


def small(runner: Runner, case: str, figures: Figures) -> None:
    sides = {"gmrf": runner.task("cholesky", "small", case)} | cholmod_sides(runner, "small", case)
    sides["eigen"] = runner.task("eigen", "small", case, order_file=runner.order(case, "metis"))
    runner.alternate(case, figures, sides, "first", "repeat")


def orderings(runner: Runner, case: str, figures: Figures) -> None:
    sides = {"gmrf": runner.task("field", "job", case)}
    for name in ORDERINGS:
        sides[f"gmrf {name}"] = runner.task("field", "job", case, ordering=name)
    runner.alternate(case, figures, sides)


def singular(runner: Runner, case: str, figures: Figures) -> None:
    sides = {
        "gmrf": runner.task("field", "sum-to-zero", case),
        "gmrf twin": runner.task("field", "proper-twin", case),
    }
    runner.alternate(case, figures, sides)


def update(runner: Runner, case: str, figures: Figures) -> None:
    runner.alternate(case, figures, {"gmrf": runner.task("field", "update", case)})


def likelihood(runner: Runner, case: str, figures: Figures) -> None:
    runner.alternate(case, figures, {"gmrf": runner.task("likelihood", "likelihood", case)})


def areal(runner: Runner, case: str, figures: Figures) -> None:
    """The whole program, on real counts in the columns y and E."""
    graph = SHARED_DATA / "graphs" / f"{case}.graph"
    if not graph.exists() or not runner.wanted("gmrf"):
        return
    command = [runner.build / "gmrf", "areal", graph, graph.with_suffix(".csv"), "--value", "y"]
    command += ["--expected", "E", "-o", runner.scratch / "out.csv", "--method"]
    for method in ("bayes", "reml") * runner.rounds:
        start = time.perf_counter()
        if runner.output(f"{case}: gmrf areal", [*command, method]) is not None:
            figures.keep("gmrf", method, time.perf_counter() - start)


def files(runner: Runner, case: str, figures: Figures) -> None:
    if not runner.wanted("gmrf"):
        return
    # Imported here because they take longer to load than a small suite takes to run.
    import numpy as np
    from arrays import read_matrix
    from scipy.io import mmwrite

    matrix = read_matrix(runner.matrix(case))
    precision, linear, output, report = (
        runner.scratch / name for name in ("Q.mtx", "linear.csv", "out.csv", "report.json")
    )
    mmwrite(precision, matrix, symmetry="symmetric")
    np.savetxt(linear, np.random.default_rng(0).normal(size=matrix.shape[0]), "%.17g")
    solve = [runner.build / "gmrf", "solve", precision, "--linear", linear, "-o", output]
    for _ in range(runner.rounds):
        if runner.output(f"{case}: gmrf solve", [*solve, "--report", report]) is None:
            return
        seconds = json.loads(report.read_text())["seconds"]
        for name in ("read", "write"):
            figures.keep("gmrf", name, seconds.pop(name))
        figures.keep("gmrf", "compute", sum(seconds.values()))


def scale(runner: Runner, case: str, figures: Figures) -> None:
    runner.alternate(case, figures, {"gmrf": runner.task("field", "job", case)})


def building(runner: Runner, case: str, figures: Figures) -> None:
    runner.run(case, figures, {"gmrf": [runner.program("building"), *case.split("-")]})


def krige(runner: Runner, case: str, figures: Figures) -> None:
    if not runner.wanted("gmrf"):
        return
    from kriging import scores, write_scattered  # NumPy is slow to load.

    data, output = runner.scratch / "data.csv", runner.scratch / "out.csv"
    if case == "satellite":
        data = SHARED_DATA / "satellite" / "satellite.csv"
        if not data.exists():
            runner.notes.append("The satellite competition is skipped: its data are absent")
            return
        for task in ("job", "phases"):  # The first saves the orders that the second reads.
            runner.run("matern-500", figures, cholmod_sides(runner, task, "matern-500"))
    else:
        write_scattered(data, int(case.removeprefix("scattered-")))
    command = [runner.build / "gmrf", "krige", data, "--x", "lon", "--y", "lat", "--value", "train"]
    start = time.perf_counter()
    if runner.output(f"{case}: gmrf krige", [*command, "-o", output]) is not None:
        figures["gmrf"] = {"seconds": time.perf_counter() - start} | scores(output)


def span(runner: Runner, case: str, figures: Figures) -> None:
    runner.alternate(case, figures, {"gmrf": runner.task("span", "span", case)})


def image_files(runner: Runner, case: str) -> tuple[Path, Path] | None:
    from images import save_case  # scikit-image is slow to load.

    text = SHARED_DATA / "images" / "text_mask_inverted.png"
    if case.endswith("text") and not text.exists():
        runner.notes.append(f"There is no {text}")
        return None
    return save_case(case, runner.scratch, text)


def inpaint(runner: Runner, case: str, figures: Figures) -> None:
    if files := image_files(runner, case):
        sides: dict[str, list[str | Path]] = {
            "gmrf": [runner.program("inpaint"), *files],
            "skimage": [sys.executable, "-B", Path(__file__).with_name("images.py"), *files],
        }
        runner.alternate(case, figures, sides)


def photograph(runner: Runner, case: str, figures: Figures) -> None:
    if not runner.wanted("gmrf") or not (files := image_files(runner, case)):
        return
    output = files[0].with_stem("output")
    copy = [runner.program("inpaint"), files[0], "--copy-to", output]
    for _ in range(runner.rounds):
        warm_memory()
        runner.run(case, figures, {"gmrf": copy})
        warm_memory()
        command = [runner.build / "gmrf", "inpaint", *files, "-o", output]
        start = time.perf_counter()
        _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
        if status != 0:
            runner.failures.append(f"{case}: gmrf inpaint ended with wait status {status}")
            return
        figures.keep("gmrf", "command", time.perf_counter() - start)
        # A child's peak starts from its parent's, so a smaller one cannot be measured.
        if usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
            figures.keep("gmrf", "memory", 1024 * usage.ru_maxrss)


def python(runner: Runner, case: str, figures: Figures) -> None:
    script = ["-B", Path(__file__).with_name("python_sides.py"), runner.matrix(case)]
    sides = {
        "gmrf": ["env", f"PYTHONPATH={runner.build / 'python'}", sys.executable, *script],
        "gmrf C++": runner.task("cholesky", "small", case),
    }
    peers = os.environ.get("GMRF_PEERS", "")
    if peers and any(Path(peers).glob("lib/python*/site-packages/sksparse")):
        for name in ORDERINGS:
            for threads in sorted({1, len(os.sched_getaffinity(0))}):
                limits = ["env", "OMP_NUM_THREADS=1", f"OPENBLAS_NUM_THREADS={threads}"]
                sides[f"sksparse {name} {threads}"] = [
                    *limits,
                    f"{peers}/bin/python",
                    *script,
                    name,
                ]
    else:
        runner.notes.append(f"{case}: scikit-sparse is not among the peers")
    runner.alternate(case, figures, sides, "whole", "repeat")


def interfaces(runner: Runner, case: str, figures: Figures) -> None:
    from interfaces import KINDS  # NumPy is slow to load.

    kind, _, large = case.rpartition("-")
    if kind not in KINDS or not large.isdigit() or int(large) < SMALL_INPUT:
        sys.exit(f"a case is one of {', '.join(KINDS)}, and a size from {SMALL_INPUT}: days-5000")
    if not runner.wanted("gmrf"):
        return
    script = Path(__file__).with_name("interface_sides.py")
    python = ["env", f"PYTHONPATH={runner.build / 'python'}", sys.executable, "-B", script]
    program = runner.program("interfaces")
    for label, size in {
        "small": SMALL_INPUT,
        "large": int(large),
        "tenfold": 10 * int(large),
    }.items():
        inputs = KINDS[kind](size, runner.scratch)
        saved = inputs.save(runner.scratch)
        flags = [f"--{file.name}={file}" for file in saved]
        sides = {"C++": [program, inputs.task, *flags], "Python": [*python, inputs.task, *saved]}
        if inputs.task == "field":
            sides["C"] = [program, "field-in-c", *flags]
        for side, command in sides.items():
            if label == "tenfold":
                warm_memory()
            runner.run(f"{kind}-{size}", figures, {f"gmrf {side} {label}": command})
        for feature, arguments in inputs.commands.items():
            command = [(runner.build / "gmrf").resolve(), *arguments.split()]
            end = time.perf_counter() + COMMAND_SECONDS
            while (start := time.perf_counter()) < end:
                if (
                    runner.output(f"{kind}-{size}: gmrf {arguments}", command, runner.scratch)
                    is None
                ):
                    break
                figures.keep(f"gmrf command {label}", feature, time.perf_counter() - start)


def poses(runner: Runner, case: str, figures: Figures) -> None:
    data = SHARED_DATA
    graph, jacobians = Path(data, "slam", f"{case}.g2o"), runner.scratch / f"{case}.jacobians"
    if not graph.exists():
        runner.notes.append(f"There is no {graph}")
        return
    sides: dict[str, list[str | Path]] = {"gmrf": [runner.program("poses"), graph, jacobians]}
    if runner.program("ceres").exists():
        sides["ceres"] = [runner.program("ceres"), jacobians]
    if find_spec("gtsam") is not None:
        sides["gtsam"] = [sys.executable, Path(__file__).with_name("gtsam_peer.py"), jacobians]
    runner.run(case, figures, sides)


def on_ranks(runner: Runner, case: str, figures: Figures, side: str, ranks: int, task: str) -> None:
    """Runs a task of the distributed tier once, if that was built."""
    program = runner.program("distributed")
    if not program.exists():
        runner.notes.append(f"{case} is left out of the distributed tier: PETSc was not found")
        return
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
    launcher += ["--mca", "mpi_yield_when_idle", "1", "--mca", "btl", "self,vader"]
    launcher += ["--mca", "pml", "ob1", "--mca", "oob_tcp_if_include", "lo"]
    launcher += ["-x", "OMP_NUM_THREADS=1", "-x", "OPENBLAS_NUM_THREADS=1", "-n", str(ranks)]
    runner.run(case, figures, {side: [*launcher, program, task, case.rpartition("-")[2]]})


def distributed(runner: Runner, case: str, figures: Figures) -> None:
    on_ranks(runner, case, figures, "gmrf", len(os.sched_getaffinity(0)), "cube")
    on_ranks(runner, case, figures, "gmrf exact", 1, "exact")


def multigrid(runner: Runner, case: str, figures: Figures) -> None:
    on_ranks(runner, case, figures, "gmrf", 1, "matern")
