"""Measures gmrf beside its peers. See tests/bench/README.md."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import suites
import tables
from report import Cases, Report
from runner import Figures, Runner

# Each suite, with the group of cases or the cases that it takes by default. `job` is the first
# part of `large`.
SUITES: dict[str, str | list[str]] = {
    "job": "large",
    "large": "large",
    # SelInv is slow on the other large cases.
    "inversion": ["lattice-1000", "matern-500", "mesh-250000", "cube-40"],
    "small": "small",
    "orderings": "awkward",
    "singular": "singular",
    "update": ["lattice-1000"],
    "likelihood": ["lattice-1000", "matern-500", "mesh-250000", "space-time-30"],
    "areal": ["nyc1921"],
    "files": "large",
    "scale": ["lattice-1000", "lattice-1778", "lattice-3163"],
    "span": "large",
    "inpaint": [
        *(f"{name}-50" for name in ("camera", "astronaut", "coffee", "chelsea")),
        *(
            f"{name}-{mask}"
            for mask in ("90", "hole", "text", "scratches")
            for name in ("camera", "astronaut")
        ),
    ],
    "photograph": ["png-scratches", "jpg-scratches", "png-50"],
    "python": ["lattice-10", "matern-32", "mesh-10000", "matern-500", "lattice-1000", "cube-40"],
    "interfaces": [
        *(f"{kind}-30000" for kind in ("stencil", "neighbours", "days")),
        *("regions-3000", "points-4000", "pixels-250000"),
    ],
    "building": ["matern-1000", "anisotropic-1000", "mesh-1000000"],
    "krige": ["satellite", "scattered-1000000"],
    "poses": ["sphere2500", "city10000"],
    "distributed": ["cube-100", "cube-200"],
    "multigrid": ["matern-128", "matern-256", "matern-512"],
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)} (default: all)")
    add("--case", nargs="+", help="in place of the suite's own, at any size: lattice-300")
    add("--only", choices=["gmrf", "peers"], help="run one side")
    add("--peers-from", type=Path, metavar="JSON", help="run gmrf against the peers' saved figures")
    add("--rounds", type=int, default=2, help="turns of each side; its best is kept (default: 2)")
    add(
        "--output", type=Path, help="folder for the results (default: results/ in the build folder)"
    )
    add("--build", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"there is no suite {unknown.pop()}; choose from {', '.join(SUITES)}")
    if arguments.case and not arguments.suites:
        parser.error("name a suite before --case")
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")
    if arguments.peers_from and not arguments.peers_from.is_file():
        parser.error(f"there is no file {arguments.peers_from}")
    return arguments


def default_cases(runner: Runner, suite: str) -> list[str]:
    cases = SUITES[suite]
    if isinstance(cases, list):
        return cases
    listing = subprocess.check_output([runner.program("cases")], text=True)
    return [name for group, name in map(str.split, listing.splitlines()) if group == cases]


def describe(runner: Runner, names: list[str]) -> dict[str, float]:
    """Notes the machine and the peers, and returns the best rate of their matrix products."""
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    runner.notes.append(f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else 'a CPU'}")
    if "inversion" in names and find_spec("selinv") is None:
        runner.notes.append("selinv is not installed")
    if not runner.program("pardiso").exists():
        runner.notes.append("No conda-forge peers: PARDISO is left out and CHOLMOD is the system's")
    rates = []
    for peer in ("cholmod", "pardiso") if {"job", "large"} & set(names) else ():
        figures = Figures()
        runner.run("machine", figures, {peer: [runner.program(peer), "describe"]})
        if peer in figures:
            rates.append(figures.of(peer, "peak"))
            runner.notes[-1] += f"; its matrix product reaches {rates[-1] * 1e-9:.0f} GFLOP/s"
    return {"peak": max(rates)} if rates else {}


def main() -> None:
    arguments = parse()
    names = arguments.suites or [suite for suite in SUITES if suite != "job"]
    saved = json.loads(arguments.peers_from.read_text()) if arguments.peers_from else {}
    output = arguments.output or arguments.build / "results"
    output.mkdir(parents=True, exist_ok=True)
    report = Report()
    results: dict[str, Cases] = {}
    with tempfile.TemporaryDirectory(dir=arguments.build) as scratch:
        only = "gmrf" if saved else arguments.only
        runner = Runner(arguments.build, Path(scratch), arguments.rounds, only)
        machine = describe(runner, names)
        if saved:
            runner.notes.append(f"The peers' figures are from another run: {arguments.peers_from}")
        for suite in names:
            cases = results[suite] = {}
            earlier = saved.get(suite) or saved.get("large" if suite == "job" else suite, {})
            for case in arguments.case or default_cases(runner, suite):
                peers = {s: f for s, f in earlier.get(case, {}).items() if not s.startswith("gmrf")}
                cases[case] = Figures({"machine": machine} | peers)
                getattr(suites, suite)(runner, case, cases[case])
                (output / "results.json").write_text(json.dumps(results, indent=1) + "\n")
            getattr(tables, suite)(report, cases)

    notes = runner.notes + [f"**Failed:** {failure}" for failure in runner.failures]
    text = report.text() + "\n\n" + "".join(f"- {note}\n" for note in notes)
    (output / "results.md").write_text(text)
    print(text)
    if "large" in results:
        from chart import draw  # Matplotlib is slow to load.

        draw(results["large"], output / "large.svg")
    print(f"Saved in {output}", file=sys.stderr)
    sys.exit(1 if runner.failures else 0)


if __name__ == "__main__":
    main()
