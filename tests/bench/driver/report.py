"""The parts of a Markdown report. A figure that was not measured is NaN, and shows as a dash."""

import math
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from statistics import geometric_mean

from runner import Figures

Cases = dict[str, Figures]
Measure = Callable[[Figures], float]

RELATIONS = {"≤": operator.le, "<": operator.lt, "≥": operator.ge}


def cell(value: float | str) -> str:
    if isinstance(value, str):
        return value or "–"
    if math.isnan(value):
        return "–"
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}"


def markdown(headings: Iterable[str], rows: Iterable[Iterable[float | str]]) -> str:
    lines = [list(headings), *([cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def measured(cases: Cases, measure: Measure) -> dict[str, float]:
    values = {case: measure(figures) for case, figures in cases.items()}
    return {case: value for case, value in values.items() if not math.isnan(value)}


@dataclass
class Report:
    sections: list[str] = field(default_factory=list)
    targets: list[list[str]] = field(default_factory=list)

    def table(
        self, title: str, cases: Cases, columns: dict[str, Callable[[Figures], float | str]]
    ) -> None:
        rows = (
            [case, *(get(figures) for get in columns.values())] for case, figures in cases.items()
        )
        self.sections += [f"## {title}", markdown(["case", *columns], rows)]

    def mean(self, what: str, cases: Cases, measure: Measure, relation: str, bound: float) -> None:
        """A target for the geometric mean."""
        if values := measured(cases, measure):
            mean = geometric_mean(values.values())
            verdict = "met" if RELATIONS[relation](mean, bound) else "**missed**"
            over = f"{cell(mean)} (mean of {len(values)})"
            self.targets.append([what, f"{relation} {bound:g}", over, verdict])

    def each(self, what: str, cases: Cases, measure: Measure, relation: str, bound: float) -> None:
        """A target for every case."""
        if values := measured(cases, measure):
            misses = [case for case in values if not RELATIONS[relation](values[case], bound)]
            verdict = f"**missed** on {len(misses)} of {len(values)}" if misses else "met"
            extremes = sorted({min(values.values()), max(values.values())})
            spread = " to ".join(map(cell, extremes))
            self.targets.append([what, f"{relation} {bound:g}", spread, verdict])

    def text(self) -> str:
        targets = markdown(["figure", "target", "measured", "verdict"], self.targets)
        return "\n\n".join(self.sections + (["## Targets", targets] if self.targets else []))
