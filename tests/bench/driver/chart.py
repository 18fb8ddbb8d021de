"""The chart of the large cases."""

from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure
from report import Cases, cell, measured
from tables import best, ours

COLOURS = {"gmrf": "#0072b2", "CHOLMOD": "#e69f00", "PARDISO": "#999999"}
PANELS = {
    "job": "From a bare matrix:\ngmrf with all variances,\nCHOLMOD with none",
    "refactor": "Refactor",
    "solve": "One solve",
    "samples": "100 samples",
}
BAR = 0.27


def draw(cases: Cases, file: Path) -> None:
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gmrf", "font.size": 9})
    figure = Figure(figsize=(10, 1.3 + 0.55 * len(cases)), layout="constrained")
    panels = figure.subplots(1, len(PANELS), sharey=True)
    for axes, (name, title) in zip(panels, PANELS.items(), strict=True):
        for place, (label, colour) in enumerate(COLOURS.items(), start=-1):
            seconds = measured(cases, ours(name) if label == "gmrf" else best(name, label.lower()))
            rows = [list(cases).index(case) + place * BAR for case in seconds]
            if rows:
                bars = axes.barh(rows, list(seconds.values()), BAR, color=colour, label=label)
                axes.bar_label(bars, fmt=cell, padding=2, fontsize=7.5)
        axes.set_title(title, loc="left", fontsize=10)
        axes.set_xlabel("seconds")
        axes.margins(x=0.2)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(range(len(cases)), list(cases))
    panels[0].invert_yaxis()
    figure.legend(
        *panels[1].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    figure.savefig(file, metadata={"Date": None})
