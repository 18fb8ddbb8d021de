"""Each suite's tables and targets."""

import math
from collections.abc import Callable

from report import Cases, Measure, Report, cell
from runner import Figures

MEGABYTES, GIGA, MILLISECONDS, MICROSECONDS = 1e-6, 1e-9, 1e3, 1e6
PEERS = ("cholmod", "pardiso")
PHASES = ("analyse", "factor", "solve", "variances")
# The cases whose separators are surfaces, so that large dense products dominate.
SOLID = ("cube", "space-time")
# What "the memory of a few vectors" is taken to mean.
FEW_VECTORS = 10
# The nodes from which Python should cost no more than C++.
LARGE = 50_000


def ours(name: str, unit: float = 1, side: str = "gmrf") -> Measure:
    return lambda figures: unit * figures.of(side, name)


def best(name: str, *programs: str, unit: float = 1) -> Measure:
    return lambda figures: unit * figures.best(name, *programs)


def winner(name: str, *programs: str) -> Callable[[Figures], str]:
    return lambda figures: figures.winner(name, *programs)


def ratio(top: Measure, bottom: Measure) -> Measure:
    return lambda figures: top(figures) / bottom(figures)


def speed(name: str, *programs: str) -> Measure:
    """How many times as fast as the fastest of these peers gmrf is."""
    return ratio(best(name, *programs), ours(name))


def among(cases: Cases, prefixes: tuple[str, ...], inside: bool = True) -> Cases:
    return {case: cases[case] for case in cases if case.startswith(prefixes) == inside}


def job(report: Report, cases: Cases) -> None:
    cost = ratio(ours("job"), best("job", "cholmod"))
    gain = ratio(ours("job", side="gmrf serial"), ours("job"))
    columns = {
        "nodes": ours("nodes"),
        "gmrf": ours("job"),
        "yardstick": best("job", "cholmod"),
        "by": winner("job", "cholmod"),
        "gmrf / yardstick": cost,
        "one thread": ours("job", side="gmrf serial"),
        "one / all": gain,
    }
    report.table("The job with all variances, and CHOLMOD's one solve (s)", cases, columns)
    report.mean("job / yardstick", cases, cost, "≤", 0.33)
    report.each("job / yardstick, each case", cases, cost, "≤", 1)
    report.each("job on one thread / on all", cases, gain, "≥", 1.7)
    memory(report, cases)


def memory(report: Report, cases: Cases) -> None:
    def yardstick(figures: Figures) -> float:
        return MEGABYTES * figures.of(figures.winner("job", "cholmod"), "memory")

    used, predicted = ours("memory", MEGABYTES), ours("predicted_memory", MEGABYTES)
    least = best("memory", "cholmod", unit=MEGABYTES)
    columns = {
        "gmrf's job": used,
        "predicted for the whole factor": predicted,
        "CHOLMOD's factorisation": yardstick,
        "gmrf / CHOLMOD": ratio(used, yardstick),
        "with its leaner ordering": least,
        "gmrf / that": ratio(used, least),
    }
    report.table("Peak memory beyond the input (MB)", cases, columns)
    report.each("peak memory / CHOLMOD's", cases, ratio(used, yardstick), "≤", 0.5)
    report.each("peak memory / predicted", cases, ratio(used, predicted), "≤", 1.15)


def refactor(report: Report, cases: Cases) -> None:
    rate = ratio(ours("true_flops", GIGA), ours("refactor"))
    share = ratio(rate, ours("peak", GIGA, side="machine"))
    cholmod, pardiso = speed("refactor", "cholmod"), speed("refactor", "pardiso")
    variances = ratio(ours("variances"), ours("refactor"))
    columns = {
        "analyse": ours("analyse"),
        "refactor": ours("refactor"),
        "CHOLMOD": best("refactor", "cholmod"),
        "PARDISO": best("refactor", "pardiso"),
        "× CHOLMOD": cholmod,
        "× PARDISO": pardiso,
        "true GFLOP/s": rate,
        "of peak": share,
        "variances": ours("variances"),
        "/ refactor": variances,
    }
    report.table("Refactoring and variances (s)", cases, columns)
    flat, solid = among(cases, SOLID, inside=False), among(cases, SOLID)
    report.mean("refactor speed / CHOLMOD's", cases, cholmod, "≥", 2)
    report.each("refactor speed / CHOLMOD's, 2-D", flat, cholmod, "≥", 4)
    report.each("refactor speed / PARDISO's, 2-D", flat, pardiso, "≥", 3)
    report.each("refactor speed / CHOLMOD's, 3-D and space-time", solid, cholmod, "≥", 2)
    report.each("refactor rate / peak, 3-D and space-time", solid, share, "≥", 0.7)
    report.each("variances / refactor", cases, variances, "≤", 2)


def large(report: Report, cases: Cases) -> None:
    job(report, cases)
    refactor(report, cases)
    for name, title, extra in (
        ("solve", "One solve", {}),
        (
            "samples",
            "100 samples from given noise",
            {"gmrf, seeded": ours("seeded_samples", MILLISECONDS)},
        ),
    ):
        columns = {
            "gmrf": ours(name, MILLISECONDS),
            "CHOLMOD": best(name, "cholmod", unit=MILLISECONDS),
            "PARDISO": best(name, "pardiso", unit=MILLISECONDS),
            "× the faster": speed(name, *PEERS),
        }
        report.table(f"{title} (ms)", cases, columns | extra)
        report.each(
            f"{title.lower()}: speed / the faster peer's", cases, speed(name, *PEERS), "≥", 3
        )


def inversion(report: Report, cases: Cases) -> None:
    gain = speed("variances", "selinv")
    columns = {"gmrf": ours("variances"), "SelInv": best("variances", "selinv"), "× SelInv": gain}
    report.table("All variances from a factor (s)", cases, columns)
    report.each("variances: speed / SelInv's", cases, gain, "≥", 5)


def small(report: Report, cases: Cases) -> None:
    for name, title, bound in (
        ("repeat", "Refactor and solve", 3),
        ("first", "Analyse and factor", 1),
    ):
        gain = speed(name, "cholmod", "eigen")
        columns = {
            "nodes": ours("nodes"),
            "gmrf": ours(name, MICROSECONDS),
            "CHOLMOD": best(name, "cholmod", unit=MICROSECONDS),
            "Eigen": best(name, "eigen", unit=MICROSECONDS),
            "× the faster": gain,
        }
        report.table(f"{title}, small fields and pose graphs (µs)", cases, columns)
        report.each(f"small: {title.lower()}, speed / the faster peer's", cases, gain, "≥", bound)


def python(report: Report, cases: Cases) -> None:
    big = {case: cases[case] for case in cases if cases[case].of("gmrf C++", "nodes") >= LARGE}
    for name, title in (("whole", "Analyse, factor and solve"), ("repeat", "Refactor and solve")):
        # C++ times the first factorisation without a solve.
        step = "first" if name == "whole" else name
        overhead = ratio(ours(step), ours(step, side="gmrf C++"))
        columns = {
            "gmrf": ours(name, MILLISECONDS),
            "scikit-sparse": best(name, "sksparse", unit=MILLISECONDS),
            "× scikit-sparse": speed(name, "sksparse"),
            "Python / C++": overhead,
        }
        report.table(f"{title}, from Python (ms)", cases, columns)
        what = f"Python: {title.lower()}"
        report.each(f"{what}, speed / scikit-sparse's", cases, speed(name, "sksparse"), "≥", 2)
        report.each(f"{what} / C++, large", big, overhead, "≤", 1.05)


def interfaces(report: Report, cases: Cases) -> None:
    sizes, fronts = ("small", "large", "tenfold"), ("C", "Python", "command")
    rows: Cases = {}
    for case, figures in cases.items():
        # Reading grows tenfold, and factoring as its operations do. Kriging's mesh is planar.
        flops = figures.of("gmrf C++ tenfold", "flops") / figures.of("gmrf C++ large", "flops")
        needed = 10**1.5 if case.startswith("points") else max(10, flops)
        for feature in figures.get("gmrf C++ small", {}):
            if feature != "flops":
                sides = {side: {"time": figures.of(side, feature)} for side in figures}
                rows[f"{case} {feature}"] = Figures(sides | {"gmrf": {"needed": needed}})

    def overhead(front: str, size: str) -> Measure:
        return ratio(
            ours("time", side=f"gmrf {front} {size}"), ours("time", side=f"gmrf C++ {size}")
        )

    def overheads(front: str) -> Callable[[Figures], str]:
        return lambda figures: " / ".join(cell(overhead(front, size)(figures)) for size in sizes)

    growth = ratio(ours("time", side="gmrf C++ tenfold"), ours("time", side="gmrf C++ large"))
    columns = {size: ours("time", MILLISECONDS, f"gmrf C++ {size}") for size in sizes}
    columns |= {"growth": growth, "needed": ours("needed")}
    title = "Each feature from C++ (ms), and each front's time over that at the three sizes"
    report.table(title, rows, columns | {front: overheads(front) for front in fronts})
    for front in fronts:
        report.each(f"{front} / C++, tenfold", rows, overhead(front, "tenfold"), "≤", 2)
    report.each("growth / what the job needs", rows, ratio(growth, ours("needed")), "≤", 1.5)


def orderings(report: Report, cases: Cases) -> None:
    amd, metis = ours("job", side="gmrf amd"), ours("job", side="gmrf metis")
    cost = ratio(ours("job"), lambda figures: min(amd(figures), metis(figures)))
    columns = {
        "nodes": ours("nodes"),
        "automatic": ours("job"),
        "AMD": amd,
        "METIS": metis,
        "automatic / the better": cost,
    }
    report.table("The job on awkward graphs, by ordering (s)", cases, columns)
    report.each("automatic ordering / the better of AMD and METIS", cases, cost, "≤", 1.5)


def singular(report: Report, cases: Cases) -> None:
    def vectors(figures: Figures) -> float:
        extra = figures.of("gmrf", "memory") - figures.of("gmrf twin", "memory")
        return extra / (8 * figures.of("gmrf", "nodes"))

    twin = ours("job", side="gmrf twin")
    cost = ratio(ours("job"), twin)
    columns = {
        "nodes": ours("nodes"),
        "sum to zero": ours("job"),
        "proper twin": twin,
        "ratio": cost,
        "more memory, in vectors": vectors,
    }
    report.table("The job with every component summing to zero (s)", cases, columns)
    lattices, islands = (among(cases, ("intrinsic",), inside) for inside in (True, False))
    report.each("sum-to-zero lattice / its proper twin", lattices, cost, "≤", 1.25)
    report.each("many components: vectors beyond the twin", islands, vectors, "≤", FEW_VECTORS)


def update(report: Report, cases: Cases) -> None:
    cost = ratio(ours("update"), ours("again"))
    columns = {"update": ours("update"), "starting again": ours("again"), "ratio": cost}
    report.table("Mean and variances after 10 new observations (s)", cases, columns)
    report.each("10 observations / starting again", cases, cost, "≤", 0.333)


def likelihood(report: Report, cases: Cases) -> None:
    cost = ratio(ours("closed"), ours("refactor"))
    columns = {
        "refactor (s)": ours("refactor"),
        "with a formula for log det (s)": ours("closed"),
        "in refactors": cost,
        "factoring the prior too, in refactors": ratio(ours("factored"), ours("refactor")),
    }
    report.table("A likelihood with its gradient", cases, columns)
    report.each("likelihood and gradient / refactor", cases, cost, "≤", 5)


def areal(report: Report, cases: Cases) -> None:
    report.table("`gmrf areal` (s)", cases, {method: ours(method) for method in ("bayes", "reml")})


def files(report: Report, cases: Cases) -> None:
    cost = ratio(lambda f: f.of("gmrf", "read") + f.of("gmrf", "write"), ours("compute"))
    columns = {name: ours(name) for name in ("read", "write", "compute")}
    report.table("`gmrf solve` (s)", cases, columns | {"files / computing": cost})
    report.each("`gmrf solve`: files / computing", cases, cost, "<", 1)


def scale(report: Report, cases: Cases) -> None:
    rate = ratio(ours("flops", GIGA), ours("job"))
    first, *others = cases
    columns = {
        "nodes": ours("nodes"),
        "job (s)": ours("job"),
        "GFLOP to factor": ours("flops", GIGA),
        "those per second of job": rate,
        "whole process (GB)": ours("process_memory", GIGA),
    }
    report.table("Growth", cases, columns)
    report.each("growth: whole process (GB)", cases, ours("process_memory", GIGA), "≤", 16)
    growth = ratio(lambda _: rate(cases[first]), rate)
    report.each("growth of time / of flops", {case: cases[case] for case in others}, growth, "≤", 1)


def building(report: Report, cases: Cases) -> None:
    cost = ratio(ours("build"), ours("factor"))
    names = ("nodes", "meshing", "build", "analyse", "factor", "refactor")
    columns = {name: ours(name) for name in names} | {"build / factor": cost}
    report.table("Building a precision (s)", cases, columns)
    report.each("building / factoring", cases, cost, "<", 1)


def krige(report: Report, cases: Cases) -> None:
    cost = ratio(ours("seconds"), best("refactor", "cholmod"))
    columns = {name: ours(name) for name in ("seconds", "MAE", "RMSE", "CRPS", "coverage")}
    report.table("`gmrf krige` on held-out values", cases, columns)
    satellite = among(cases, ("satellite",))
    for name, bound in (("MAE", 1.05), ("RMSE", 1.42), ("CRPS", 0.78), ("coverage", 0.97)):
        report.each(f"satellite: {name}", satellite, ours(name), "≤", bound)
    report.each("satellite: coverage", satellite, ours("coverage"), "≥", 0.93)
    report.each("satellite: time / CHOLMOD's refactor of matern-500", satellite, cost, "≤", 150)


def span(report: Report, cases: Cases) -> None:
    def total(kind: str, phases: tuple[str, ...]) -> Measure:
        return lambda figures: math.fsum(figures.of("gmrf", f"{phase}_{kind}") for phase in phases)

    parts = {phase: (phase,) for phase in PHASES} | {"job": PHASES}
    parallelism = {
        name: ratio(total("work", part), total("span", part)) for name, part in parts.items()
    }
    serial = {
        name: ratio(total("serial", part), total("span", part)) for name, part in parts.items()
    }
    report.table("Work over critical path, with tasks cut for 64 threads", cases, parallelism)
    report.table("The share of each critical path that is outside all tasks", cases, serial)
    million = among(cases, ("lattice-1000", "thin-plate-1024"))
    for phase in PHASES:
        report.each(f"work / critical path: {phase}", million, parallelism[phase], "≥", 32)


def masked(cases: Cases, *masks: str) -> Cases:
    return {case: cases[case] for case in cases if case.endswith(masks)}


def inpaint(report: Report, cases: Cases) -> None:
    def gain(figures: Figures) -> float:
        return figures.of("gmrf", "adaptive_psnr") - figures.of("skimage", "psnr")

    peer, coverage = best("fill", "skimage"), ours("coverage", 100)
    thin_plate, adaptive = ratio(peer, ours("thin_plate")), ratio(peer, ours("adaptive"))
    columns = {
        "scikit-image (s)": peer,
        "thin plate (s)": ours("thin_plate"),
        "adaptive (s)": ours("adaptive"),
        "with sd (s)": ours("with_sd"),
        "thin plate ×": thin_plate,
        "adaptive ×": adaptive,
        "scikit-image (dB)": best("psnr", "skimage"),
        "gain (dB)": gain,
        "95% covers (%)": coverage,
    }
    report.table("Inpainting, beside scikit-image's biharmonic", cases, columns)
    heavy, thin = masked(cases, "50", "90", "hole"), masked(cases, "text", "scratches")
    report.each("thin plate: speed / scikit-image's", heavy, thin_plate, "≥", 10)
    report.each("adaptive: speed / scikit-image's", heavy, adaptive, "≥", 2)
    report.each("adaptive, thin masks: speed / scikit-image's", thin, adaptive, "≥", 1)
    report.each("half missing: gain (dB)", masked(cases, "50"), gain, "≥", 0.5)
    report.each("text: gain (dB)", masked(cases, "text"), gain, "≥", 1.5)
    for relation, bound in (("≥", 92), ("≤", 97)):
        report.each("95% covers (%)", masked(cases, "50", "90") | thin, coverage, relation, bound)


def photograph(report: Report, cases: Cases) -> None:
    cost, peak = ratio(ours("command"), ours("codec")), ours("memory", GIGA)
    columns = {
        "gmrf inpaint (s)": ours("command"),
        "decode and encode (s)": ours("codec"),
        "ratio": cost,
        "peak memory (GB)": peak,
    }
    report.table("A photograph of 12 megapixels, from file to file", cases, columns)
    report.each("scratches: command / codec", masked(cases, "scratches"), cost, "≤", 2)
    report.each("12 megapixels: memory (GB)", cases, peak, "≤", 8)


def poses(report: Report, cases: Cases) -> None:
    columns = {"gmrf": ours("covariances")}
    for peer in ("Ceres", "GTSAM"):
        gain = speed("covariances", peer.lower())
        columns |= {peer: best("covariances", peer.lower()), f"× {peer}": gain}
        report.each(f"pose covariances: speed / {peer}'s", cases, gain, "≥", 10)
    report.table("Every pose's covariance, from the optimum (s)", cases, columns)


def distributed(report: Report, cases: Cases) -> None:
    def job_time(figures: Figures, suffix: str = "") -> float:
        return figures.of("gmrf", f"mean{suffix}") + figures.of("gmrf", f"variances{suffix}")

    # The mean of N squared normals has a relative error of √(2/N), so 1% takes 20,000 samples.
    plain = ratio(ours("sampling", 2 / 0.01**2), ours("samples"))
    gain = ratio(plain, ours("variances"))
    each_node = {
        "time": ratio(job_time, ours("nodes", 1 / MICROSECONDS)),
        "processor time": ratio(
            lambda figures: job_time(figures, "_processor") * figures.of("gmrf", "ranks"),
            ours("nodes", 1 / MICROSECONDS),
        ),
        "memory": ratio(ours("memory"), ours("nodes")),
    }
    columns = {
        "nodes": ours("nodes"),
        "ranks": ours("ranks"),
        "mean (s)": ours("mean"),
        "variances (s)": ours("variances"),
        "processor (µs a node)": each_node["processor time"],
        "bytes a node": each_node["memory"],
        "stated error (%)": ours("stated_error", 100),
        "true error (%)": ours("true_error", 100),
        "× plain sampling": gain,
        "exact path (GB)": ours("memory", GIGA, side="gmrf exact"),
    }
    report.table("A cube with scattered observations, on MPI ranks", cases, columns)
    report.each("distributed variances: error (%)", cases, ours("true_error", 100), "≤", 1)
    report.each("distributed variances: speed / plain sampling's", cases, gain, "≥", 10)
    first, *others = cases
    for name, measure in each_node.items():
        growth = ratio(measure, lambda _, measure=measure: measure(cases[first]))
        later = {case: cases[case] for case in others}
        report.each(f"distributed: growth of {name} a node", later, growth, "≤", 1.5)


def multigrid(report: Report, cases: Cases) -> None:
    columns = {
        f"data: {data}, {way}": ours(f"{data}_{way}")
        for data in ("none", "edge", "scattered")
        for way in ("plain", "root")
    }
    report.table("Iterations on a Matérn field, without its root and with it", cases, columns)
