"""Runs the benchmark's programs, one at a time, and keeps each side's best figures."""

import math
import mmap
import os
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

# Answers agree when they differ by no more than this, relatively.
AGREEMENT = 1e-8
# A setting that is this many times slower than another of the same program is not run again.
BEATEN = 1.25
# These pin OpenBLAS to a slower kernel than it would choose.
PINS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")

# About the most that a large job touches.
WARMED_BYTES = 1200 << 20

Command = list[str | Path]


def warm_memory() -> None:
    """Touches memory and frees it, so that a job's time does not depend on what ran before it.

    A virtual machine's host may take back memory that has been free for a few seconds, and the
    next program to touch it waits several times as long.
    """
    with mmap.mmap(-1, WARMED_BYTES, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS) as memory:
        memory.madvise(mmap.MADV_HUGEPAGE)
        memory[:: mmap.PAGESIZE] = bytes(WARMED_BYTES // mmap.PAGESIZE)


class Figures(defaultdict[str, dict[str, float]]):
    """One case's measurements, by side ("cholmod metis") and then by name."""

    def __init__(self, sides: dict[str, dict[str, float]] | None = None) -> None:
        super().__init__(dict, sides or {})

    def keep(self, side: str, name: str, value: float) -> None:
        self[side][name] = min(value, self[side].get(name, math.inf))

    def of(self, side: str, name: str) -> float:
        """NaN if it was not measured."""
        return self.get(side, {}).get(name, math.nan)

    def winner(self, name: str, *programs: str) -> str:
        """The side with the least figure among all the settings of these programs."""
        sides = [side for side in self if side.split()[0] in programs and name in self[side]]
        return min(sides, key=lambda side: self[side][name], default="")

    def best(self, name: str, *programs: str) -> float:
        return self.of(self.winner(name, *programs), name)

    def beaten(self, side: str, name: str) -> bool:
        return self.of(side, name) > BEATEN * self.best(name, side.split()[0])


@dataclass
class Runner:
    build: Path
    scratch: Path
    rounds: int
    only: str | None
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    answers: dict[tuple[str, str], tuple[str, float]] = field(default_factory=dict)

    def program(self, name: str) -> Path:
        return self.build / "tests" / "bench" / f"bench_{name}"

    def matrix(self, case: str) -> Path:
        file = self.scratch / case
        if not file.exists() and subprocess.call([self.program("cases"), case, file]) != 0:
            sys.exit(2)
        return file

    def order(self, case: str, source: str) -> Path:
        return self.scratch / f"{case}.{source}"

    def task(self, program: str, name: str, case: str, **options: str | int | Path) -> Command:
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
        return [self.program(program), name, f"--matrix={self.matrix(case)}", *flags]

    def wanted(self, side: str) -> bool:
        return self.only in (None, "gmrf" if side.startswith("gmrf") else "peers")

    def output(self, label: str, command: Command, folder: Path | None = None) -> str | None:
        """What the command prints, or None once its failure has been recorded."""
        if sys.stderr.isatty():
            print(f"{label}\033[K", end="\r", file=sys.stderr)
        environment = {key: value for key, value in os.environ.items() if key not in PINS}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        if done.returncode == 0:
            return done.stdout
        self.failures.append(f"{label} ended with status {done.returncode}: {done.stderr.strip()}")
        return None

    def run(self, case: str, figures: Figures, sides: dict[str, Command]) -> None:
        """Runs each side once. A peer whose program was not built is passed over."""
        for side, command in sides.items():
            if not self.wanted(side) or (
                side.startswith("pardiso") and not Path(command[0]).exists()
            ):
                continue
            if command[1:2] == ["job"]:
                warm_memory()
            for line in (self.output(f"{case}: {side}", command) or "").splitlines():
                name, value = line.split(maxsplit=1)
                if name == "#":
                    self.notes.append(value)
                elif name.startswith("check_"):
                    self.check(case, side, name, float(value))
                else:
                    figures.keep(side, name, float(value))

    def alternate(self, case: str, figures: Figures, sides: dict[str, Command], *by: str) -> None:
        """Runs the sides in turn, round after round, less those beaten in every figure of `by`."""
        for _ in range(self.rounds):
            for side, command in sides.items():
                if (
                    not by
                    or side.startswith("gmrf")
                    or not all(figures.beaten(side, n) for n in by)
                ):
                    self.run(case, figures, {side: command})

    def check(self, case: str, side: str, name: str, value: float) -> None:
        first, expected = self.answers.setdefault((case, name), (side, value))
        if not math.isclose(value, expected, rel_tol=AGREEMENT):
            self.failures.append(f"{case}: {name} is {value} by {side} but {expected} by {first}")
